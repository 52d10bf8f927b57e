function [options, groups] = rows_from_formula(fit, newdata, options, needs, group_names)
% The core's options for a struct of new rows, and the group terms that have these names.
for name = {'groups', 'smooths', 'ziformula', 'dispformula'}
  if isfield(options, name{1})
    refuse('argument', '`%s` goes with a matrix. Here it is read from `newdata`.', name{1});
  end
end
reading = fit.reading;
model = read_formulas(reading.texts, reading.names);
model.groups = model.groups(cellfun(@(term) any(strcmp(term.name, group_names)), model.groups));
available = column_names(newdata, 'newdata');
require_groups(model, available);
if isfield(options, 'offset')
  model.offsets = {};
end
sources = option_sources(fit, model, options, needs, available);
nodes = [variables_of(model), sources(:, 2)'];
[columns, count] = new_columns(newdata, names_in(nodes), available, reading.columns);
if ~all(cellfun(@(numbers) all(isfinite(numbers(:))), reading.constants(:, 2)))
  refuse('type', '`fit` is damaged: the constants of its formula are not finite.');
end
[frame, constants] = model_frame(nodes, columns, reading.constants, count);
if size(constants, 1) > size(reading.constants, 1)
  refuse('type', '`fit` is damaged: it has lost the constants of `%s`.', constants{end, 1});
end
require_finite(frame, true(count, 1));

design = formula_design(model, frame, reading.variables, count);
options.newdata = design.x;
if size(design.x, 2) < 300
  options.newdata = full(design.x);
end
for k = 1:size(sources, 1)
  variable = recall(frame, sources{k, 2}.label);
  options.(sources{k, 1}) = variable.x;
end
if isfield(options, 'se')
  [se, options] = take_option(options, 'se', []);
  options.weights = 1 ./ se .^ 2;
end
if any(strcmp(sources(:, 1), 'y'))
  options = with_response(options, fit, recall(frame, model.response.label), model.response.label);
end
if ~isempty(design.offset) && ~reading.needs_offset
  [offset, options] = take_option(options, 'offset', 0);
  options.offset = offset + design.offset;
end
for name = fieldnames(model.predictors)'
  other = formula_design(model.predictors.(name{1}), frame, reading.variables, count);
  options.(strrep(name{1}, 'formula', '')) = struct('x', full(other.x), 'offset', other.offset);
end
if ~isempty(design.smooths)
  options.smooths = core_smooths(design.smooths);
end
groups = design.groups;
% A missing group is left to the caller, as it may stand for a new one.
for k = 1:numel(model.groups)
  model.groups{k}.variables = {};
end
frame = frame(ismember(frame(:, 1), labels_of(variables_of(model))), :);
options = with_missing_rows(options, missing_rows(frame, count));
end

function require_groups(model, available)
for term = model.groups
  absent = setdiff(names_in(term{1}.factors), available);
  if ~isempty(absent)
    refuse('argument', ['`newdata` has no column `%s`. To predict without group effects, set ' ...
                        '''re.form'', NaN.'], absent{1});
  end
end
end

function sources = option_sources(fit, model, options, needs, available)
% A table of the options that new rows supply as the fitted ones did, with the node for each. What
% cannot be supplied is left for the core to ask for.
sources = cell(0, 2);
if isfield(model.options, 'offset') && ~isfield(options, 'offset')
  sources(end + 1, :) = {'offset', model.options.offset};
end
is_scored = strcmp(needs, 'response') && ~isfield(options, 'y');
if is_scored
  sources(end + 1, :) = {'y', model.response};
end
if strcmp(needs, 'mean') || any(isfield(options, {'trials', 'weights'}))
  return
end
family = fit.likelihood.family;
y = recall(fit.reading.variables, model.response.label);
source = {};
if strcmp(y.kind, 'number') && size(y.x, 2) == 2
  source = repmat({'trials', trials_node(model.response)}, ~is_scored, 1);
elseif fit.has_weights && isfield(model.options, 'se')
  source = {'se', model.options.se};
elseif fit.has_weights && isfield(model.options, 'weights')
  source = {'weights', model.options.weights};
  if ~ischar(family) || any(strcmp(family, {'binomial', 'betabinomial'}))
    source{1} = 'trials';
  end
end
if ~isempty(source) && ~isempty(source{2}) && all(ismember(names_in(source(2)), available))
  sources(end + 1, :) = source;
end
end

function node = trials_node(response)
% In cbind(k, n - k) the trials are n, so new rows need no successes.
node = [];
if isequal(response.value, 'cbind') && numel(response.parts) == 2
  [k, rest] = response.parts{:};
  if is_chain(rest, {'-'}) && numel(rest.parts) == 2 && strcmp(rest.parts{2}.label, k.label)
    node = rest.parts{1};
  else
    [~, node] = parse_formula(['(' k.label ') + (' rest.label ')'], 'formula');
  end
end
end

function [columns, count] = new_columns(newdata, names, available, fitted)
% A column of one value serves every row. If no column is needed, any gives the count.
if isempty(names)
  names = available(1:min(1, end));
end
columns = read_columns(newdata, names, 'newdata');
for k = 1:numel(names)
  before = recall(fitted, names{k});
  % A row of a matrix was read as a column.
  if ~isempty(before) && isequal(size(columns{k, 2}.x), [size(before.x, 2), 1])
    columns{k, 2}.x = columns{k, 2}.x';
  end
end
counts = cellfun(@(column) size(column.x, 1), columns(:, 2));
longer = find(counts ~= 1);
count = 1;
if ~isempty(longer)
  count = counts(longer(1));
end
odd = longer(counts(longer) ~= count);
if ~isempty(odd)
  refuse('shape', 'In `newdata`, `%s` has %d rows but `%s` has %d.', names{odd(1)}, ...
         counts(odd(1)), names{longer(1)}, count);
end
columns(counts == 1, :) = table_rows(columns(counts == 1, :), ones(count, 1));
end

function options = with_response(options, fit, y, label)
% A factor keeps the meaning that its levels had in the fit.
before = recall(fit.reading.variables, label);
levels = before.labels;
if isfield(fit, 'predictors') && isfield(fit.predictors, 'categories')
  levels = fit.predictors.categories;
end
if ~isempty(levels)
  y = with_levels(y, levels, label, 'The fit has seen no other.');
end
options.y = core_response(y, fit.likelihood.family, label, true);
end
