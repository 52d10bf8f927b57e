%!assert(kl_normal(0, 1, 1, 2), log(2) - 1/4, -1e-15)
%!assert(kl_normal(0, 1 + 2^-30, 0, 1), 2^-60, -1e-9)
%!assert(kl_normal(0, [1 -1 NaN], 0, 1), [0 NaN NaN])
%!assert(kl_prior(0, 3, 'PUBLISHED', true), -1.2943, -5e-5)
%!assert(kl_posterior(0, 1, 1, 0.5, [0.3 -0.3]), [0.51157 0.031572], -2e-5)
%!assert(posterior_cdf(1, 0, Inf, 0, 1, 'lower_tail', false), erfc(sqrt(0.5)) / 2, -1e-14)

%!test # options by position, by name, and left empty
%! wanted = kl_posterior(0, 1, 1, 0.5, 'Lower', -1, 'shift', 0.3);
%! assert(kl_posterior(0, 1, 1, 0.5, 0.3, [], -1), wanted);
%! assert(kl_posterior(0, 1, 1, 0.5, 0.3, 'assumed_sd', [], 'lower', -1), wanted);

%!test # broadcasting equals expanding, whatever the layout
%! rand('state', 1);
%! for shape = {[2 3 4], [1 300 2], [130 3 5], [256 200 1], [3 1 70]}
%!   for trial = 1:8
%!     given = arrayfun(@(k) 0.5 + rand(shape{1} .^ (rand(1, 3) < 0.6)), 1:4, ...
%!                      'UniformOutput', false);
%!     common = 0 * (given{1} + given{2} + given{3} + given{4});
%!     expanded = cellfun(@(x) x + common, given, 'UniformOutput', false);
%!     assert(isequal(kl_normal(given{:}, 0, 1), kl_normal(expanded{:}, 0, 1)));
%!   end
%! end

%!test # large outputs are Octave's own arrays
%! x = linspace(0, 1, 2^22 + 3);
%! assert(isequal(kl_normal(x, 1, 0, 1), x .^ 2 / 2));
%! g = normal_cdf_grad(single(x), [0; 1], 1, 'wrt', {'x', 'mean'});
%! assert(isequal(g.x, -g.mean) && isa(g.x, 'single') && isequal(size(g.x), [2 numel(x)]));
%! assert(g.x(2, end), single(1 / sqrt(2 * pi)));

%!assert(size(kl_prior(zeros(0, 3), [1 2 3])), [0 3])
%!assert(kl_prior([], 1), [])

%!test # other numeric types are converted
%! wanted = kl_normal([1 0], [1 2], 0, 1);
%! assert(kl_normal([true false], uint8([1 2]), 0, 1), wanted);
%! assert(kl_normal(sparse([1 0]), 1:2, int64(0), 1), wanted);
%! assert(kl_normal([1 0], [1 2], single(0), 1), single(wanted));
%! assert(kl_prior(0, single(2 .^ (0:200) / 2^100)), single(kl_prior(0, 2 .^ (0:200) / 2^100)));

%!test # the first outputs do not depend on how many are asked for
%! [all_rates{1:4}] = error_rates(0, 0.5, [0.3 2]);
%! error_rates(0, 0.5, [0.3 2]);
%! assert(ans, all_rates{1});
%! for count = 1:3
%!   some = cell(1, count);
%!   [some{:}] = error_rates(0, 0.5, [0.3 2]);
%!   assert(some, all_rates(1:count));
%! end

%!test
%! g = kl_normal_grad(0, 1, 1, 2);
%! assert(g, struct('mean1', -1/4, 'sd1', -3/4, 'mean2', 1/4, 'sd2', 1/4), 1e-15);
%! assert(kl_normal_grad(0, 1, 1, 2, 'wrt', 'SD1'), g.sd1);

%!warning id=gausskl:threshold assert(isnan(threshold_points(0, 1)));
%!warning id=gausskl:threshold assert(error_rates(0, 1, 0.3), 0);

%!error id=gausskl:argument [a, b, c, d, e] = error_rates(0, 0.5, 0.3)
%!error <`sd2` is required> kl_normal(0, 1, 0)
%!error <`lowre` is not an option> kl_prior(0, 1, 'lowre', 1)
%!error <`lower` has no value> kl_prior(0, 1, 'lower')
%!error <`lower` is given twice> kl_prior(0, 1, -1, 'lower', -2)
%!error id=gausskl:argument kl_normal(0, 1, 0, 1, -1, 1, 2)
%!error <`sd1` is 1 by 3.*`mean1`, 1 by 2> kl_normal([0 1], [1 2 3], 0, 1)
%!error id=gausskl:type kl_normal(1i, 1, 0, 1)
%!error id=gausskl:type kl_normal({0}, 1, 0, 1)
%!error id=gausskl:type kl_normal('0', 1, 0, 1)
%!error id=gausskl:type kl_normal(struct(), 1, 0, 1)
%!error id=gausskl:type kl_normal(@sin, 1, 0, 1)
%!error <lower_tail> posterior_cdf(0, 0, 1, 0, 1, 'lower', false)
%!error id=gausskl:domain kl_prior_grad(0, 1, 'wrt', 'sd')
%!error id=gausskl:size kl_normal(ones(1e5, 1), ones(1, 1e5), ones(1, 1, 1e5), 1)
