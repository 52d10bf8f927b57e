function result = summary_sensitivity(audit)
% Prints the table of a prior sensitivity, or returns it.
if nargout > 0
  result = audit;
  return
end
print_fields(audit, audit.term, ...
             {'verdict', 'lik_mean', 'lik_sd', 'kl', 'd_mean', 'd_sd', 'd_evidence'});
print_lines(audit.notes);
end
