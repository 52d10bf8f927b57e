test_that("the multivariate closed forms agree", {
  set.seed(1)
  a <- crossprod(matrix(rnorm(40), 10))
  b <- crossprod(matrix(rnorm(40), 10))
  m <- rnorm(4)
  octave <- in_octave("
    kl = [kl_mvnormal(m, a, -m, b), mvnormal_cross_entropy(m, a, -m, b), mvnormal_entropy(a)];
    slopes = kl_mvnormal_grad(m, a, -m, b);
    [joint.mean, joint.cov, joint.kl_diagonal] = posterior_mvnormal(m, a, -m, b);
    [fit.mean, fit.cov] = mvnormal_fit(a, abs(m));", a = a, b = b, m = m)
  kl <- c(kl_mvnormal(m, a, -m, b), mvnormal_cross_entropy(m, a, -m, b), mvnormal_entropy(a))
  expect_equal(octave$kl, kl, tolerance = 1e-13)
  expect_equal(octave$slopes, kl_mvnormal_grad(m, a, -m, b), tolerance = 1e-13)
  expect_equal(octave$joint, posterior_mvnormal(m, a, -m, b), tolerance = 1e-13)
  expect_equal(octave$fit, mvnormal_fit(a, abs(m)), tolerance = 1e-13)
})

# The hosts have different random generators, so they agree only to Monte Carlo error.
test_that("an inversion and its recovery agree", {
  set.seed(2)
  bump <- function(x) exp(-2 * (x[, 1] - 1)^2) * plogis(x[, 2])
  x <- matrix(rnorm(1000), 500)
  labels <- runif(500) < bump(x)
  octave <- in_octave("
    rand('state', 2);
    found = gkl_invert(@(x) [1 0] + [-1 1] .* exp(-2 * (x(:, 1) - 1).^2) ./ (1 + exp(-x(:, 2))), ...
                       [-3 -3], [3 3], prior_normal(0, 2));
    recovery = gkl_recovery(found, x, labels);
    found = rmfield(found, {'draws', 'prior'});", x = x, labels = labels)
  both <- function(x) cbind(1 - bump(x), bump(x))
  found <- gkl_invert(both, c(-3, -3), c(3, 3), prior_normal(0, 2))
  for (field in c("share", "mean", "sd", "cov", "lik_mean", "lik_sd")) {
    expect_equal(c(octave$found[[field]]), unname(c(found[[field]])), tolerance = 0.01)
  }
  expect_equal(unname(unlist(octave$found$reason)), c(found$reason))
  recovery <- gkl_recovery(found, x, labels)
  for (field in c("n", "data_mean", "data_sd", "alpha")) {
    expect_equal(octave$recovery[[field]], recovery[[field]], tolerance = 1e-12)
  }
  expect_lt(max(abs(octave$recovery$beta - recovery$beta)), 0.01)
})

test_that("an inversion from data with a factor agrees", {
  set.seed(3)
  dose <- rnorm(400)
  old <- runif(400) < 0.3
  labels <- runif(400) < plogis(dose + old)
  octave <- in_octave("
    data = struct('dose', dose, 'old', old > 0);
    classifier = @(d) [1 0] + [-1 1] ./ (1 + exp(-d.dose - d.old));
    found = gkl_invert(classifier, 'data', data, 'prior', prior_normal(0, 1));
    shares = found.level_share;
    alpha = gkl_recovery(found, data, labels > 0).alpha;",
    dose = dose, old = +old, labels = +labels
  )
  data <- data.frame(dose, old)
  classifier <- function(d) cbind(plogis(-d$dose - d$old), plogis(d$dose + d$old))
  found <- gkl_invert(classifier, data = data, prior = prior_normal(0, 1))
  expect_lt(max(abs(octave$shares - found$level_share)), 0.003)
  expect_lt(max(abs(octave$alpha - gkl_recovery(found, data, labels)$alpha)), 0.003)
})
