function result = predict_gp(fit, newdata, options, wants_se)
% The predictions of a Gaussian process.
pairs = as_pairs(options);
result = gkl_core('gp_predict', fit, 'newdata', newdata, pairs{:}, 'se', wants_se);
end
