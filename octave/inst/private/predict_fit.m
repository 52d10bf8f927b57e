function result = predict_fit(fit, newdata, options, wants_se)
% The core's prediction for a linear model.
has_noise = is_word(options, 'interval', 'prediction') || is_word(options, 'type', 'observation');
needs = {'mean', 'noise'};
[fit, options] = new_rows(fit, newdata, options, needs{1 + has_noise});
pairs = as_pairs(options);
result = call_on_rows('predict', [{fit}, pairs, {'se', wants_se}], [], ...
                      {'zi', 'ziformula', 'disp', 'dispformula'});
end
