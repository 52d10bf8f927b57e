function table = table_rows(table, rows)
% These rows of each variable in a table of labels and variables.
for k = 1:size(table, 1)
  table{k, 2}.x = table{k, 2}.x(rows, :);
end
end
