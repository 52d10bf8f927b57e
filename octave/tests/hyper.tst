%!shared x, y
%! x = [ones(8, 1), (1:8)'];
%! y = [3 5 4 8 9 9 13 12]';

%!test
%! % Under flat priors, the precision is a chi-square on n - p - 1 degrees of freedom.
%! fit = gkl_fit(x, y, 'gaussian', 'prior', prior_flat(), 'prior_spread', prior_flat());
%! table = gkl_hyper(fit, 0.9);
%! exact = norm(y - x * (x \ y)) ./ sqrt(2 * gammaincinv([0.95 0.5 0.05], 2.5));
%! assert([table.lower, table.median, table.upper], exact, -0.003);
%! assert(table.parameter, {'sd'});
%! assert(isempty(table.group{1}) && isnan(fit.log_evidence));

%!test
%! table = gkl_hyper(gkl_glm(x(:, 2), y, 'poisson'));
%! assert(structfun(@numel, table), zeros(8, 1));

%!test
%! fit = gkl_fit(1, 4, 'gaussian', 'prior', prior_cauchy(0, 0.01), 'aux', 1, 'method', 'kl');
%! assert(sort(fit.posterior.mode(:)), [1; 2]);
