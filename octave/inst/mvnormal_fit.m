function varargout = mvnormal_fit(varargin)
% MVNORMAL_FIT  The normal closest to weighted draws.
%
%   [mean, cov] = mvnormal_fit(draws)
%   [mean, cov] = mvnormal_fit(draws, weights)
%   [mean, cov] = mvnormal_fit(draws, 'weights', weights)
%
%   The normal q that minimises KL(draws, q): it has the draws' weighted MEAN (a column)
%   and covariance. DRAWS has a row for each draw; a vector holds draws of one variable.
%   WEIGHTS has one for each draw, on any scale, none negative.
%
%   COV divides by the total weight (by n, not n - 1), and is singular if the draws lie in
%   a subspace.
%
%   Example:
%     % Reweight standard normal draws towards a mean of [1 0]
%     draws = randn(10000, 2);
%     [m, S] = mvnormal_fit(draws, exp(draws(:, 1)))
%
%   See also KL_MVNORMAL.
  if nargin > 0 && isrow(varargin{1}) && (isnumeric(varargin{1}) || islogical(varargin{1}))
    varargin{1} = varargin{1}(:);
  end
  if nargin == 2 && ~ischar(varargin{2})
    varargin = {varargin{1}, 'weights', varargin{2}};
  end
  varargout = spread(gkl_core('mvnormal_fit', varargin{:}), nargout);
end
