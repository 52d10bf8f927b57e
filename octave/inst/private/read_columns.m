function columns = read_columns(data, names, argument)
% A table of these names, and the variables that DATA holds under them. A struct array is read as
% one record in each element.
columns = [names(:), cell(numel(names), 1)];
for k = 1:numel(names)
  try
    values = {data.(names{k})};
  catch
    refuse('argument', '`%s` has no column `%s`. It has: %s.', argument, names{k}, ...
           listed(column_names(data, argument)));
  end
  if numel(values) == 1
    values = values{1};
  elseif any(cellfun('prodofsize', values) > 1 & ~cellfun('isclass', values, 'char'))
    refuse('type', ['`%s` is an array of %d structs. In a call of struct(), put a cell of text ' ...
                    'in double braces.'], argument, numel(values));
  end
  columns{k, 2} = as_variable(values, names{k});
end
end
