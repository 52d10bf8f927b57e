function varargout = error_rates_grad(varargin)
% ERROR_RATES_GRAD  The derivatives of the two error rates.
%
%   [fp, fn] = error_rates_grad(lik_mean, lik_sd, shift)
%   [fp, fn] = error_rates_grad(..., 'threshold', 0.5, 'assumed_sd', [])
%   [fp, fn] = error_rates_grad(..., 'population_mean', [], 'population_sd', [])
%   [fp, fn] = error_rates_grad(..., 'wrt', 'shift')
%
%   The derivatives of error_rates' FP and FN for the one numeric argument that 'wrt'
%   names. An argument left empty follows in the derivatives too. At a kink, such as
%   SHIFT = 0, the derivative is the one from the right.
%
%   Arguments broadcast, and single input gives single output. An invalid element gives
%   NaN. Optional numbers may also be given by position, in the order above.
%
%   Example:
%     [d_fp, d_fn] = error_rates_grad(0, 0.5, 0.3)
%
%   See also ERROR_RATES.
  [varargout{1:max(nargout, 1)}] = gkl_core('error_rates_grad', varargin{:});
end
