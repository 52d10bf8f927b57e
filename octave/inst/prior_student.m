function prior = prior_student(varargin)
% PRIOR_STUDENT  A Student-t prior on coefficients.
%   PRIOR = PRIOR_STUDENT(DF, LOCATION, SCALE) takes, in each argument, one number for all the
%   coefficients or one for each.
%
%   With 'names', a cell, the entries go to the coefficients of those names, in any order.
%
%   Example:
%     prior = prior_student(3, 0, 2.5)
%
%   See also GKL_FIT, GKL_GLM.
prior = gkl_core('prior_student', varargin{:});
end
