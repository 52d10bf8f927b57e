function kl = kl_posterior(varargin)
% KL_POSTERIOR  What a wrong prior and a wrong likelihood cost the posterior.
%
%   kl = kl_posterior(prior_mean, prior_sd, lik_mean, lik_sd)
%   kl = kl_posterior(..., 'shift', 0, 'assumed_sd', [], 'lower', -Inf, 'upper', Inf)
%
%   KL(true posterior, assumed posterior) in nats. The true one has the prior
%   N(PRIOR_MEAN, PRIOR_SD) and the likelihood N(LIK_MEAN, LIK_SD). The assumed one has
%   a flat prior, and is N(LIK_MEAN + SHIFT, ASSUMED_SD). Both are cut to [LOWER, UPPER]
%   and renormalised.
%
%   The sign of SHIFT matters. An empty ASSUMED_SD follows LIK_SD.
%
%   Arguments broadcast, and single input gives single output. An invalid element gives
%   NaN. Optional numbers may also be given by position, in the order above.
%
%   Example:
%     kl_posterior(0, [0.5 1 10], 1, 0.5)
%     kl_posterior(0, 1, 1, 0.5, 'shift', [-0.3 0.3])
%
%   See also KL_POSTERIOR_GRAD, POSTERIOR_MOMENTS, ERROR_RATES.
  kl = gkl_core('kl_posterior', varargin{:});
end
