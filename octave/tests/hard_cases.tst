% Inputs that break comparable tools. The conjugate model is in fit.tst, and outputs in closed.tst.

%!function variance = of_difference(fit)
%!  [~, ~, se] = gkl_predict(fit, [1, -1, zeros(1, numel(fit.mean) - 2)], 'type', 'link');
%!  variance = se ^ 2;
%!endfunction

%!test # separation, and a constant response
%! for y = [0 0 1 1; 1 1 1 1]'
%!   lastwarn('');
%!   fit = gkl_glm([-2; -1; 1; 2], y, 'binomial');
%!   assert(all(isfinite([fit.mean; fit.sd])) && isempty(lastwarn()));
%!   fail('gkl_fit([1 -2; 1 -1; 1 1; 1 2], y, ''binomial'', ''prior'', prior_flat())', 'separation');
%! end

%!test # equal columns: few, wide and large
%! for shape = [30 2 1; 3 8 1; 1000 2 1e7]'
%!   x = reshape(sin((1:shape(1) * shape(2)) .^ 2), shape(1), []);
%!   x(:, 1:2) = shape(3) * x(:, [1 1]);
%!   fit = gkl_fit(x, cos(1:shape(1))' > 0, 'binomial', 'prior', prior_normal(0, 10));
%!   assert(fit.mean(1), fit.mean(2), 1e-4);
%!   assert(of_difference(fit), 200, -1e-6);
%! end

%!test # timestamps
%! x = [ones(1000, 1), 1.7e9 + 30 * (1 + sin(1:1000)')];
%! fit = gkl_fit(x, cos(1:1000)', 'gaussian', 'prior', prior_flat(), 'aux', 1);
%! [~, r] = qr(x - [0 1.7e9], 0);
%! assert(fit.sd, sqrt(sum(([1 -1.7e9; 0 1] / r) .^ 2, 2)), -1e-5);

%!error <`aux`> gkl_glm((1:6)', 2 * (1:6)', 'normal')

%!test # an offset in prediction
%! fit = gkl_glm([0; 1; 0; 1], [2; 5; 9; 20], 'poisson', 'offset', log([1; 2; 5; 9]));
%! means = gkl_predict(fit, [1; 1], 'offset', log([1; 10]));
%! assert(means(2) / means(1), 10, 1e-12);
%! fail('gkl_predict(fit, [1; 1])', 'offset');

%!test # frequencies are copies
%! weighted = gkl_glm([], [1; 4; 9], 'normal', 'frequency', [3 1 0]);
%! copied = gkl_glm([], [1; 1; 1; 4], 'normal');
%! for field = {'mean', 'sd', 'log_evidence', 'prior'}
%!   assert(weighted.(field{1}), copied.(field{1}), 1e-6);
%! end

%!test # constants in the evidence
%! evidence = @(y, method) gkl_fit(ones(rows(y), 1), y, 'binomial', 'link', 'probit', ...
%!                                 'prior', prior_normal(0, 1), 'method', method).log_evidence;
%! assert(evidence([2 6], 'ep'), log(1 / 7), 1e-7);
%! bound = evidence([1; 1; 0; 0; 0; 0], 'kl');
%! assert(bound < log(1 / 105) && bound > log(1 / 105) - 1e-3);
%! assert(evidence([2 6], 'kl') - bound, log(15), 1e-8);

%!test # threads and seeds
%! x = reshape(sin((1:36e4) .^ 2), [], 12);
%! run = @() {gkl_fit(x, cos(1:3e4)' > 0, 'binomial', 'prior', prior_normal(0, 1)).mean, ...
%!            kl_prior(x, 1)};
%! [before, seed] = deal(gkl_threads(1), {rand('state'), randn('state')});
%! alone = run();
%! gkl_threads(2);
%! shared = run();
%! gkl_threads(before);
%! assert(shared{1}, alone{1}, 1e-12);
%! assert(isequal({shared{2}, seed}, {alone{2}, {rand('state'), randn('state')}}));

%!test # a narrow peak
%! fit = gkl_fit(0, 0, 'poisson', 'prior', prior_normal(log(200), 0.01));
%! assert(gkl_predict(fit, 1), 200.01000025, -1e-10);

%!test # a process with repeated inputs, or almost no noise
%! fit = gkl_gp([0; 0; 1], [2; 2; 3], 'gaussian', 'kernel', kernel_se(1, 1), 'aux', 1e-9);
%! assert(fit.mean, [2; 2; 3], 1e-8);
%! x = linspace(0, 1, 20)';
%! fit = gkl_gp(x, x .^ 2, 'gaussian', 'kernel', kernel_se(5, 1), 'aux', 1e-6);
%! [~, ~, se] = gkl_predict(fit, linspace(0, 1, 191)');
%! assert(isreal(se) && all(se > 0));

%!test # an infinite bound, and far tails
%! [m, s] = posterior_moments(0, Inf, 0, 1, [0 60 -70], [Inf 70 -60]);
%! assert(s .^ 2, [0.3633802276324, 2.773158834148e-4, 2.773158834148e-4], -1e-12);
%! assert(m(2:3), [60.01665742024, -60.01665742024], -1e-12);
%! assert(all(structfun(@isfinite, kl_normal_grad(0, 1, 1, 2, 0, Inf))));

%!assert(kl_normal(0, [1 + 2^-30, 1, -1], 0, 1), [8.6736174e-19, 0, NaN], -1e-8)
%!assert(kl_normal(0.3, 0.7, 0.3, 0.7), 0)

%!test # a probit site far on the wrong side
%! [value, slope] = expected_loglik(1, -50, 0, 'binomial', 'link', 'probit');
%! assert([value, slope], [-1254.831361139, 50.01998403191], -1e-11);

%!error id=gausskl:domain mvnormal_entropy([1 2; 2 1])

%!test # each type is converted or refused
%! fit = @(x) gkl_fit(x, [0; 1; 1], 'binomial', 'prior', prior_normal(0, 1)).mean;
%! x = [1 0; 1 1; 0 1];
%! for convert = {@single, @uint8, @logical, @sparse}
%!   assert(fit(convert{1}(x)), fit(x), 1e-6);
%! end
%! for odd = {x + 1i, num2cell(x), []}
%!   fail('fit(odd{1})', '`X`');
%! end

%!shared x, logit
%! x = (-2:0.5:2)';
%! logit = @(eta, y) y .* eta - log1p(exp(eta));
%!error <no response scale> gkl_predict(gkl_glm(x, sin(5 * x) > 0, logit), x, 'type', 'response');
%!error <shape of eta> gkl_glm(x, sin(5 * x) > 0, @(eta, y) log(abs(1 / (1 + exp(eta))) + 1));
%!error <shape of eta>
%! gkl_predict(gkl_glm(x, sin(5 * x) > 0, logit, 'linkinv', @(eta) 1 / (1 + exp(-eta))), x);
%!error <own `trials`>
%! gkl_predict(gkl_glm(x, [(1:9)', 20 * ones(9, 1)], 'binomial'), 1, 'type', 'observation');
%!error <own `weights`>
%! gkl_predict(gkl_glm(x, sin(x), 'weights', 1:9), 1, 'interval', 'prediction');
%!error <overstate>
%! gkl_glm(sin((1:5)' * (1:20)), (1:5)', 'covariance', 'diagonal');

%!test # no successes in 20 trials is 20 trials
%! fit = gkl_glm(x, (1:9)' / 20, 'binomial', 'weights', 20);
%! draw = @(varargin) gkl_draws(fit, 3, 'newdata', 1, varargin{:});
%! rand('state', 1);
%! p = draw('type', 'response');
%! rand('state', 1);
%! assert(draw('type', 'log_lik', 'y', 0, 'trials', 20), 20 * log1p(-p), 1e-10);
%! fail('draw(''type'', ''log_lik'', ''y'', 0)', 'own `trials`');

%!test # the step of a random walk follows the units of the data
%! y = 1000 * cumsum(sin((1:100)' .^ 2)) + 500 * cos((1:100)' .^ 3);
%! sites = @(unit) {gkl_site(speye(100), y / unit, 'gaussian', 'aux', 400 / unit), ...
%!                  gkl_site(diff(speye(100)), 0, 'gaussian')};
%! step = @(unit) unit * gkl_latent(sites(unit), prior_normal(0, 1e5 / unit)).aux;
%! assert(step(1), step(1e4), -1e-4);
%! assert(step(1), 700, 150);
