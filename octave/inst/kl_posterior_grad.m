function g = kl_posterior_grad(varargin)
% KL_POSTERIOR_GRAD  The derivatives of kl_posterior.
%
%   g = kl_posterior_grad(prior_mean, prior_sd, lik_mean, lik_sd)
%   g = kl_posterior_grad(..., 'shift', 0, 'assumed_sd', [], 'lower', -Inf, 'upper', Inf)
%   g = kl_posterior_grad(..., 'wrt', names)
%
%   G is a struct with a field for each of prior_mean, prior_sd, lik_mean, lik_sd, shift
%   and, if it is given, assumed_sd. The option 'wrt' takes a name or a cell of names;
%   with one name, G is that derivative alone.
%
%   An empty ASSUMED_SD follows LIK_SD in the derivatives too.
%
%   Arguments broadcast, and single input gives single output. An invalid element gives
%   NaN. Optional numbers may also be given by position, in the order above. Terms that
%   overflow give Inf or, with the warning gausskl:overflow, NaN.
%
%   Example:
%     g = kl_posterior_grad(0, 1, 1, 0.5, 0.3)
%
%   See also KL_POSTERIOR.
  g = gkl_core('kl_posterior_grad', varargin{:});
end
