function table = hyper_fit(fit, varargin)
% The core's table of a linear model's hyperparameters.
table = gkl_core('hyper', fit, varargin{:});
end
