function request = glm_from_matrix(X, y, family, options)
% The request of GKL_GLM for a matrix, with the fields that GLM_FROM_FORMULA gives.
if isstruct(X) || isobject(X)
  refuse('type', '`X` must be a matrix. With a struct of columns, the formula comes first.');
end
for name = {'subset', 'sparse'}
  if isfield(options, name{1})
    refuse('argument', '`%s` goes with a formula, not with a matrix.', name{1});
  end
end
[y, options, reading] = coded_response(y, family, options);
responses = y;
if isstruct(y) && isscalar(y) && ~isempty(fieldnames(y))
  responses = struct2cell(y);
  responses = responses{1};
end
if isrow(X) && isvector(responses) && numel(responses) == numel(X) && ~isequal(size(y), [1 2])
  X = X(:);
elseif isempty(X) && size(X, 1) == 0
  X = zeros(size(responses, 1 + isrow(responses)), 0);
end
count = size(X, 1);
[has_intercept, options] = take_option(options, 'constant', true);
options.intercept = intercept_word(has_intercept);
[groups, options] = take_option(options, 'groups', {});
[smooths, options] = take_option(options, 'smooths', {});
parts = struct('groups', {read_groups(groups, count)}, 'smooths', {read_smooths(smooths, count)});
for name = {'zi', 'disp'}
  if isfield(options, [name{1} 'formula'])
    [columns, options] = take_option(options, [name{1} 'formula'], []);
    parts.(name{1}) = read_predictor(columns, count, [name{1} 'formula']);
  end
end

[given, dropped] = complete_rows([{X, y}, as_pairs(options)], has_missing(parts, count));
parts = without_rows(parts, dropped);
options = cell2struct(given(4:2:end), given(3:2:end), 2);
[options.groups, options.smooths] = deal(core_groups(parts.groups), core_smooths(parts.smooths));
for name = intersect(fieldnames(parts), {'zi'; 'disp'})'
  options.(name{1}) = struct('x', parts.(name{1}), 'intercept', 'add');
end
if ~isempty(parts.smooths)
  reading.by = cellfun(@prototype, parts.smooths, 'UniformOutput', false);
end
request = struct('x', given(1), 'y', given(2), 'options', options, 'dropped', dropped, ...
                 'left_out', dropped, 'reading', reading, ...
                 'names', {{'x', 'X', 'zi', 'ziformula', 'disp', 'dispformula'}});
end

function [y, options, reading] = coded_response(y, family, options)
% Text, and categories of any type, become codes.
reading = struct();
[levels, options] = take_option(options, 'levels', []);
has_categories = ischar(family) && any(strcmpi(family, {'ordinal', 'multinomial'}));
if has_categories || iscell(y) || ~isempty(levels)
  variable = as_variable(y, 'y');
  if ~isempty(levels)
    variable = with_levels(variable, declared_levels(levels), 'y', 'Add it to `levels`.');
  end
  variable = with_categories(variable, family, 'y', ~isempty(levels));
  [y, options.categories] = core_response(variable, family, 'y', false);
  reading.levels = variable.labels;
end
end

function is_missing = has_missing(part, count)
% Whether any array of a row each, at any depth, has a NaN.
is_missing = false(count, 1);
if isstruct(part)
  part = struct2cell(rmfield(part, intersect(fieldnames(part), {'k', 'terms', 'labels'})));
end
if iscell(part)
  for k = 1:numel(part)
    is_missing = is_missing | has_missing(part{k}, count);
  end
elseif isnumeric(part) && size(part, 1) == count
  is_missing = any(isnan(part), 2);
end
end

function parts = without_rows(parts, rows)
for k = 1:numel(parts.groups)
  parts.groups{k}.level.x(rows) = [];
  parts.groups{k}.z(rows, :) = [];
end
for k = 1:numel(parts.smooths)
  parts.smooths{k}.x(rows) = [];
  if ~isempty(parts.smooths{k}.by)
    parts.smooths{k}.by.x(rows, :) = [];
    parts.smooths{k}.by = without_unused_levels(parts.smooths{k}.by);
  end
end
for name = intersect(fieldnames(parts), {'zi'; 'disp'})'
  parts.(name{1})(rows, :) = [];
end
end

function by = prototype(smooth)
by = smooth.by;
if ~isempty(by)
  by.x = by.x([], :);
end
end
