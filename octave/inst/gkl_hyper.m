function result = gkl_hyper(fit, varargin)
% GKL_HYPER  The posterior of each unknown that is not a coefficient, such as the sd of the noise.
%   H = GKL_HYPER(FIT, LEVEL) is a struct of columns, with a row for each unknown, and none if there
%   is none. LEVEL is 0.95 by default, and may also be given as 'level', LEVEL. H has:
%     group, parameter, term  What it is. For a group term, parameter is 'sd' or 'cor'. For the
%                             family's own, it is the fit's aux_name, and the others are empty.
%     mean, sd, median        Of its posterior.
%     lower, upper            The ends of its central credible interval.
%   The mean and the sd are NaN where they may not exist. That is always so for a size or a shape,
%   and it is so for a spread when a heavy-tailed prior meets very few rows.
%   With no output, the table is printed.
%
%   Example:
%     fit = gkl_glm((1:6)', [3 5 4 8 9 9]', 'gaussian', 'prior_spread', prior_cauchy(0, 2.5));
%     gkl_hyper(fit)
%
%   See also GKL_EFFECTS, GKL_INTERVAL, GKL_SUMMARY.
require_fit(nargin);
table = feval(method_for('hyper', fit), fit, varargin{:});
table = with_text_columns(table, {'group', 'parameter', 'term'});
if nargout > 0
  result = table;
else
  print_rows(table, 'The fit has no unknown but its coefficients.');
end
end
