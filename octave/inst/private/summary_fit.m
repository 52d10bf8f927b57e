function result = summary_fit(fit, varargin)
% Prints the summary of a linear model, or returns it.
s = gkl_core('summary', without_design(fit), varargin{:});
s.names = cellstr(s.names);
s.prior = cellstr(s.prior);
if nargout > 0
  result = s;
  return
end
rows = 1:s.shown;
print_lines([s.heading; {''}]);
print_table(s.names(rows), {'mean', 'sd', 'lower', 'upper', 'p_sign', 'prior'}, ...
            {s.mean(rows), s.sd(rows), s.lower(rows), s.upper(rows), ...
             cellstr(num2str(s.p_sign(rows), '%.3f')), s.prior(rows)});
if isfield(s, 'omitted')
  print_lines(s.omitted);
end
print_lines([{''}; s.legend; {''}; s.notes]);
end
