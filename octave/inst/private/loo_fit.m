function estimate = loo_fit(fit, varargin)
% The core's leave-one-out estimate for a linear model.
options = as_pairs(read_options(varargin, 'group', 2));
estimate = gkl_core('loo', fit, options{:});
end
