function print_fields(record, labels, fields)
% Prints the named fields of a struct as the columns of a table, to three significant digits.
columns = cellfun(@(field) record.(field), fields, 'UniformOutput', false);
for k = find(cellfun(@isnumeric, columns))
  columns{k} = sscanf(sprintf('%.3g ', columns{k}), '%f');
end
print_table(labels, fields, columns);
end
