function [value, is_found] = recall(table, label)
% The value beside LABEL in a cell of two columns, or [].
row = find(strcmp(table(:, 1), label), 1);
is_found = ~isempty(row);
value = [];
if is_found
  value = table{row, 2};
end
end
