function g = normal_cdf_grad(varargin)
% NORMAL_CDF_GRAD  The derivatives of the normal distribution function.
%
%   g = normal_cdf_grad(x, mean, sd)
%   g = normal_cdf_grad(..., 'wrt', names)
%
%   G is a struct with a field for each of x, mean and sd. The option 'wrt' takes a name
%   or a cell of names; with one name, G is that derivative alone.
%
%   Arguments broadcast, and single input gives single output. An invalid element gives
%   NaN.
%
%   Example:
%     g = normal_cdf_grad(-1:1, 0, 2)
%
%   See also KL_PRIOR_GRAD.
  g = gkl_core('normal_cdf_grad', varargin{:});
end
