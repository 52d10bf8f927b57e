function kernel = kernel_linear(varargin)
% KERNEL_LINEAR  The kernel of linear functions.
%   K = KERNEL_LINEAR(SD, CENTRE) gives functions w' * (x - CENTRE) whose slopes w have the prior
%   sd SD, which GKL_GP learns if it is left out or []. CENTRE is by default the inputs' means when
%   the process's mean is learned, and 0 when that is fixed. With 'ard' true, or a vector SD, each
%   input has its own sd. 'columns' is as in KERNEL_SE.
%
%   Example:
%     fit = gkl_gp((1:6)', [3 5 4 8 9 9]', 'gaussian', 'kernel', kernel_linear());
%     disp(gkl_predict(fit, 10))
%
%   See also GKL_GP, KERNEL_SUM.
kernel = gkl_core('kernel_linear', varargin{:});
end
