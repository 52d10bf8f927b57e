function varargout = posterior_moments(varargin)
% POSTERIOR_MOMENTS  The mean and standard deviation of a normal posterior.
%
%   [mean, sd] = posterior_moments(prior_mean, prior_sd, lik_mean, lik_sd)
%   [mean, sd] = posterior_moments(..., 'lower', -Inf, 'upper', Inf)
%
%   The posterior is that of the prior N(PRIOR_MEAN, PRIOR_SD) and the likelihood
%   N(LIK_MEAN, LIK_SD), cut to [LOWER, UPPER] and renormalised. Spreads are standard
%   deviations. PRIOR_SD = Inf is the flat prior.
%
%   Arguments broadcast, and single input gives single output. An invalid element gives
%   NaN. Optional numbers may also be given by position, in the order above.
%
%   Example:
%     [m, s] = posterior_moments(0, [1 Inf], 1, 0.5)
%     [m, s] = posterior_moments(0, Inf, 0, 1, 'lower', 60, 'upper', 70)
%
%   See also POSTERIOR_PDF, POSTERIOR_CDF, POSTERIOR_QUANTILE, KL_POSTERIOR.
  [varargout{1:max(nargout, 1)}] = gkl_core('posterior_moments', varargin{:});
end
