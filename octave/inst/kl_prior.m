function kl = kl_prior(varargin)
% KL_PRIOR  What assuming a uniform prior costs.
%
%   kl = kl_prior(prior_mean, prior_sd)
%   kl = kl_prior(..., 'lower', -3, 'upper', 3, 'published', false)
%
%   The divergence in nats of N(PRIOR_MEAN, PRIOR_SD), cut to the finite range [LOWER,
%   UPPER], from the uniform distribution on that range.
%
%   With 'published' true it is the published expression, -log(sd sqrt(2 pi)) - 1/2 + Z
%   log(upper - lower), where Z is the prior's mass on the range. That is not a
%   divergence, and can be negative.
%
%   Arguments broadcast, and single input gives single output. An invalid element gives
%   NaN. Optional numbers may also be given by position, in the order above.
%
%   Example:
%     kl_prior(0, [0.3 1 3])
%     kl_prior(0, [0.3 1 3], 'published', true)
%
%   See also KL_PRIOR_GRAD, KL_POSTERIOR, KL_NORMAL.
  kl = gkl_core('kl_prior', varargin{:});
end
