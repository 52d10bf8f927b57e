function varargout = gkl_bound(varargin)
% GKL_BOUND  The Gaussian-KL lower bound on the log evidence, at any Gaussian.
%   [VALUE, D_MEAN, D_COV] = GKL_BOUND(FIT, MEAN, COV) gives the bound of FIT's model at
%   N(MEAN, COV), and its derivatives. A symmetric change E in COV changes it by
%   sum(D_COV(:) .* E(:)). A flat prior counts as a density of 1.
%
%   GKL_BOUND(FIT, MEAN, COV, AUX) is needed if the fit integrated aux out. The bound is then that
%   of the evidence given AUX.
%
%   Example:
%     fit = gkl_fit([1 -1; 1 0; 1 2], [0; 1; 1], 'binomial', 'prior', prior_normal(0, 2));
%     [value, d_mean] = gkl_bound(fit, [0; 0], eye(2))
%
%   See also GKL_FIT.
varargout = spread(gkl_core('bound', varargin{:}), nargout);
end
