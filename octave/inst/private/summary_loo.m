function result = summary_loo(estimate)
% Prints a leave-one-out estimate, or returns it.
if nargout > 0
  result = estimate;
else
  print_lines(estimate.report);
end
end
