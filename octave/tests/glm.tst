%!shared x, y, fit
%! x = [(1:12)', sin(1:12)'];
%! y = [0 1 0 2 1 3 2 5 4 8 7 12]';
%! fit = gkl_glm(x, y, 'poisson', 'names', {'week', 'a_%s'});

%!test % The intercept comes first, for the columns as given.
%! t = (101:106)';
%! r = [3 5 4 8 9 9]';
%! flat = gkl_glm(t, r, 'normal', 'aux', 2, 'prior', prior_flat(), 'prior_intercept', prior_flat());
%! design = [ones(6, 1), t];
%! assert(flat.mean, design \ r, -1e-9);
%! assert(gkl_vcov(flat), 4 * inv(design' * design), -1e-8);
%! assert(gkl_interval(flat, 0.9), flat.mean + flat.sd * [-1 1] * sqrt(2) * erfinv(0.9), -1e-9);

%!test % Spellings and shapes that glmfit takes.
%! hit = y > 2;
%! plain = gkl_glm(x(:, 1), double(hit), 'binomial', 'link', 'cloglog');
%! assert(gkl_glm(x(:, 1)', hit', 'Binomial', 'Link', 'comploglog').mean, plain.mean);
%! assert(gkl_glm(uint8(x(:, 1)), [hit, ones(12, 1)], 'binomial', 'link', 'cloglog').mean, plain.mean);
%! assert(gkl_glm(sparse(x), y, 'poisson', 'constant', 'on').mean, fit.mean, 1e-6);
%! assert(size(gkl_glm(x, y, 'poisson', 'Constant', 'off').mean), [2 1]);
%! assert(gkl_glm(x, y).mean, gkl_glm(x, y, 'normal').mean);
%! assert(gkl_glm(x, y, 'aux', 1).mean, gkl_glm(x, y, 'gaussian', 'aux', 1).mean);
%! assert(size(gkl_glm([], y, 'poisson').mean), [1 1]);

%!test % Rows with NaN are dropped and counted.
%! gappy = gkl_glm([x; NaN 1; 1 1; 1 1; 1 1], [y; 1; NaN; 1; 1], 'poisson', ...
%!                 'weights', [ones(1, 14), NaN, 1], 'offset', [zeros(15, 1); NaN]);
%! assert(gappy.mean, fit.mean, 1e-9);
%! assert(gappy.dropped, (13:16)');
%! assert(~isempty(strfind(evalc('gkl_summary(gappy)'), '4 rows with missing values')));
%! assert(isnan(gkl_predict(fit, [1 1; NaN 1])), [false; true]);

%!test % Frequencies are copies.
%! weighted = gkl_glm([], [1 4 9]', 'normal', 'frequency', [3 1 0]);
%! copied = gkl_glm([], [1 1 1 4]');
%! assert([weighted.mean, weighted.sd, weighted.log_evidence], ...
%!        [copied.mean, copied.sd, copied.log_evidence], 1e-6);

%!test % An offset reaches new rows.
%! rates = gkl_glm(x(:, 2), y, 'poisson', 'offset', log(x(:, 1)));
%! means = gkl_predict(rates, [0 0], 'offset', log([1 10]));
%! assert(means(2) / means(1), 10, 1e-12);
%! fail('gkl_predict(rates, 0)', 'offset');

%!test
%! plain = gkl_glm(x, y, 'poisson', 'method', 'kl');
%! [link, bounds, se] = gkl_predict(plain, x, 'type', 'link', 'level', 0.5);
%! design = [ones(12, 1), x];
%! assert(link, design * plain.mean, 1e-12);
%! assert(se .^ 2, sum(design * gkl_vcov(plain) .* design, 2), 1e-12);
%! assert(bounds, link + se * [-1 1] * sqrt(2) * erfinv(0.5), 1e-12);
%! assert(gkl_predict(plain), exp(link + se .^ 2 / 2), 1e-12);
%! assert(gkl_residuals(plain, 'response'), y - gkl_predict(plain, []), 1e-12);

%!test % Draws follow the state of rand.
%! rand('state', 1);
%! w = gkl_draws(fit, 20000);
%! assert(abs(mean(w)' - fit.mean) < 0.03 * fit.sd);
%! rand('state', 1);
%! assert(gkl_draws(fit, 20000, 'type', 'link'), w * [ones(12, 1), x]', 1e-12);
%! [~, sd] = gkl_draws(gkl_glm(x, y), 5);
%! assert(numel(unique(sd)), 5);

%!test
%! named = gkl_glm(x, y, 'poisson', 'names', {'week', 'b'}, 'prior', {'b', prior_laplace(0, 2)});
%! week = sprintf('normal(0, %.4g)', 2.5 / std(x(:, 1), 1));
%! assert(gkl_summary(named).prior, {gkl_summary(fit).prior{1}; week; 'laplace(0, 2)'});
%! assert(~isempty(strfind(evalc('gkl_summary(fit)'), 'a_%s')));

%!test
%! small = gkl_glm(x(:, 1), y, 'poisson');
%! table = gkl_compare(small, fit);
%! assert(table.names, {'small'; 'fit'});
%! assert(table.elpd, [gkl_loo(small).elpd; gkl_loo(fit).elpd]);
%! assert(table.probability(1) / table.probability(2), exp(small.log_evidence - fit.log_evidence), 1e-9);
%! assert(gkl_compare({small, fit}, 'names', {'a', 'b'}).names, {'a'; 'b'});
%! assert(~isempty(strfind(evalc('gkl_compare(small, gkl_glm(x, y, ''negbin''))'), 'fit2')));
%! assert(~isempty(strfind(evalc('gkl_loo(fit)'), 'elpd')));

%!test % A saved fit predicts the same in a new process.
%! file = [tempname() '.mat'];
%! save('-v7', file, 'fit');
%! code = sprintf('load(''%s''); p = gkl_predict(fit, [3 1]); save(''-v7'', ''%s'', ''p'')', file, file);
%! system(sprintf('octave-cli -qH --path "%s" --eval "%s"', fileparts(which('gkl_glm')), code));
%! assert(load(file).p, gkl_predict(fit, [3 1]));
%! delete(file);

%!test
%! window = figure('visible', 'off');
%! closer = onCleanup(@() close(window));
%! assert(gkl_plot(fit).outer, gkl_interval(fit)(2:3, :), 1e-12);
%! band = gkl_plot(fit, 'prediction', 'which', 'a_%s');
%! assert(band.fit, gkl_predict(fit, [6.5 + 0 * band.grid, band.grid]), 1e-12);
%! assert(get(get(gca, 'XLabel'), 'Interpreter'), 'none');
%! curves = gkl_plot(fit, 'prior', 'which', 2);
%! assert(trapz(curves.x, curves.posterior), 1, 1e-3);

%!error <must have> gkl_glm(x, y(1:5), 'poisson')
%!error <Every row> gkl_glm(x, NaN(12, 1))
%!error <constant> gkl_glm(x, y, 'poisson', 'constant', 'maybe')
%!error <no value> gkl_glm(x, y, 'poisson', 'offset')
%!error id=gausskl:type gkl_glm({1, 2}, [1 2])
%!error <2 columns> gkl_predict(fit, [1 2 3])
%!error id=gausskl:type gkl_summary(3)
%!error id=gausskl:unsupported gkl_draws(gkl_loo(fit))
%!error <different rows> gkl_compare(fit, gkl_glm(x(2:end, :), y(2:end), 'poisson'))
%!error <not a fit> gkl_compare(fit, 3)
%!error <damaged> gkl_vcov(rmfield(fit, 'posterior'))
