function estimate = loo_gp(fit, varargin)
% The leave-one-out estimate of a Gaussian process.
estimate = gkl_core('gp_loo', fit, varargin{:});
end
