%!shared thirds, inversion
%! rand('state', 1);
%! thirds = @(x) [x(:, 1) < -2, abs(x(:, 1)) <= 2, x(:, 1) > 2];
%! inversion = gkl_invert(thirds, [-3 0], [3 1], 'Classes', {'low', 'mid', 'high'}, ...
%!                        'PRIOR', prior_flat(), 'features', {'a_1', '50% "b"'});

%!test
%! assert(inversion.share, [1; 4; 1] / 6, 1e-3);
%! assert(inversion.mean, [-2.5 0 2.5; 0.5 0.5 0.5], 5e-3);
%! assert(inversion.cov(:, :, 2), diag([16 1]) / 12, 5e-3);
%! assert(inversion.reason(1, :), {'monotone, falling', '', 'monotone, rising'});
%! assert(isnan(inversion.lik_mean), logical([1 0 1; 1 1 1]));

%!test
%! rand('state', 2);
%! for features = [1 5 20]
%!   centre = 4 * rand(1, features) - 2;
%!   width = 0.2 + rand(1, features) / 2;
%!   bumps = @(x) -sum(((x - centre) ./ width) .^ 2, 2) / 2;
%!   box = 3 * ones(1, features);
%!   for sd = [1 Inf]
%!     found = gkl_invert(bumps, -box, box, prior_normal(0, sd), 'log', true);
%!     [m, s] = posterior_moments(0, sd, centre', width', -3, 3);
%!     assert([found.mean, found.sd] ./ s, [m, s] ./ s, 0.02);
%!     assert([found.lik_mean, found.lik_sd] ./ width', [centre', width'] ./ width', 0.02);
%!     assert(found.rows <= 1e6);
%!   end
%! end

%!test
%! [x, labels] = gkl_draws(inversion, 3000);
%! assert(labels, thirds(x) * [1; 2; 3]);
%! recovery = gkl_recovery(inversion, x, labels);
%! assert(recovery.class, {'low'; 'low'; 'mid'; 'mid'; 'high'; 'high'});
%! assert(max(recovery.kl) < 0.02);
%! assert(gkl_recovery(inversion, x, inversion.classes(labels)), recovery);
%! assert(~isempty(strfind(evalc('gkl_summary(recovery)'), '50% "b"')));
%! assert(~isempty(strfind(evalc('gkl_summary(inversion)'), 'Class mid: share 0.66')));

%!test
%! fit = gkl_glm((1:8)', [0 0 1 0 1 0 1 1]', 'binomial', 'names', {'dose'}, 'method', 'kl');
%! found = gkl_invert(fit, 0, 9, prior_flat());
%! x = (0.005:0.01:9)';
%! p = gkl_predict(fit, x);
%! assert([found.features; found.classes], {'dose'; '0'; '1'});
%! assert([found.share(2), found.mean(2)], [mean(p), x' * p / sum(p)], 2e-3);

%!test
%! in_single = gkl_invert(@(x) single(exp(-x .^ 2 / 2)), -9, 9, prior_flat());
%! assert([in_single.mean, in_single.sd], [0 1], 2e-3);

%!test
%! warning('off', 'Octave:gnuplot-graphics', 'local');
%! page = figure('visible', 'off');
%! cleanup = onCleanup(@() close(page));
%! drawn = gkl_plot(inversion, 'which', 'a_1');
%! assert(drawn.density, inversion.density(:, 1, :));
%! assert(get(get(gca, 'xlabel'), {'string', 'interpreter'}), {'a_1', 'none'});
%! [x, labels] = gkl_draws(inversion, 300);
%! clf
%! gkl_plot(gkl_recovery(inversion, x, labels));
%! assert(get(findobj(gca, 'string', 'mid: a_1 '), 'interpreter'), 'none');
%! clf
%! drawn = plot_posterior(0, 2, 1, 0.5, 'Title', 'x^2');
%! assert(drawn.y(:, 3), posterior_pdf(drawn.x, 0, 2, 1, 0.5), 1e-14);
%! assert(get(get(gca, 'title'), {'string', 'interpreter'}), {'x^2', 'none'});
%! drawn = plot_kl(0, 1, 1, 0.5, 'against', 'shift');
%! assert(drawn.y(:, 1), kl_posterior(0, 1, 1, 0.5, drawn.x), 1e-14);
%! clf
%! drawn = plot_errors(0, 0.5, 0.3);
%! [fp, fn, tp, tn] = error_rates(0, 0.5, 0.3);
%! assert(trapz(drawn.x, drawn.areas), [fp, fn, tp, tn], 1e-3);

%!error <`prior` is required> gkl_invert(@(x) x, 0, 1)
%!error <`prior` is required> gkl_invert(@(x) x, 0, 1, 'log', true)
%!error id=gausskl:callback gkl_invert(@(x) x, -1, 2, prior_flat())
%!error <undefined> gkl_invert(@(x) no_such_function(x), 0, 1, prior_flat())
%!error <`classes` must have length 1> gkl_invert(@(x) x, 0, 1, prior_flat(), 'classes', {'a', 'b'})
%!error <`inversion` is damaged> gkl_recovery(struct('kind', 'inversion'), 1, 1)
%!error id=gausskl:domain gkl_plot(inversion, 'which', 3)
%!error <`lik_sd`> plot_errors(0, -1)
