function table = hyper_gp(fit, varargin)
% The core's table of a Gaussian process's hyperparameters.
table = gkl_core('gp_hyper', fit, varargin{:});
end
