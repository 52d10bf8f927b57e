function draws = draws_gp(fit, varargin)
% Joint draws of a Gaussian process.
draws = gkl_core('gp_draws', fit, varargin{:});
end
