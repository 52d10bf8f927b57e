function is_missing = missing_rows(table, count)
% Marks the rows where any variable of a table is missing.
is_missing = false(count, 1);
for k = 1:size(table, 1)
  is_missing = is_missing | any(isnan(table{k, 2}.x), 2);
end
end
