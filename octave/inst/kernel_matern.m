function kernel = kernel_matern(varargin)
% KERNEL_MATERN  The Matern kernel, for rough or moderately smooth functions.
%   K = KERNEL_MATERN(NU, LENGTHSCALE, SD) gives functions with no derivative (NU = 0.5), one (1.5)
%   or two (2.5, the default). The other arguments, 'ard' and 'columns' are as in KERNEL_SE.
%
%   Example:
%     x = linspace(-2, 2, 30)';
%     fit = gkl_gp(x, abs(x), 'gaussian', 'kernel', kernel_matern(1.5), 'aux', 0.05);
%
%   See also GKL_GP, KERNEL_SE.
kernel = gkl_core('kernel_matern', varargin{:});
end
