function kl = kl_mvnormal(varargin)
% KL_MVNORMAL  Divergence between two multivariate normals.
%
%   kl = kl_mvnormal(mean1, cov1, mean2, cov2)
%
%   KL(first, second), in nats. The means are rows or columns. A covariance that is not
%   symmetric and positive definite is an error.
%
%   The result is never negative, is exactly 0 for equal arguments, and keeps its relative
%   accuracy for nearly equal ones. The variables may be on very different scales.
%
%   Example:
%     % What it costs to take two variables with correlation 0.8 as independent
%     kl_mvnormal([0 0], [1 0.8; 0.8 1], [0 0], eye(2))
%
%   See also KL_MVNORMAL_GRAD, MVNORMAL_CROSS_ENTROPY, KL_NORMAL.
  kl = gkl_core('kl_mvnormal', varargin{:});
end
