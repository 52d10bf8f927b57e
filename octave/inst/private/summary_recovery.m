function result = summary_recovery(recovery)
% Prints a recovery, or returns it.
if nargout > 0
  result = recovery;
  return
end
fields = {'n', 'data_mean', 'data_sd', 'mean', 'sd', 'kl', 'alpha', 'beta', 'fp', 'fn'};
for name = unique(recovery.class(:), 'stable')'
  rows = strcmp(recovery.class, name{1});
  columns = cellfun(@(field) round(recovery.(field)(rows) * 1000) / 1000 + 0, fields, ...
                    'UniformOutput', false);
  print_lines(['Class ' name{1}]);
  print_table(recovery.feature(rows), fields, columns);
  print_lines('');
end
print_lines(gkl_core('recovery_note'));
end
