%!shared fit, w, mass
%! fit = gkl_fit(ones(25, 1), zeros(25, 1), 'binomial', 'prior', prior_normal(0, 5));
%! w = linspace(-40, 5, 100001)';
%! mass = exp(-w .^ 2 / 50 - 25 * log1p(exp(w)));
%! mass = mass / sum(mass);

%!test
%! % With no events the posterior is skewed, and quadrature gives it exactly.
%! sd = sqrt(mass' * w .^ 2 - (mass' * w) ^ 2);
%! assert([fit.mean, fit.sd], [mass' * w, sd], 0.01 * sd);
%! assert(gkl_interval(fit), w(lookup(cumsum(mass), [0.025 0.975]))', 0.04 * sd);
%! assert(gkl_predict(fit, 1), mass' * (1 ./ (1 + exp(-w))), -0.01);
%! assert(~isempty(strfind(evalc('gkl_summary(fit)'), 'corrected by importance sampling')));

%!test
%! file = tempname();
%! save('-binary', file, 'fit');
%! loaded = load(file);
%! delete(file);
%! assert(gkl_interval(loaded.fit), gkl_interval(fit));
