%!shared data, score, found
%! rand('state', 1);
%! data = struct('dose', [0; 2; 1; NaN], 'sex', {{'m'; 'f'; 'f'; 'f'}}, ...
%!               'old', [true; false; true; true]);
%! event = @(d) d.dose / 2 .* (0.2 + 0.6 * strcmp(d.sex, 'm')) .* (0.5 + 0.5 * d.old);
%! score = @(d) [1 - event(d), event(d)];
%! found = gkl_invert(score, 'data', data, 'prior', prior_flat());

%!test
%! assert([found.features; found.levels], {'dose'; 'sex'; 'old'; 'f'; 'm'; 'FALSE'; 'TRUE'});
%! assert([found.share(2); found.mean(1, 2)], [0.1875; 4 / 3], 2e-3);
%! assert(found.level_share(:, 2), [0.2; 0.8; 1 / 3; 2 / 3], 3e-3);
%! assert(~isempty(regexp(evalc('gkl_summary(found)'), 'sex:m +0.(8|799|801) +0.5', 'once')));

%!test
%! given = gkl_invert(7, 'predict', @(model, d) score(d), 'data', data, 'upper', 1, ...
%!                    'prior', prior_normal(0, 100), 'prior_levels', struct('old', [0 1]));
%! assert(given.mean(1, 2), 2 / 3, 2e-3);
%! assert(given.level_share(:, 2), [3 / 7; 4 / 7; 0; 1], 3e-3);

%!test
%! [x, labels] = gkl_draws(found, 4000);
%! assert({class(x.dose), class(x.sex), class(x.old)}, {'double', 'cell', 'logical'});
%! recovery = gkl_recovery(found, x, labels);
%! assert(recovery.feature(1:3), {'dose'; 'sex:f'; 'sex:m'});
%! assert(recovery.data_mean(8), mean(strcmp(x.sex(labels == 2), 'm')), 1e-12);
%! assert(max(recovery.kl) < 0.01);
%! warning('off', 'Octave:gnuplot-graphics', 'local');
%! page = figure('visible', 'off');
%! cleanup = onCleanup(@() close(page));
%! gkl_plot(found, 'which', 'sex');
%! assert(max(get(findobj(gca, 'type', 'patch')(1), 'ydata')), found.level_share(1:2, 2)');

%!test
%! bump = @(x, centre, sd) exp(-sum((x - centre) .^ 2, 2) / (2 * sd ^ 2)) / sd ^ 10;
%! peaks = @(x) bump(x, -1, 0.3) + bump(x, 1.5, 0.1);
%! box = 3 * ones(1, 10);
%! both = gkl_invert(peaks, -box, box, prior_flat(), 'data', 1.5 + 0.1 * randn(1, 10));
%! assert(both.mean, 0.25 * ones(10, 1), 0.01);
%! assert(both.integral, 2 * (2 * pi) ^ 5 / 6 ^ 10, -0.01);
%! assert(~isempty(strfind(evalc('gkl_invert(peaks, -box, box, prior_flat())'), 'may be hidden')));

%!test
%! rand('state', 2);
%! d = struct('x', 4 * rand(400, 1), 'k', mod((1:400)', 3), 'g', ceil((1:400)' / 100));
%! d.y = rand(400, 1) < 1 ./ (1 + exp(3 - d.x - d.k - (d.g == 1)));
%! fit = gkl_glm('y ~ x + factor(k) + (1 | g)', d, 'binomial');
%! implied = gkl_invert(fit, 0, 4, prior_flat(), 'data', d, 'tolerance', 0.01);
%! [x, k, g] = ndgrid(0.01:0.02:4, 0:2, 1:4);
%! p = gkl_predict(fit, struct('x', x(:), 'k', k(:), 'g', g(:)));
%! assert(implied.mean(1, 2), p' * x(:) / sum(p), 5e-3);
%! assert(implied.level_share(:, 2), [accumarray(k(:) + 1, p); accumarray(g(:), p)] / sum(p), 5e-3);
%! fail('gkl_invert(fit, [0 0 0], [1 1 1], prior_flat())', 'Give `data`');

%!test
%! warning('off', 'Octave:gnuplot-graphics', 'local');
%! page = figure('visible', 'off');
%! cleanup = onCleanup(@() close(page));
%! panels = [subplot(1, 3, 1), subplot(1, 3, 2), subplot(1, 3, 3)];
%! places = get(panels, 'position');
%! subplot(1, 3, 1);
%! plot_errors(1, 0.5, 0.3, 'prior_sd', 1);
%! notes = get(findobj(gca, 'type', 'text'), 'string');
%! assert(all(ismember({'FP', 'FN', 'Threshold', 'beta = 0.3'}, notes)));
%! subplot(1, 3, 2);
%! drawn = plot_errors(0, 0.5, 'against', 'shift', 'range', [0 2], 'show', 'value', ...
%!                     'published', true);
%! assert([drawn.y(end, 1), drawn.published(end, 1)], [0.66636, 0.83197], 1e-5);
%! subplot(1, 3, 3);
%! drawn = plot_kl('against', 'lik_mean', 'show', 'slope');
%! assert(drawn.y(:, 2), kl_posterior_grad(0, 1, drawn.x, 0.5, 'wrt', 'lik_mean'), 1e-8);
%! assert(get(panels, 'position'), places);

%!test
%! rand('state', 3);
%! x = 4 * rand(200, 1);
%! y = 1 + (x + randn(200, 1) > 1) + (x + randn(200, 1) > 3);
%! points = (0.005:0.01:4)';
%! for family = {'ordinal', 'multinomial'}
%!   fit = gkl_glm(x, y, family{1}, 'names', {'dose'}, 'method', 'kl');
%!   p = gkl_predict(fit, points);
%!   by_formula = gkl_glm('y ~ dose', struct('dose', x, 'y', y), family{1}, 'method', 'kl');
%!   for model = {fit, by_formula}
%!     implied = gkl_invert(model{1}, 0, 4, prior_flat());
%!     assert([implied.features; implied.classes], {'dose'; '1'; '2'; '3'});
%!     assert([implied.share'; implied.mean], [mean(p); points' * p ./ sum(p)], 3e-3);
%!   end
%! end

%!error <`lower` is required> gkl_invert(@(x) x, 'prior', prior_flat())
%!error <as long as the others>
%! gkl_invert(@(x) x, 'data', struct('a', 1:3, 'b', 1:2), 'prior', prior_flat())
%!error <has no range> gkl_invert(@(x) x, 'data', [1; 1], 'prior', prior_flat())
%!error <not among> gkl_recovery(found, setfield(data, 'sex', {'x'; 'f'; 'f'; 'f'}), [1 1 2 2])
