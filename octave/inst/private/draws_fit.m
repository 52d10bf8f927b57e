function [values, aux] = draws_fit(fit, varargin)
% The core's draws for a linear model.
if nargin <= 2
  fit = without_design(fit);
end
draws = gkl_core('draws', fit, varargin{:});
values = draws.values;
aux = draws.aux;
end
