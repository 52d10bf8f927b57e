function result = gkl_loo(fit, varargin)
% GKL_LOO  How well a fit predicts each row when that row is left out.
%   L = GKL_LOO(FIT) removes each row's site from the posterior in turn, with no refit. A row with
%   weight 3 loses one of its three copies. With no output, the result is printed. L has:
%     elpd, se    The sum of the log predictive densities, and its standard error.
%     p_loo       The effective number of parameters.
%     pointwise   The log predictive density of one copy of each row; weights counts the copies.
%     mean, sd    Of each row's linear predictor, given the other rows.
%     leverage    The share of that predictor's posterior precision that the row itself supplies.
%     unreliable  The rows that sway the fit too much for this shortcut. Refit without them.
%   A fit with a structured covariance is refused.
%
%   GKL_LOO(FIT, 'group', NAME) leaves out each level of that group term whole, and so measures how
%   well the fit predicts a new group.
%
%   Example:
%     fit = gkl_glm((1:12)', [0 1 0 2 1 3 2 5 4 8 7 12]', 'poisson');
%     gkl_loo(fit)
%
%   See also GKL_COMPARE.
require_fit(nargin);
estimate = feval(method_for('loo', fit), fit, varargin{:});
if nargout > 0
  result = estimate;
else
  gkl_summary(estimate);
end
end
