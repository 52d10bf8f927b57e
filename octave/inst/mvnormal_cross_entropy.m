function nats = mvnormal_cross_entropy(varargin)
% MVNORMAL_CROSS_ENTROPY  Cross-entropy between two multivariate normals.
%
%   nats = mvnormal_cross_entropy(mean1, cov1, mean2, cov2)
%
%   The mean of minus the second's log density under the first. It equals the first's
%   entropy plus KL(first, second). The covariances must be symmetric and positive definite.
%
%   Example:
%     mvnormal_cross_entropy([0 0], [1 0.8; 0.8 1], [0 0], eye(2))
%
%   See also MVNORMAL_ENTROPY, KL_MVNORMAL.
  nats = gkl_core('mvnormal_cross_entropy', varargin{:});
end
