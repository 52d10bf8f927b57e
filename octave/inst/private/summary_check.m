function result = summary_check(check)
% Prints an importance check, or returns it.
if nargout > 0
  result = check;
  return
end
print_lines(check.verdict);
fprintf('\nThe fit beside its correction, with %g%% intervals:\n', 100 * check.level);
print_fields(check, check.names, ...
             {'fit_mean', 'mean', 'mean_se', 'fit_sd', 'sd', 'sd_se', 'lower', 'upper'});
fprintf('\n');
print_lines(check.report);
end
