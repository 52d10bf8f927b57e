function estimate = loo_gp(fit)
% The leave-one-out estimate of a Gaussian process.
estimate = gkl_core('gp_loo', fit);
end
