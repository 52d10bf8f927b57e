function result = gkl_summary(fit, varargin)
% GKL_SUMMARY  Print a summary of a fit, or return it.
%   GKL_SUMMARY(FIT) prints each coefficient's posterior mean and sd, its central credible
%   interval, the probability that it has its more likely sign, and its prior; then the spread
%   parameter, the evidence and the state of convergence. It also prints other results of gausskl,
%   such as a Gaussian process, a comparison or a leave-one-out estimate.
%
%   S = GKL_SUMMARY(FIT) prints nothing, and returns a struct with names, mean, sd, lower, upper,
%   p_sign and prior.
%
%   GKL_SUMMARY(FIT, 'level', 0.9) sets the probability of the intervals; 0.95 by default.
%   With 'exponentiate', true it shows odds, rate or time ratios. Typing a fit's name prints its
%   fields and this summary.
%
%   Example:
%     fit = gkl_glm((1:8)', [0 0 1 0 1 0 1 1]', 'binomial', 'names', {'dose'});
%     gkl_summary(fit)
%
%   See also GKL_GLM, GKL_INTERVAL, GKL_VCOV, GKL_PLOT.
require_fit(nargin);
method = method_for('summary', fit);
if nargin > 1 && ~any(strcmp(fit.kind, {'fit', 'gp'}))
  refuse('argument', 'The summary of a result of kind "%s" has no options.', fit.kind);
elseif nargout > 0
  result = feval(method, fit, varargin{:});
else
  feval(method, fit, varargin{:});
end
end
