function residuals = residuals_gp(fit, varargin)
% The residuals of a Gaussian process.
residuals = gkl_core('gp_residuals', fit, varargin{:});
end
