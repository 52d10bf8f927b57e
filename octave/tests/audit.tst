%!shared X, y, fit
%! X = [1 -2; 1 -1; 1 1; 1 2];
%! y = [0; 0; 1; 1];
%! fit = gkl_fit(X, y, 'binomial', 'prior', prior_normal(0, 2.5), 'names', {'a_1', '100%s'});

%!test
%! audit = gkl_sensitivity(fit);
%! refit = @(step) gkl_fit(X, y, 'binomial', 'prior', prior_normal(0, 2.5 * exp([0 step])), ...
%!                        'method', 'kl');
%! change = @(a, b) [a.mean(2) - b.mean(2), a.sd(2) - b.sd(2), a.log_evidence - b.log_evidence];
%! assert([audit.d_mean(2) audit.d_sd(2) audit.d_evidence(2)], ...
%!        change(refit(0.01), refit(-0.01)) / 0.02, -1e-3);
%! assert(audit.kl, kl_posterior(0, 2.5, audit.lik_mean, audit.lik_sd), 1e-12);
%! assert(audit.verdict{2}, 'prior dominates');
%! assert(evalc('gkl_sensitivity(fit)'), evalc('gkl_summary(audit)'));
%! assert(~isempty(strfind(evalc('gkl_summary(audit)'), '100%s')));

%!test
%! pair = @(scale) gkl_sensitivity(gkl_fit([100 100; 1/3 -1/3], [0; 0], 'gaussian', 'aux', 1, ...
%!                                         'prior', prior_normal(0, scale), 'names', {'a', 'b'}));
%! audit = pair(1);
%! assert(audit.verdict, repmat({'priors dominate jointly'}, 2, 1));
%! assert(~isempty(strfind(evalc('gkl_summary(audit)'), 'moves a by 1, b by -1')));
%! assert(pair(10).verdict, repmat({'data dominate'}, 2, 1));

%!test
%! rand('state', 1);
%! check = gkl_check(fit, 'Draws', 40000);
%! assert(check.log_evidence, -1.5925, 0.02);
%! assert(check.sd(2), 1.5287, -0.03);
%! assert(size(check.draws), [40000 2]);
%! rand('state', 1);
%! assert(gkl_check(fit, 40000), check);
%! assert(~isempty(strfind(evalc('gkl_summary(check)'), 'Pareto k')));

%!test
%! one = gkl_glm(zeros(5, 0), [1 4 2 8 5]', 'gaussian');
%! assert(gkl_sensitivity(one).term, {'(Intercept)'});
%! assert(gkl_check(one).aux, one.aux, -0.05);

%!test
%! window = figure('visible', 'off');
%! closer = onCleanup(@() close(window));
%! drawn = gkl_plot(gkl_sensitivity(fit), 'which', 'a_1');
%! assert(drawn.term, {'a_1'});
%! drawn = gkl_plot(gkl_check(fit));
%! assert(trapz(drawn.x, drawn.density), [1 1], 0.01);

%!error <`draws`> gkl_check(fit, 'draws', 3)
%!error <`fit`> gkl_sensitivity(1)
%!error <`which`> gkl_plot(gkl_sensitivity(fit), 'which', 3)
