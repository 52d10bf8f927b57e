function prior = prior_flat(varargin)
% PRIOR_FLAT  No prior on the coefficients.
%   PRIOR = PRIOR_FLAT() leaves the fit with no evidence. A model that the data do not identify,
%   through collinear columns or separation, is then an error.
%
%   Example:
%     prior = prior_flat()
%
%   See also GKL_FIT, GKL_GLM.
prior = gkl_core('prior_flat', varargin{:});
end
