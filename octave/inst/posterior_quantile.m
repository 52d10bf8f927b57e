function x = posterior_quantile(varargin)
% POSTERIOR_QUANTILE  The quantiles of a normal posterior.
%
%   x = posterior_quantile(p, prior_mean, prior_sd, lik_mean, lik_sd)
%   x = posterior_quantile(..., 'lower', -Inf, 'upper', Inf, 'lower_tail', true, 'log_p', false)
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
%     posterior_quantile([0.025 0.975], 0, 1, 1, 0.5)
%
%   See also POSTERIOR_MOMENTS, POSTERIOR_PDF, POSTERIOR_CDF.
  x = gkl_core('posterior_quantile', varargin{:});
end
