function g = kl_normal_grad(varargin)
% KL_NORMAL_GRAD  The derivatives of kl_normal.
%
%   g = kl_normal_grad(mean1, sd1, mean2, sd2)
%   g = kl_normal_grad(..., 'lower', -Inf, 'upper', Inf, 'wrt', names)
%
%   G is a struct with a field for each of mean1, sd1, mean2 and sd2. The option 'wrt'
%   takes a name or a cell of names; with one name, G is that derivative alone.
%
%   Arguments broadcast, and single input gives single output. An invalid element gives
%   NaN. Optional numbers may also be given by position, in the order above. Terms that
%   overflow give Inf or, with the warning gausskl:overflow, NaN.
%
%   Example:
%     g = kl_normal_grad(0, 1, 1, 2)
%     kl_normal_grad(0, 1, 0:2, 2, 'wrt', 'sd2')
%
%   See also KL_NORMAL.
  g = gkl_core('kl_normal_grad', varargin{:});
end
