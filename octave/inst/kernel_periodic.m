function kernel = kernel_periodic(varargin)
% KERNEL_PERIODIC  The kernel of functions that repeat exactly.
%   K = KERNEL_PERIODIC(PERIOD, LENGTHSCALE, SD) is, for inputs d apart,
%     SD^2 exp(-2 sin(pi d / PERIOD)^2 / LENGTHSCALE^2).
%   Over several inputs the squared sines add. LENGTHSCALE has no units. GKL_GP learns whatever is
%   left out or []. 'columns' is as in KERNEL_SE.
%
%   Example:
%     x = linspace(0, 10, 60)';
%     fit = gkl_gp(x, exp(sin(3 * x)), 'gaussian', 'kernel', kernel_periodic(), 'aux', 0.1);
%     disp(fit.kernel.period)
%
%   See also GKL_GP, KERNEL_PRODUCT.
kernel = gkl_core('kernel_periodic', varargin{:});
end
