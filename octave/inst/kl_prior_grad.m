function g = kl_prior_grad(varargin)
% KL_PRIOR_GRAD  The derivatives of kl_prior.
%
%   g = kl_prior_grad(prior_mean, prior_sd)
%   g = kl_prior_grad(..., 'lower', -3, 'upper', 3, 'published', false, 'wrt', names)
%
%   G is a struct with a field for each of prior_mean and prior_sd. The option 'wrt'
%   takes a name or a cell of names; with one name, G is that derivative alone.
%
%   Arguments broadcast, and single input gives single output. An invalid element gives
%   NaN. Optional numbers may also be given by position, in the order above.
%
%   Example:
%     g = kl_prior_grad(0.5, 1)
%
%   See also KL_PRIOR.
  g = gkl_core('kl_prior_grad', varargin{:});
end
