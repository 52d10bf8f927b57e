%!shared X, y, names, fit, prior
%! [X, y, names] = gkl_pima();
%! fit = gkl_glm(X, y, 'binomial', 'names', names);
%! prior = prior_normal(0, 2);

%!test % A result prints in a screen, and is still a plain struct.
%! check = gkl_check(fit, 200);
%! for shown = {evalc('fit'), evalc('check'), disp(gkl_loo(fit))}
%!   assert(sum(shown{1} == newline()) <= 40);
%! end
%! assert(~isempty(strfind(evalc('fit'), evalc('gkl_summary(fit)'))));
%! assert(class(fit), 'struct');
%! assert(fit.data.x, X);

%!test % Other structs print as they always did.
%! for other = {struct('a', struct('b', 1:3)), struct('kind', 'fit'), struct('kind', {'fit', 2}), struct()}
%!   assert(disp(other{1}), builtin('disp', other{1}));
%!   assert(evalc('disp(other{1})'), builtin('disp', other{1}));
%! end

%!test % Every fitting function drops the same rows.
%! [x, r, w] = deal(X(1:30, 2) / 100, y(1:30), ones(1, 30));
%! [x(2), r(7), w(30)] = deal(NaN);
%! kept = setdiff(1:30, [2 7 30]);
%! fitters = {@(x, r, w) gkl_glm(x, r, 'binomial', 'weights', w), ...
%!            @(x, r, w) gkl_glm('r ~ x', struct('x', x, 'r', r), 'binomial', 'weights', w), ...
%!            @(x, r, w) gkl_fit(x, r, 'binomial', 'prior', prior, 'weights', w), ...
%!            @(x, r, w) gkl_gp(x, r, 'binomial', 'kernel', kernel_se(1, 1), 'weights', w), ...
%!            @(x, r, w) gkl_fit_shards({1, 2, 3:numel(x)}, @(k) struct('x', x(k), 'y', r(k), 'weights', w(k)), ...
%!                                      'binomial', prior)};
%! for fitter = fitters
%!   gappy = fitter{1}(x, r, w);
%!   assert(gappy.dropped, [2; 7; 30]);
%!   assert(gappy.mean, fitter{1}(x(kept), r(kept), w(kept)).mean, 1e-9);
%! end
%! site = gkl_site(x, r, 'binomial', 'weights', w);
%! assert(site.dropped, [2; 7; 30]);
%! assert(gkl_latent({site}, prior).mean, fitters{3}(x, r, w).mean, 1e-9);

%!test % The traceback starts in the user's code.
%! try
%!   gkl_glm(X, -y, 'binomial');
%! catch failure
%! end
%! assert(failure.identifier, 'gausskl:domain');
%! assert(~any(strncmp({failure.stack.name}, 'gkl_', 4)));

%!error <^gkl_glm: `X` must be finite.*row 3> gkl_glm([1; NaN; Inf], [1; 2; 3])
%!error <^gkl_glm: `intercept` is not an option.* constant,> gkl_glm(X, y, 'binomial', 'intercept', 'none')
%!error <^gkl_glm: Argument 4 must be the name> gkl_glm(X, y, 'binomial', 3, 4)
%!error <^gkl_predict: The option `level` has no value> gkl_predict(fit, X, 'level')
%!error <^gkl_interval: `levle` is not an option> gkl_interval(fit, 'levle', 0.9)
%!error <^gkl_plot: `bins` is not an option> gkl_plot(fit, 'prior', 'bins', 3)
%!error <^gkl_hyper: `a` is not an option. See `help gkl_hyper`> gkl_hyper(fit, 0.9, 'a', 1)
%!error <^prior_cauchy: `scale`> prior_cauchy(0, -1)
%!error <^kl_normal: > kl_normal('a', 1, 0, 1)
%!error <^gkl_fit_shards: In shard 1: A binomial> gkl_fit_shards(1, @(k) struct('x', 1, 'y', 2), 'binomial', prior)
%!error <^prior_normal: `sd`> gkl_fit(1, 1, @(eta, y) prior_normal(0, -1), 'prior', prior)
