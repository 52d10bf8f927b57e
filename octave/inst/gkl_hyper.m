function table = gkl_hyper(fit, varargin)
% GKL_HYPER  The posterior of each unknown that is not a coefficient, such as the sd of the noise.
%   H = GKL_HYPER(FIT, LEVEL) is a struct of columns, with a row for each unknown, and none if there
%   is none. LEVEL is 0.95 by default, and may also be given as 'level', LEVEL. H has:
%     group, parameter, term  What it is. For the family's own, parameter is the fit's aux_name, and
%                             the others are empty.
%     mean, sd, median        Of its posterior.
%     lower, upper            The ends of its central credible interval.
%   The mean and the sd are NaN where they may not exist. That is always so for a size or a shape,
%   and it is so for a spread when a heavy-tailed prior meets very few rows.
%
%   Example:
%     fit = gkl_glm((1:6)', [3 5 4 8 9 9]', 'gaussian', 'prior_spread', prior_cauchy(0, 2.5));
%     disp(gkl_hyper(fit))
%
%   See also GKL_INTERVAL, GKL_SUMMARY.
require_fit(nargin);
table = feval(method_for('hyper', fit), fit, varargin{:});
for name = {'group', 'parameter', 'term'}
  table.(name{1}) = reshape(cellstr(table.(name{1})), [], 1);
end
end
