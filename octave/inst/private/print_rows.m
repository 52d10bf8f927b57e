function print_rows(table, empty)
% Prints a struct of columns, the first of which is text, or else says that it is EMPTY.
MOST_ROWS = 40;
[headings, columns] = deal(fieldnames(table), struct2cell(table));
count = numel(columns{1});
if count == 0
  print_lines(empty);
  return
end
columns = cellfun(@(column) column(1:min(count, MOST_ROWS)), columns, 'UniformOutput', false);
print_table(repmat({''}, size(columns{1})), headings, columns);
if count > MOST_ROWS
  fprintf('... and %d more rows. Ask for an output to get them all.\n', count - MOST_ROWS);
end
end
