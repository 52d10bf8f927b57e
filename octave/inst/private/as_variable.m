function variable = as_variable(values, name)
% A user's column of numbers, logicals or text as a variable. Empty text is missing.
if isobject(values) && ismethod(values, 'cellstr')
  values = cellstr(values);
elseif ischar(values) && ismatrix(values)
  values = cellstr(values);
elseif iscell(values) && ~iscellstr(values)
  values = from_cells(values, name);
end
if isrow(values)
  values = values(:);
end
if iscellstr(values) && size(values, 2) <= 1 && all(cellfun('size', values(:), 1) <= 1)
  is_given = ~cellfun('isempty', values(:));
  code = NaN(numel(values), 1);
  [labels, ~, code(is_given)] = unique(values(is_given));
  variable = new_variable('factor', code, labels);
elseif islogical(values) && iscolumn(values)
  variable = new_variable('logical', full(double(values)));
elseif (isnumeric(values) || islogical(values)) && isreal(values) && ismatrix(values)
  variable = new_variable('number', full(double(values)));
  if isequal(size(values), [0 0])
    variable.x = zeros(0, 1);
  end
else
  refuse('type', '`%s` must be real numbers, logicals or a cell of text, with a row each.', name);
end
end

function values = from_cells(values, name)
% As a spreadsheet is read: a cell for each row, which is empty or NaN where a value is missing.
is_text = cellfun('isclass', values, 'char');
is_number = (cellfun(@isnumeric, values) | cellfun('islogical', values)) ...
            & cellfun('prodofsize', values) == 1;
numbers = NaN(size(values));
numbers(is_number) = cellfun(@(value) full(double(value)), values(is_number));
is_missing = cellfun('isempty', values) | is_number & isnan(numbers);
if all(is_text(:) | is_missing(:)) && any(is_text(:))
  values(is_missing) = {''};
elseif all(cellfun('islogical', values(:)) & is_number(:))
  values = numbers > 0;
elseif all(is_number(:) | is_missing(:))
  values = numbers;
else
  refuse('type', '`%s` must hold one number in each cell, or text in each.', name);
end
end
