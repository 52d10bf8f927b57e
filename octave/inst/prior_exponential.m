function prior = prior_exponential(varargin)
% PRIOR_EXPONENTIAL  An exponential prior on an unknown spread.
%   PRIOR = PRIOR_EXPONENTIAL(RATE) has mean 1 / RATE. Give it as 'prior_spread'. The spread is
%   the noise sd or scale, 1/sqrt(size), or 1/sqrt(shape).
%
%   Example:
%     prior = prior_exponential(2)
%
%   See also GKL_FIT, GKL_GLM.
prior = gkl_core('prior_exponential', varargin{:});
end
