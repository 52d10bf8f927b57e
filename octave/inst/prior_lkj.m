function prior = prior_lkj(varargin)
% PRIOR_LKJ  A prior on the correlations between the effects of a group.
%   PRIOR = PRIOR_LKJ(ETA) gives a correlation matrix R a density proportional to det(R)^(ETA - 1).
%   An ETA of 1 is uniform, and a larger one favours weaker correlations. Give it as 'prior_cor'.
%
%   Example:
%     prior = prior_lkj(2)
%
%   See also GKL_GLM, GKL_HYPER.
prior = gkl_core('prior_lkj', varargin{:});
end
