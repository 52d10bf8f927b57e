function result = summary_fit(fit, varargin)
% Prints the summary of a linear model, or returns it.
options = as_pairs(read_leading('level', varargin, 'exponentiate', 2));
s = gkl_core('summary', fit, options{:});
s.names = cellstr(s.names);
s.prior = cellstr(s.prior);
if nargout > 0
  result = s;
  return
end
if isfield(fit, 'formula') && ischar(fit.formula) && isrow(fit.formula)
  print_lines(['Formula: ' fit.formula]);
end
print_lines([s.heading; {''}]);
rows = 1:s.shown;
[headings, columns] = deal({'mean', 'sd'}, {s.mean(rows), s.sd(rows)});
if isfield(s, 'ratio')
  [headings, columns] = deal({'exp(mean)'}, {s.ratio(rows)});
end
print_table(cellstr(s.labels), [headings, {'lower', 'upper', 'p_sign', 'prior'}], ...
            [columns, {s.lower(rows), s.upper(rows), cellstr(num2str(s.p_sign(rows), '%.3f')), ...
                       s.prior(rows)}]);
if isfield(s, 'omitted')
  print_lines(s.omitted);
end
if isfield(s, 'hyper')
  print_lines('');
  print_table(cellstr(s.hyper.names), {'median', 'lower', 'upper', 'prior'}, ...
              {s.hyper.median, s.hyper.lower, s.hyper.upper, cellstr(s.hyper.prior)});
end
print_lines([{''}; s.legend; {''}; s.notes]);
end
