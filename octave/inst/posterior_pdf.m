function density = posterior_pdf(varargin)
% POSTERIOR_PDF  The density of a normal posterior.
%
%   density = posterior_pdf(x, prior_mean, prior_sd, lik_mean, lik_sd)
%   density = posterior_pdf(..., 'lower', -Inf, 'upper', Inf, 'log', false)
%
%   The posterior is that of the prior N(PRIOR_MEAN, PRIOR_SD) and the likelihood
%   N(LIK_MEAN, LIK_SD), cut to [LOWER, UPPER] and renormalised. Spreads are standard
%   deviations. PRIOR_SD = Inf is the flat prior.
%
%   With 'log' true the result is the density's logarithm.
%
%   Arguments broadcast, and single input gives single output. An invalid element gives
%   NaN. Optional numbers may also be given by position, in the order above.
%
%   Example:
%     posterior_pdf([2.9 3.1], 0, Inf, 2.5, 1, -3, 3)
%
%   See also POSTERIOR_MOMENTS, POSTERIOR_CDF, POSTERIOR_QUANTILE.
  density = gkl_core('posterior_pdf', varargin{:});
end
