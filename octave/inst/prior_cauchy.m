function prior = prior_cauchy(varargin)
% PRIOR_CAUCHY  A Cauchy prior on coefficients.
%   PRIOR = PRIOR_CAUCHY(LOCATION, SCALE) is PRIOR_STUDENT(1, LOCATION, SCALE).
%
%   With 'names', a cell, the entries go to the coefficients of those names, in any order.
%
%   Example:
%     prior = prior_cauchy(0, 2.5)
%
%   See also GKL_FIT, GKL_GLM.
prior = prior_student(1, varargin{:});
end
