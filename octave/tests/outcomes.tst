%!shared d
%! d.x = sin(1:24)';
%! d.grade = repmat({'low'; 'top'; 'mid'; 'low'}, 6, 1);
%! d.count = [0 0 3 0 5 2 0 0 4 1 0 6 0 2 3 0 0 7 1 0 4 0 2 5]';
%! d.time = 1 + (1:24)' .^ 2 / 50;
%! d.event = mod(1:24, 4)' > 0;

%!test % Categories, from a formula or beside a matrix.
%! order = {'low', 'mid', 'high', 'top'};
%! fit = gkl_glm('grade ~ x', d, 'ordinal', 'levels', struct('grade', {order}));
%! assert(fit.names, {'low|mid'; 'mid|high'; 'high|top'; 'x'});
%! assert(gkl_glm(d.x, d.grade, 'ordinal', 'levels', order).mean, fit.mean);
%! [p, bounds, se, columns] = gkl_predict(fit, struct('x', [0; 1; 2]));
%! assert(columns, order');
%! assert(sum(p, 2), ones(3, 1), 1e-9);
%! assert(squeeze(bounds(:, 1, :)) < p & p < squeeze(bounds(:, 2, :)));
%! rand('state', 1);
%! draws = gkl_draws(fit, 4000, 'newdata', struct('x', [0; 1; 2]));
%! assert(abs(squeeze(mean(draws)) - p) < 0.08 * se);
%! rand('state', 1);
%! scores = gkl_draws(fit, 4000, 'type', 'log_lik', 'newdata', struct('x', 1, 'grade', 'top'));
%! assert(exp(scores), draws(:, 2, 4), 1e-9);

%!test % Numbers are categories in their own order.
%! fit = gkl_glm([], [-2 -1 0 10 2 10 -1]', 'multinomial');
%! [~, ~, ~, columns] = gkl_predict(fit);
%! assert(columns, {'-2'; '-1'; '0'; '2'; '10'});

%!test % The zeros and the spread, from a formula or beside a matrix.
%! fit = gkl_glm('count ~ x', d, 'poisson', 'ziformula', '~ time');
%! same = gkl_glm(d.x, d.count, 'poisson', 'ziformula', d.time);
%! assert(fit.names, {'(Intercept)'; 'x'; 'zi:(Intercept)'; 'zi:time'});
%! assert(same.mean, fit.mean);
%! assert(gkl_predict(same, d.x, 'ziformula', d.time, 'type', 'zero'), gkl_predict(fit, d, 'type', 'zero'));
%! assert(gkl_predict(fit, d), gkl_predict(fit), 1e-12);
%! spread = gkl_glm(d.x, d.time, 'dispformula', '~ 1');
%! assert(gkl_predict(spread, 0), gkl_predict(gkl_glm('time ~ x', d, 'dispformula', '~ 1'), struct('x', 0)));

%!test % Censoring, from a formula or beside a matrix.
%! d.time(3) = NaN;
%! fit = gkl_glm('Surv(time, event) ~ x', d, 'weibull');
%! same = gkl_glm(d.x, struct('time', d.time, 'event', d.event), 'weibull');
%! assert({same.mean, same.dropped}, {fit.mean, 3});
%! middle = gkl_survival(fit, struct('x', 0), 'p', 0.5);
%! assert(gkl_survival(same, 0, 'times', middle), 0.5, 0.02);

%!test % The plot of several linear predictors draws their predictions.
%! window = figure('visible', 'off');
%! closer = onCleanup(@() close(window));
%! for fit = {gkl_glm('grade ~ x', d, 'multinomial'), gkl_glm('count ~ x', d, 'poisson', 'ziformula', '~ x')}
%!   drawn = gkl_plot(fit{1}, 'prediction');
%!   assert(drawn.fit, gkl_predict(fit{1}, struct('x', drawn.grid))(:), 1e-12);
%! end
%! assert(drawn.y, d.count);

%!error <needs its order in `levels`> gkl_glm('grade ~ x', d, 'ordinal')
%!error <only the binomial, ordinal and multinomial> gkl_glm('grade ~ x', d, 'poisson')
%!error <event must be 0 or 1> gkl_glm('Surv(time, count) ~ x', d, 'weibull')
%!error <`ziformula` cannot have group terms> gkl_glm('count ~ x', d, 'poisson', 'ziformula', '~ (1 | grade)')
%!error <`ziformula`> gkl_predict(gkl_glm(d.x, d.count, 'poisson', 'ziformula', d.time), 0)
