function covariance = gkl_vcov(fit)
% GKL_VCOV  The posterior covariance of a fit's coefficients.
%   C = GKL_VCOV(FIT), with any unknown spread integrated out. A matrix too large for memory is
%   refused; FIT.sd and GKL_DRAWS work at any size.
%
%   Example:
%     fit = gkl_glm((1:8)', [0 0 1 0 1 0 1 1]', 'binomial');
%     disp(gkl_vcov(fit))
%
%   See also GKL_SUMMARY, GKL_INTERVAL.
require_fit(nargin);
covariance = gkl_core('vcov', without_design(fit));
end
