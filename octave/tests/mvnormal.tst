%!shared P, L
%! P = [1 0.8; 0.8 1];
%! L = [2 1; 1 3];

%!assert(kl_mvnormal([0 0], P, [1; 0], eye(2)), (1 - log(0.36)) / 2, 1e-15)
%!assert(kl_mvnormal([1 2], L, [1 2], L), 0)
%!assert(kl_mvnormal(int8([0 0]), single(L), [0 0], eye(2)), (3 - log(5)) / 2, 1e-15)
%!assert(mvnormal_entropy(L), log(2 * pi * exp(1)) + log(5) / 2, 1e-15)
%!assert(mvnormal_cross_entropy([0 0], L, [0 0], eye(2)), log(2 * pi) + 2.5, 1e-15)

%!test
%! slopes = kl_mvnormal_grad([1 0], P, [0 0], L);
%! assert(slopes.mean1, L \ [1; 0], 1e-15);
%! assert(slopes.cov1, (inv(L) - inv(P)) / 2, 1e-14);
%! assert(kl_mvnormal_grad([1 0], P, [0 0], L, 'WRT', 'cov2'), slopes.cov2);
%! assert(fieldnames(kl_mvnormal_grad([1 0], P, [0 0], L, 'wrt', {'mean2', 'cov1'})), {'mean2'; 'cov1'});

%!test
%! [m, S, cost] = posterior_mvnormal([0 0], P, [1 2], L);
%! assert(S, inv(inv(P) + inv(L)), 1e-14);
%! assert(m, S * (L \ [1; 2]), 1e-14);
%! assert(cost, kl_mvnormal(m, S, [1/3 1/2], diag([2/3 3/4])), 1e-14);

%!test
%! [m, S] = mvnormal_fit([1 4 9], [3 1 0]);
%! assert([m S], [1.75 var([1 1 1 4], 1)], 1e-15);
%! draws = [1 2; 3 5; 4 4];
%! [m, S] = mvnormal_fit(draws, 'weights', [2 2 2]);
%! assert(m, mean(draws)', 1e-15);
%! assert(S, cov(draws) * 2 / 3, 1e-14);

%!error <`cov1` must be positive definite> kl_mvnormal([0 0], [1 2; 2 1], [0 0], eye(2))
%!error id=gausskl:shape mvnormal_entropy([1 2])
%!error id=gausskl:type mvnormal_entropy({1})
%!error id=gausskl:argument kl_mvnormal([0 0], eye(2))
