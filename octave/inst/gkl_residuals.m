function residuals = gkl_residuals(fit, varargin)
% GKL_RESIDUALS  The residuals of the rows that were fitted.
%   R = GKL_RESIDUALS(FIT, TYPE) measures each response against its posterior mean. TYPE is
%   'deviance' (the default), 'pearson' or 'response'. A binomial response counts as a share of
%   its trials. TYPE 'quantile' gives residuals that are standard normal if the model is right; for
%   discrete or censored responses they are randomised, and follow the state of RAND.
%
%   Example:
%     fit = gkl_glm((1:12)', [0 1 0 2 1 3 2 5 4 8 7 12]', 'poisson');
%     disp(sum(gkl_residuals(fit, 'pearson') .^ 2))
%
%   See also GKL_PREDICT, GKL_LOO.
require_fit(nargin);
method = method_for('residuals', fit);
options = varargin;
if isscalar(options)
  options = [{'type'}, options];
end
options = read_options(options, 'type', 2);
if is_word(options, 'type', 'quantile')
  residuals = gkl_core('quantile_residuals', fit);
else
  options = as_pairs(options);
  residuals = feval(method, fit, options{:});
end
end
