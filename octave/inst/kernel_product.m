function kernel = kernel_product(varargin)
% KERNEL_PRODUCT  The product of kernels, by which one modulates another.
%   K = KERNEL_PRODUCT(K1, K2, ...) multiplies kernels. A product has only one scale, so GKL_GP
%   learns the first unknown sd, and fixes the later ones.
%
%   Example:
%     x = linspace(0, 20, 60)';
%     fading = kernel_product(kernel_periodic(2 * pi), kernel_se());
%     fit = gkl_gp(x, exp(-x / 10) .* sin(x), 'gaussian', 'kernel', fading, 'aux', 0.05);
%
%   See also GKL_GP, KERNEL_SUM.
kernel = gkl_core('kernel_product', varargin);
end
