function kernel = kernel_sum(varargin)
% KERNEL_SUM  The kernel of a sum of independent functions.
%   K = KERNEL_SUM(K1, K2, ...) adds kernels. A fit's kernel holds them in its cell PARTS.
%
%   Example:
%     x = linspace(0, 10, 50)';
%     kernel = kernel_sum(kernel_linear(), kernel_periodic(2 * pi));
%     gkl_summary(gkl_gp(x, x / 2 + sin(x), 'gaussian', 'kernel', kernel, 'aux', 0.1))
%
%   See also GKL_GP, KERNEL_PRODUCT.
kernel = gkl_core('kernel_sum', varargin);
end
