% A forgotten dot turns a division into a least-squares solve, whose result can pass for scores.

%!error <for 8192 points it gave 1 by 8192.*\./> gkl_invert(@(x) 1 / (1 + exp(-x)), -3, 3, prior_flat())
%!error <gave 8192 by 8192.*\./> gkl_invert(@(x) exp(x) / (1 + exp(x)), -3, 3, prior_flat())
%!error id=gausskl:callback gkl_invert(@(x) [x'; 1 - x'], 0, 1, prior_flat())
%!error id=gausskl:callback gkl_invert(@(x) [1 / (1 + x), 1 / (2 + x)], 0, 1, prior_flat())

%!test
%! rand('state', 1);
%! exact = quad(@(x) x / (1 + exp(-x)), -3, 3) / 3;
%! assert(gkl_invert(@(x) 1 ./ (1 + exp(-x)), -3, 3, prior_flat()).mean, exact, 5e-3);
