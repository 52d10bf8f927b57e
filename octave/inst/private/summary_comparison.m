function result = summary_comparison(comparison)
% Prints a comparison of fits, or returns it.
if nargout > 0
  result = comparison;
  return
end
table = rmfield(comparison, {'kind', 'names', 'notes'});
fields = fieldnames(table);
table = rmfield(table, fields(structfun(@isempty, table)));
print_table(comparison.names, fieldnames(table), struct2cell(table));
print_lines(comparison.notes);
end
