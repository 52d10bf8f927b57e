function curves = survival_fit(fit, options)
% The core's survival curves for a linear model.
[newdata, options] = take_option(options, 'newdata', []);
[fit, options] = new_rows(fit, newdata, options, 'noise');
options = as_pairs(options);
curves = gkl_core('survival', fit, options{:});
end
