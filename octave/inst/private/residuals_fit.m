function residuals = residuals_fit(fit, varargin)
% The residuals of a linear model.
residuals = gkl_core('residuals', fit, varargin{:});
end
