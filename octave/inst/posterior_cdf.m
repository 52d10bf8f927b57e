function p = posterior_cdf(varargin)
% POSTERIOR_CDF  The distribution function of a normal posterior.
%
%   p = posterior_cdf(x, prior_mean, prior_sd, lik_mean, lik_sd)
%   p = posterior_cdf(..., 'lower', -Inf, 'upper', Inf, 'lower_tail', true, 'log_p', false)
%
%   The posterior is that of the prior N(PRIOR_MEAN, PRIOR_SD) and the likelihood
%   N(LIK_MEAN, LIK_SD), cut to [LOWER, UPPER] and renormalised. Spreads are standard
%   deviations. PRIOR_SD = Inf is the flat prior.
%
%   With 'lower_tail' false, probabilities are of values above the point. With 'log_p'
%   true they are logarithms.
%
%   Arguments broadcast, and single input gives single output. An invalid element gives
%   NaN. Optional numbers may also be given by position, in the order above.
%
%   Example:
%     posterior_cdf(0, 0, 1, 1, 0.5, 'lower_tail', false)
%
%   See also POSTERIOR_MOMENTS, POSTERIOR_PDF, POSTERIOR_QUANTILE.
  p = gkl_core('posterior_cdf', varargin{:});
end
