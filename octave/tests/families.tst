% expected_loglik, and through it the reading of families and responses.

%!function check(density, y, varargin)
%!  for s = [0.1, 2]
%!    part = @(w) quadgk(@(z) w(z) .* density(0.4 + s * z) .* exp(-z .^ 2 / 2) / sqrt(2 * pi), ...
%!                       -12, 12, 'Waypoints', 0.6 / s, 'RelTol', 1e-11, 'AbsTol', 1e-12);
%!    wanted = [part(@(z) 1), part(@(z) z) / s, part(@(z) z .^ 2 - 1) / s];
%!    [value, d_mean, d_sd] = expected_loglik(y, 0.4, s, varargin{:});
%!    assert([value, d_mean, d_sd], wanted, 1e-8);
%!  end
%!endfunction

%!test check(@(x) -(1 - x) .^ 2 / 8 - log(8 * pi) / 2, 1, 'Normal', 'aux', 2)
%!test check(@(x) log(10) + 2 * x - 5 * log1p(exp(x)), [2 5], 'binomial')
%!test check(@(x) log(erfc(-x / sqrt(2)) / 2), true, 'binomial', 'Link', 'probit')
%!test check(@(x) log(-expm1(-exp(x))), 1, 'binomial', 'link', 'comploglog')
%!test check(@(x) 3 * x - exp(x) - log(6), int32(3), 'poisson')
%!test check(@(x) log(16) + 3 * x - 5 * log(2 + exp(x)), 3, 'negbin', 'aux', 2)
%!test check(@(x) log(12) - 2 * x - 6 * exp(-x), 3, 'gamma', 'link', 'log', 'aux', 2)
%!test check(@(x) -log(pi * (1 + (1 - x) .^ 2)), 1, 'student', 'df', 1, 'aux', 1)
%!test check(@(x) -abs(1 - x) / 2 - log(4), 1, 'laplace', 'aux', 2)
%!test
%! a = @(x) 5 ./ (1 + exp(-x));
%! check(@(x) log(24 / 0.21) + a(x) * log(0.3) + a(-x) * log(0.7) ...
%!            - gammaln(a(x)) - gammaln(a(-x)), 0.3, 'beta', 'aux', 5)
%!test check(@(x) -abs(1 - x) .^ 1.5, 1, @(eta, y) -abs(y - eta) .^ 1.5)

%!assert(size(expected_loglik([0 1 1], 0, [1; 2; 3], 'binomial')), [3 1])
%!error <Ask for the log link> expected_loglik(1, 0, 1, 'gamma', 'aux', 1)
%!error <Ask for the log link> expected_loglik(1, 0, 1, 'gamma', 'link', 'reciprocal')
%!error id=gausskl:unsupported expected_loglik(1, 0, 1, 'inverse gaussian')
%!error id=gausskl:unsupported expected_loglik(1, 0, 1, 'binomial', 'link', 'sqrt')
%!error <`df` has no meaning> expected_loglik(1, 0, 1, 'poisson', 'df', 3)
%!error <row 2 has 4 of 3> expected_loglik([1 3; 4 3], 0, 1, 'binomial')
%!error <my own words> expected_loglik(1, 0, 1, @(eta, y) error('my own words'))
%!error id=gausskl:callback expected_loglik(1, 0, 1, @(eta, y) 1)
%!error id=gausskl:callback expected_loglik(1, 0, 1, @(eta, y) log(eta))
%!error <strictly between 0 and 1 .* row 2> gkl_glm([1; 2], [0.5; 0], 'beta')

%!test
%! % A family is told from an option by the core's own table.
%! x = (1:6)';
%! y = [0.1; 0.3; 0.2; 0.6; 0.5; 0.9];
%! assert(gkl_glm(x, y, 'aux', 2).mean, gkl_glm(x, y, 'normal', 'aux', 2).mean);
%! assert(gkl_glm(x, y, 'beta').aux_name, 'precision');
%! fail('gkl_glm(x, y, ''beta'', ''aux'')', 'value|pairs');
