%!shared x, y, flat
%! x = (21:2:43)';
%! y = [1 2 0 3 8 8 14 17 19 15 17 21; 48 42 31 34 31 21 23 23 21 16 17 21]';
%! flat = {'prior', prior_flat(), 'prior_intercept', prior_flat(), 'method', 'laplace'};

%!test % Under a flat prior, the mode and curvature are those of maximum likelihood.
%! [b, dev, stats] = gkl_glmfit(x, y, 'binomial', flat{:});
%! X = [ones(12, 1), x];
%! p = gkl_glmval(b, x, 'logit');
%! assert(p, 1 ./ (1 + exp(-X * b)), 1e-14);
%! assert(X' * (y(:, 1) - y(:, 2) .* p), [0; 0], 1e-4);
%! assert(stats.covb, inv(X' * (y(:, 2) .* p .* (1 - p) .* X)), -1e-5);
%! counts = [y(:, 1), y(:, 2) - y(:, 1)];
%! assert(dev, 2 * sum(sum(counts .* log(max(counts, eps) ./ (y(:, 2) .* [p, 1 - p])))), -0.05);
%! assert([stats.dfe, stats.s, stats.estdisp], [10 1 0]);
%! assert(stats.p, erfc(abs(stats.t) / sqrt(2)), 1e-12);
%! [count, below, above] = gkl_glmval(b, 30, 'logit', stats, 'size', 25, 'confidence', 0.9);
%! reach = sqrt(2) * erfinv(0.9) * sqrt([1 30] * stats.covb * [1; 30]);
%! assert(count + [-below, 0, above], 25 ./ (1 + exp(-[1 30] * b - [-1 0 1] * reach)), 1e-9);

%!test % An estimated dispersion scales the covariance, and gives Student's intervals.
%! [b, ~, plain] = gkl_glmfit(x, y(:, 2), 'poisson', flat{:});
%! [same, ~, stats] = gkl_glmfit(x, y(:, 2), 'poisson', 'EstDisp', 'on', flat{:});
%! assert(same, b);
%! assert(stats.covb, plain.covb * sumsq(stats.residp) / 10, -1e-12);
%! se = sqrt([1 30] * stats.covb * [1; 30]);
%! [rate, ~, above] = gkl_glmval(b, 30, 'log', stats);
%! assert(log1p(above / rate) / se, 2.228139, 1e-6); % qt(0.975, 10)
%! [~, ~, above] = gkl_glmval(b, 30, 'log', stats, 'simultaneous', true);
%! assert(log1p(above / rate) / se, sqrt(2 * 4.102821), 1e-6); % qf(0.95, 2, 10)

%!test % A normal model, with a missing row, an offset and no constant.
%! r = y(:, 1);
%! r(3) = NaN;
%! [b, dev, stats] = gkl_glmfit(x, r, 'normal', 'constant', 'off', 'offset', -x, 'prior', prior_flat());
%! kept = ~isnan(r);
%! assert(b, x(kept) \ (r(kept) + x(kept)), 1e-9);
%! assert(stats.resid, r - gkl_glmval(b, x, 'identity', 'constant', 'off', 'offset', -x), 1e-9);
%! assert([dev, stats.s], [sumsq(stats.resid(kept)), sqrt(dev / 10)], 1e-9);

%!test % Each inverse link is the core's.
%! for link = {'logit', 'probit', 'comploglog'}
%!   [b, ~, stats] = gkl_glmfit(x, y, 'binomial', 'link', link{1});
%!   [p, below, above] = gkl_glmval(b, x', link{1}, stats);
%!   [~, bounds] = gkl_predict(stats.fit);
%!   assert([p - below, p + above], bounds, 1e-8);
%! end

%!error <^gkl_glmfit: `estdisp` must be> gkl_glmfit(x, y, 'binomial', 'estdisp', 'maybe')
%!error <^gkl_glmfit: `y` must hold counts> gkl_glmfit(x, x / 2, 'poisson')
%!error <needs the `stats`> [~, below] = gkl_glmval([0; 1], x, 'log');
%!error <binomial link> gkl_glmval([0; 1], x, 'log', 'size', 3)
%!error <2 column> gkl_glmval([0; 1; 2], x, 'log')
%!error <the fit's was 'logit'>
%! [b, ~, stats] = gkl_glmfit(x, y, 'binomial');
%! [~, below] = gkl_glmval(b, x, 'probit', stats);
