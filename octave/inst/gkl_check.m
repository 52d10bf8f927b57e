function result = gkl_check(varargin)
% GKL_CHECK  Can the Gaussian be trusted? Importance sampling against the true posterior.
%   C = GKL_CHECK(FIT) weighs 4000 draws from a heavy-tailed proposal round a fit from GKL_GLM,
%   GKL_FIT or GKL_LATENT, and corrects the fit with them. An unknown aux is drawn too. With no
%   output it prints the result, as GKL_SUMMARY(C) does. GKL_PLOT(C) draws the fit over the
%   corrected marginals; 'which' picks coefficients by name or number. Seeding RAND fixes the draws.
%
%   Options, in any letter case:
%     'draws'  How many; 100 or more.
%     'level'  The probability of the intervals; 0.95 by default.
%
%   C has these fields. Each estimate has a Monte Carlo standard error in <name>_se.
%     verdict, grade          The finding in words, and as 'good', 'fair', 'poor' or 'unknown'.
%     reliable                False, with a warning, if the correction cannot be trusted.
%     pareto_k, ess           The shape of the weights' tail (0.7 or less is usable), and the
%                             effective number of draws.
%     mean, sd, lower, upper  The corrected posterior. The fit's own are fit_mean and fit_sd.
%     aux, aux_interval       The corrected median and interval, if aux was unknown.
%     log_evidence            NaN under a flat prior.
%     kl                      The divergence from the fit to the true posterior.
%     draws, aux_draws        A row for each draw.
%     weights, log_weights    Smoothed and summing to 1; and the raw log ratios.
%     adaptations             How often the proposal was moved and reshaped.
%
%   Example:
%     X = [1 -2; 1 -1; 1 1; 1 2];
%     fit = gkl_fit(X, [0; 0; 1; 1], 'binomial', 'prior', prior_normal(0, 2.5));
%     gkl_check(fit, 'draws', 10000)
%
%   See also GKL_SENSITIVITY, GKL_LOO.
check = gkl_core('check', varargin{:});
check.names = cellstr(check.names);
if nargout > 0
  result = check;
else
  summary_check(check);
end
end
