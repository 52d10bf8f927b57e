%!shared x, y, fit, gain
%! x = linspace(0, 5, 25)';
%! y = sin(x) + 0.2 * cos(41 * x);
%! fit = gkl_gp(x, y, 'gaussian', 'kernel', kernel_se(0.8, 1), 'mean', 0, 'aux', 0.3);
%! gain = inv(exp(-(x - x') .^ 2 / 1.28) + 0.09 * eye(25));

%!test
%! t = linspace(-3, 3, 20)';
%! reference = {'laplace', -12.725805; 'kl', -12.601132; 'EP', -12.593579};
%! for k = 1:3
%!   classes = gkl_gp(t, sin(2 * t) + 0.3 > 0, 'binomial', 'Kernel', kernel_se('sd', 2, 'lengthscale', 1), ...
%!                    'mean', 0, 'method', reference{k, 1});
%!   assert(classes.log_evidence, reference{k, 2}, 2e-6);
%! end

%!test
%! cross = exp(-([1.1; 6] - x') .^ 2 / 1.28);
%! [value, bounds, se] = gkl_predict(fit, [1.1 6]);
%! assert(value, cross * gain * y, 1e-12);
%! assert(se, sqrt(1 - diag(cross * gain * cross')), 1e-12);
%! assert(bounds(:, 2), value + 1.959963984540054 * se, 1e-9);
%! assert(isnan(gkl_predict(fit, NaN)));

%!test
%! estimate = gkl_loo(fit);
%! assert(estimate.mean, y - gain * y ./ diag(gain), 1e-10);

%!test
%! rand('state', 1);
%! draws = gkl_draws(fit, 20000);
%! assert(size(draws), [20000 25]);
%! assert(mean(draws)', fit.mean, 0.01);
%! assert(std(draws)', fit.sd, -0.03);

%!test
%! learned = gkl_gp(x', y', 'method', 'kl');
%! assert(learned.converged && learned.log_evidence > fit.log_evidence);
%! again = gkl_gp(x, y, 'kernel', learned.kernel, 'mean', learned.prior_mean, 'aux', learned.aux);
%! assert(again.log_evidence, learned.log_evidence, 1e-9);
%! assert(~isempty(strfind(evalc('gkl_summary(learned)'), 'noise sd')));

%!test
%! mixed = gkl_gp(x(1:3:end), y(1:3:end));
%! assert(mixed.converged && strcmp(mixed.method, 'auto'));
%! [value, ~, se] = gkl_predict(mixed, x(1:3:end));
%! assert([value, se], [mixed.mean, mixed.sd], 1e-6);
%! point = gkl_gp(x(1:3:end), y(1:3:end), 'kernel', mixed.kernel, 'mean', mixed.prior_mean, 'aux', mixed.aux);
%! assert(all(point.sd < mixed.sd));
%! assert(~isempty(strfind(evalc('gkl_summary(mixed)'), 'integrated out')));
%! unknowns = gkl_hyper(mixed);
%! assert(unknowns.parameter, {'sd'; 'lengthscale'; 'mean'; 'sd'});
%! assert(unknowns.lower(4) < mixed.aux && mixed.aux < unknowns.upper(4));

%!test
%! both = gkl_gp(x, y, 'kernel', kernel_sum(kernel_linear(), kernel_product(kernel_se(), kernel_periodic(6))));
%! file = tempname();
%! save('-binary', file, 'both');
%! loaded = load(file);
%! delete(file);
%! assert(gkl_predict(loaded.both, x), both.mean, 1e-6);

%!test
%! h = cos((1:10)' * (1:200));
%! expected = h' * ((h * h' + eye(10)) \ y(1:10));
%! for design = {h, sparse(h)}
%!   wide = gkl_fit(design{1}, y(1:10), 'gaussian', 'prior', prior_normal(0, 1), 'aux', 1);
%!   assert(wide.mean, expected, 1e-12);
%!   assert(gkl_predict(wide, h), h * expected, 1e-10);
%! end

%!error id=gausskl:domain kernel_matern(2)
%!error id=gausskl:type kernel_sum(kernel_se(), 1)
%!error id=gausskl:argument gkl_gp(x, y, 'gaussian', 'kernal', kernel_se())
%!error id=gausskl:size gkl_gp((1:20001)', (1:20001)')
%!error <damaged> gkl_predict(rmfield(fit, 'posterior'), 1)
