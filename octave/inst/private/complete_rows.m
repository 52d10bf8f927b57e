function [given, dropped] = complete_rows(given, is_missing, may_drop_all)
% Drops each row that has a NaN, or that IS_MISSING marks, from the arguments {X, Y, ...} of a fit.
% Anything of the wrong type or size is left for the core to refuse.
dropped = zeros(0, 1);
if numel(given) < 2 || ~(isnumeric(given{1}) || islogical(given{1}))
  return
end
is_name = cellfun('isclass', given, 'char') & cellfun('size', given, 1) == 1 ...
          & cellfun('ndims', given) == 2;
is_name([1 2 end]) = false;
is_name(is_name) = ismember(lower(given(is_name)), {'weights', 'frequency', 'se', 'offset'});
places = [1, 2, find(is_name) + 1];
count = size(given{1}, 1);
rows = find(has_nan(given{1}, count, false));
for k = places(2:end)
  rows = [rows; find(has_nan(given{k}, count, true))];
end
if nargin > 1
  rows = [rows; find(is_missing)];
end
if isempty(rows)
  return
end
dropped = unique(rows);
if numel(dropped) == count && ~(nargin > 2 && may_drop_all)
  refuse('shape', 'Every row has a missing value, in the columns, the response or an option.');
end
for k = places
  given{k} = without_rows(given{k}, dropped, count);
end
end

function is_missing = has_nan(values, count, may_be_row)
is_missing = false;
if may_be_row && isrow(values) && numel(values) == count
  values = values(:);
end
if may_be_row && isstruct(values) && isscalar(values)
  for name = fieldnames(values)'
    is_missing = is_missing | has_nan(values.(name{1}), count, true);
  end
  % A sum is the quickest look for NaN.
elseif isfloat(values) && ismatrix(values) && size(values, 1) == count ...
    && isnan(full(sum(sum(values))))
  is_missing = full(any(isnan(values), 2));
end
end

function values = without_rows(values, rows, count)
if isstruct(values) && isscalar(values)
  values = structfun(@(part) without_rows(part, rows, count), values, 'UniformOutput', false);
elseif ~ismatrix(values) || ~(isnumeric(values) || islogical(values))
  return
elseif size(values, 1) == count
  values(rows, :) = [];
elseif isrow(values) && numel(values) == count
  values(rows) = [];
end
end
