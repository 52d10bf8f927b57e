%!shared X, y, prior, structures
%! randn('state', 1);
%! rand('state', 1);
%! X = [ones(300, 1) sprandn(300, 39, 0.05)];
%! y = X * randn(40, 1) + randn(300, 1);
%! prior = prior_normal(0, 2);
%! structures = {{'covariance', 'diagonal'}, {'covariance', 'Banded', 'width', 3}, ...
%!               {'covariance', 'chevron', 'width', 2}};

%!test
%! A = full(X' * X) + eye(40) / 4;
%! last_row = {@(j) j, @(j) min(j + 2, 40), @(j) max(j, 40 * (j <= 2))};
%! for k = 1:3
%!   L = zeros(40);
%!   for j = 1:40
%!     J = j:last_row{k}(j);
%!     v = A(J, J) \ eye(numel(J), 1);
%!     L(J, j) = v / sqrt(v(1));
%!   end
%!   fit = gkl_fit(X, y, 'normal', 'prior', prior, 'aux', 1, structures{k}{:});
%!   assert(fit.mean, A \ (X' * y), 1e-6);
%!   assert(gkl_vcov(fit), L * L', 1e-6);
%! end

%!test
%! whole = gkl_glm(X(:, 2:end), y > 0, 'binomial');
%! for structure = [structures {{}}]
%!   fit = gkl_glm(X(:, 2:end), y > 0, 'binomial', structure{1}{:});
%!   dense = gkl_glm(full(X(:, 2:end)), y > 0, 'binomial', structure{1}{:});
%!   assert(issparse(fit.data.x) && fit.converged);
%!   assert(fit.mean ./ dense.sd, dense.mean ./ dense.sd, 1e-5);
%!   assert(fit.log_evidence, dense.log_evidence, 1e-7);
%!   assert(fit.log_evidence <= whole.log_evidence);
%!   [p, bounds] = gkl_predict(fit, X(:, 2:end));
%!   [q, limits] = gkl_predict(dense, full(X(:, 2:end)));
%!   assert([p bounds], [q limits], 1e-5);
%! end

%!test
%! wide = sparse(1:2000, randi(50000, 1, 2000), 1, 2000, 50000);
%! fit = gkl_fit(wide, ones(2000, 1), 'poisson', 'prior', prior, structures{3}{:});
%! unseen = find(~any(wide), 1, 'last');
%! assert([fit.mean(unseen) fit.sd(unseen)], [0 2], 1e-9);
%! assert(size(gkl_draws(fit, 3)), [3 50000]);

%!error <width> gkl_fit(X, y, 'normal', 'prior', prior, 'covariance', 'banded')
%!error <full> gkl_fit(X, y, 'normal', 'prior', prior, 'covariance', 'diagonal', 'method', 'ep')
