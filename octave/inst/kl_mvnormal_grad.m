function slopes = kl_mvnormal_grad(varargin)
% KL_MVNORMAL_GRAD  Gradient of the divergence between two multivariate normals.
%
%   slopes = kl_mvnormal_grad(mean1, cov1, mean2, cov2)
%   slope = kl_mvnormal_grad(mean1, cov1, mean2, cov2, 'wrt', name)
%
%   SLOPES has the fields mean1, cov1, mean2 and cov2; those of the means are columns.
%   'wrt' takes a cell of these names, or one name, which gives that array alone.
%
%   The gradient in a covariance is the symmetric matrix G for which a small symmetric
%   change D moves the divergence by sum(G(:) .* D(:)). So changing entries (i, j) and
%   (j, i) together has the slope 2 * G(i, j).
%
%   Example:
%     kl_mvnormal_grad([1 0], [1 0.8; 0.8 1], [0 0], eye(2), 'wrt', 'cov2')
%
%   See also KL_MVNORMAL.
  slopes = gkl_core('kl_mvnormal_grad', varargin{:});
end
