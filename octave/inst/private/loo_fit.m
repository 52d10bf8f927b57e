function estimate = loo_fit(fit)
% The core's leave-one-out estimate for a linear model.
estimate = gkl_core('loo', fit);
end
