function kernel = kernel_se(varargin)
% KERNEL_SE  The squared-exponential kernel, for very smooth functions.
%   K = KERNEL_SE(LENGTHSCALE, SD) is SD^2 exp(-r^2 / 2), where r is the distance between two rows
%   in lengthscales. GKL_GP learns whatever is left out or []. Both may also be given by name.
%
%   Options, in any letter case:
%     'ard'      If true, each input has its own lengthscale. So does a vector LENGTHSCALE.
%     'columns'  The positions of the inputs that the kernel sees; all by default.
%
%   Example:
%     x = linspace(0, 6, 30)';
%     fit = gkl_gp(x, sin(x), 'gaussian', 'kernel', kernel_se('sd', 1), 'aux', 0.1);
%     disp(fit.kernel.lengthscale)
%
%   See also GKL_GP, KERNEL_MATERN, KERNEL_SUM.
kernel = gkl_core('kernel_se', varargin{:});
end
