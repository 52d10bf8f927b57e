function prior = prior_laplace(varargin)
% PRIOR_LAPLACE  A Laplace prior on coefficients: the Bayesian lasso.
%   PRIOR = PRIOR_LAPLACE(LOCATION, SCALE) has the density
%   exp(-abs(w - LOCATION) / SCALE) / (2 * SCALE). Each argument is one number for all the
%   coefficients, or one for each. A SCALE of [] is learned from the data.
%
%   With 'names', a cell, the entries go to the coefficients of those names, in any order.
%
%   Example:
%     prior = prior_laplace(0, 0.5)
%
%   See also GKL_FIT, GKL_GLM.
prior = gkl_core('prior_laplace', varargin{:});
end
