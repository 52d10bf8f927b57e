function kl = kl_normal(varargin)
% KL_NORMAL  The divergence between two normal distributions.
%
%   kl = kl_normal(mean1, sd1, mean2, sd2)
%   kl = kl_normal(..., 'lower', -Inf, 'upper', Inf)
%
%   KL(N(MEAN1, SD1), N(MEAN2, SD2)) in nats, with both cut to [LOWER, UPPER] and
%   renormalised. Spreads are standard deviations. On the whole line it is log(sd2 /
%   sd1) + (sd1^2 + (mean1 - mean2)^2) / (2 sd2^2) - 1/2.
%
%   Arguments broadcast, and single input gives single output. An invalid element gives
%   NaN. Optional numbers may also be given by position, in the order above.
%
%   Example:
%     kl_normal(0, 1, 0:2, [1; 2])
%     kl_normal(0, 1, 1, 2, 'lower', 0)
%
%   See also KL_NORMAL_GRAD, KL_PRIOR, KL_POSTERIOR, KL_MVNORMAL.
  kl = gkl_core('kl_normal', varargin{:});
end
