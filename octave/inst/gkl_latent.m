function fit = gkl_latent(varargin)
% GKL_LATENT  The posterior of a model made of any blocks of sites.
%   FIT = GKL_LATENT(SITES, PRIOR, ...) multiplies PRIOR by each block in SITES, a cell of results
%   of GKL_SITE and GKL_PENALTY. Each 'aux' left unknown is integrated out. The options
%   'prior_spread', 'method', 'covariance', 'width', 'control' and 'names', and the result, are
%   those of GKL_FIT.
%
%   Example:
%     y = [zeros(10, 1); ones(10, 1)] + 0.2 * sin(1:20)';
%     data = gkl_site(speye(20), y, 'gaussian', 'aux', 0.2);
%     jumps = gkl_penalty(diff(speye(20)), 'laplace', 'aux', 0.05);
%     fit = gkl_latent({data, jumps}, prior_normal(0, 10));
%     disp(fit.mean')
%
%   See also GKL_SITE, GKL_PENALTY, GKL_FIT.
fit = gkl_core('latent', varargin{:});
fit.data.sites = varargin{1};
end
