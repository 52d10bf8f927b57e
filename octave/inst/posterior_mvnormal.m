function varargout = posterior_mvnormal(varargin)
% POSTERIOR_MVNORMAL  The posterior of a multivariate normal prior and likelihood.
%
%   [mean, cov, kl_diagonal] = posterior_mvnormal(prior_mean, prior_cov, lik_mean, lik_cov)
%
%   MEAN (a column) and COV are the joint posterior's moments. KL_DIAGONAL is the cost of
%   ignoring correlation: KL(posterior, diagonal answer) in nats, where the diagonal answer
%   is the posterior from the diagonals of both covariances. It is 0 if both are diagonal.
%
%   The covariances must be symmetric and positive definite. For a flat prior on a
%   variable, give it a huge variance, such as 1e100; that costs no accuracy.
%
%   Example:
%     % The likelihood says little about the second variable, but the prior ties it to the first
%     [m, S, cost] = posterior_mvnormal([0 0], [1 0.9; 0.9 1], [1 0], diag([0.1 100]))
%
%   See also POSTERIOR_MOMENTS, KL_MVNORMAL.
  varargout = spread(gkl_core('posterior_mvnormal', varargin{:}), nargout);
end
