function nats = mvnormal_entropy(varargin)
% MVNORMAL_ENTROPY  Entropy of a multivariate normal.
%
%   nats = mvnormal_entropy(cov)
%
%   COV must be symmetric and positive definite. Its determinant may lie far outside the
%   range of a double.
%
%   Example:
%     mvnormal_entropy([1 0.8; 0.8 1])
%
%   See also MVNORMAL_CROSS_ENTROPY, KL_MVNORMAL.
  nats = gkl_core('mvnormal_entropy', varargin{:});
end
