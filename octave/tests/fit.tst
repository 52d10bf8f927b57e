%!shared X, y, prior
%! [X, y] = gkl_pima();
%! X = [ones(size(y)) (X(:, 1:4) - mean(X(:, 1:4))) ./ std(X(:, 1:4))];
%! prior = prior_normal(0, 10);

%!test
%! published = {'kl', -257.2371; 'EP', -257.2369; 'Laplace', -257.2516}';
%! for pair = published
%!   fit = gkl_fit(X, y, 'binomial', 'Prior', prior, 'METHOD', pair{1});
%!   assert(fit.converged);
%!   assert(fit.log_evidence, pair{2}, 6e-5);
%! end

%!test
%! clean = gkl_fit(round(X), y, 'binomial', 'prior', prior);
%! for held = {{int8(X), logical(y)}, {single(round(X)), uint8(y')}, {sparse(round(X)), [y y * 0 + 1]}}
%!   fit = gkl_fit(held{1}{:}, 'binomial', 'prior', prior);
%!   assert(fit.mean, clean.mean, 1e-10);
%! end

%!test
%! H = [ones(6, 1) (101:106)'];
%! z = [3 5 4 8 9 9]';
%! S = [1e4 -50; -50 1];
%! fit = gkl_fit(H, z, 'normal', 'prior', prior_normal(0, 'cov', S), 'aux', 1.5);
%! assert(fit.mean, (inv(S) + H' * H / 2.25) \ (H' * z / 2.25), -1e-8);

%!test
%! custom = gkl_fit(X, y, @(eta, y) y .* eta - log1p(exp(eta)), 'prior', prior);
%! assert(custom.log_evidence, -257.2371, 6e-5);

%!test
%! whole = gkl_fit(X, y, 'binomial', 'prior', prior, 'link', 'probit');
%! read = @(rows) struct('x', X(rows, :), 'y', y(rows));
%! fit = gkl_fit_shards({1, 2:300, 301:532}, read, 'binomial', prior, 'link', 'probit');
%! assert(fit.mean ./ whole.sd, whole.mean ./ whole.sd, 1e-6);
%! assert(fit.log_evidence, whole.log_evidence, 1e-8);

%!test
%! fit = gkl_latent({gkl_site(X, y, 'binomial'), gkl_site(eye(5), 0, 'student', 'df', 1, 'aux', 2)}, ...
%!                  prior_normal(0, 1e6));
%! direct = gkl_fit(X, y, 'binomial', 'prior', prior_cauchy(0, 2));
%! assert(fit.mean, direct.mean, 1e-7);
%! [value, d_mean] = gkl_bound(direct, direct.mean, gkl_vcov(direct));
%! assert([value; d_mean], [direct.log_evidence; zeros(5, 1)], 1e-5);

%!warning id=gausskl:convergence gkl_fit(X, y, 'binomial', 'prior', prior, 'control', struct('maxit', 1));
%!error <`prior` is required> gkl_fit(X, y, 'binomial');
%!error <^gkl_fit: `priro` is not an option> gkl_fit(X, y, 'binomial', 'priro', prior);
%!error <`X`.*row 2> gkl_fit([1; Inf], [0; 1], 'binomial', 'prior', prior);
%!error id=gausskl:type gkl_fit([1; 2i], [0; 1], 'binomial', 'prior', prior);
%!error <separation> gkl_fit([-1; 1], [0; 1], 'binomial', 'prior', prior_flat());
%!error <50% off> gkl_fit(X, y, @(eta, y) error('my:own', '50%% off'), 'prior', prior);
%!error <shard 1 \(a.csv\): gone> gkl_fit_shards({'a.csv'}, @(f) error('gone'), 'poisson', prior);
%!error id=gausskl:domain prior_normal(0, 'cov', [1 2; 2 1]);
