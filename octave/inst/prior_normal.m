function prior = prior_normal(varargin)
% PRIOR_NORMAL  A normal prior on coefficients.
%   PRIOR = PRIOR_NORMAL(MEAN, SD) takes one number for all the coefficients, or one for each. An
%   SD of Inf is flat. PRIOR_NORMAL(MEAN, 'cov', COV) takes a full covariance matrix. Priors are on
%   the scale of the columns as given, and are never rescaled.
%
%   PRIOR_NORMAL(MEAN, []) learns one sd for all its coefficients: ridge regression with no tuning.
%
%   With 'names', a cell, the entries go to the coefficients of those names, in any order.
%
%   Example:
%     prior = prior_normal(0, [10 1 1])
%
%   See also GKL_FIT, GKL_GLM.
prior = gkl_core('prior_normal', varargin{:});
end
