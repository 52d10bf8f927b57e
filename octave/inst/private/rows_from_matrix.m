function [options, groups] = rows_from_matrix(fit, newdata, options, fitted, wants_groups)
% The core's options for a matrix of new rows, and their group terms, which follow those FITTED.
if isstruct(newdata) || isobject(newdata)
  refuse('type', '`newdata` must be a matrix, as the fit was not made from a formula.');
end
[groups, options] = take_option(options, 'groups', {});
[smooths, options] = take_option(options, 'smooths', {});
by = {};
if isfield(fit, 'reading') && isfield(fit.reading, 'by')
  by = fit.reading.by;
end
has_parts = ~isempty(fitted) || ~isempty(by) || any(isfield(options, {'ziformula', 'dispformula'}));
if has_parts && isfield(fit, 'formula')
  refuse('type', '`newdata` must be a struct of columns, as the fit''s formula has several parts.');
elseif has_parts && isrow(newdata) && isfield(fit.data, 'x') && size(fit.data.x, 2) == 1
  newdata = newdata(:);
end
options.newdata = newdata;
count = size(newdata, 1);
groups = read_groups(groups, count);
if numel(groups) ~= numel(fitted) && (wants_groups || ~isempty(groups))
  refuse('argument', ['The fit has %d group term(s), so new rows need as many in `groups`. To ' ...
                      'predict without them, set ''re.form'', NaN.'], numel(fitted));
end
for k = 1:numel(groups)
  if size(groups{k}.z, 2) ~= numel(fitted{k}.terms) ...
      || isequal(fitted{k}.terms, {'(Intercept)'}) && any(groups{k}.z ~= 1)
    refuse('shape', 'In `groups`, `z` must have a column for each of: %s.', ...
           listed(fitted{k}.terms));
  end
  [groups{k}.name, groups{k}.terms] = deal(fitted{k}.name, fitted{k}.terms);
end
smooths = read_smooths(smooths, count);
if numel(smooths) ~= numel(by)
  refuse('argument', 'The fit has %d smooth(s), so new rows need as many in `smooths`.', numel(by));
end
for k = 1:numel(smooths)
  if isempty(by{k}) ~= isempty(smooths{k}.by)
    refuse('argument', 'In `smooths`, term %d must have `by` only if it had it in the fit.', k);
  elseif ~isempty(by{k}) && ~strcmp(by{k}.kind, 'number')
    before = as_factor(by{k}, 'by');
    smooths{k}.by = with_levels(smooths{k}.by, before.labels, 'by', 'The fit has seen no other.');
  end
end
if ~isempty(smooths)
  options.smooths = cellfun(@(term) rmfield(term, {'name', 'k'}), core_smooths(smooths), ...
                            'UniformOutput', false);
end
for name = {'zi', 'disp'}
  [columns, options] = take_option(options, [name{1} 'formula'], []);
  if ~isequal(size(columns), [0 0])
    options.(name{1}) = struct('x', read_predictor(columns, count, [name{1} 'formula']));
  end
end
if isfield(options, 'y') && isfield(fit, 'reading') && isfield(fit.reading, 'levels')
  levels = fit.reading.levels;
  if isfield(fit, 'predictors') && isfield(fit.predictors, 'categories')
    levels = fit.predictors.categories;
  end
  y = with_levels(as_variable(options.y, 'y'), levels, 'y', 'The fit has seen no other.');
  options.y = core_response(y, fit.likelihood.family, 'y', false);
end
end
