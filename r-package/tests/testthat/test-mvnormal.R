random_cov <- function(n) crossprod(matrix(rnorm(n * (n + 3)), n + 3))

plain_kl <- function(m1, s1, m2, s2) {
  log_det <- function(s) c(determinant(s)$modulus)
  (sum(diag(solve(s2, s1))) + mahalanobis(m1, m2, s2) - length(m1) + log_det(s2) - log_det(s1)) / 2
}

test_that("divergence and entropies match the plain formulas, whatever the units", {
  set.seed(1)
  for (n in c(1, 2, 7, 150)) {
    m1 <- rnorm(n)
    m2 <- rnorm(n)
    s1 <- random_cov(n)
    s2 <- random_cov(n)
    kl <- plain_kl(m1, s1, m2, s2)
    entropy <- c(determinant(2 * pi * exp(1) * s1)$modulus) / 2
    expect_equal(kl_mvnormal(m1, s1, m2, s2), kl, tolerance = 1e-10)
    expect_equal(mvnormal_entropy(s1), entropy, tolerance = 1e-12)
    expect_equal(mvnormal_cross_entropy(m1, s1, m2, s2), kl + entropy, tolerance = 1e-10)
    u <- 10^runif(n, -140, 140)
    uu <- outer(u, u)
    expect_equal(kl_mvnormal(m1 * u, s1 * uu, m2 * u, s2 * uu), kl, tolerance = 1e-10)
    expect_equal(mvnormal_entropy(s1 * uu), entropy + sum(log(u)), tolerance = 1e-12)
    expect_identical(kl_mvnormal(m1, s1 * uu, m1, s1 * uu), 0)
  }
  expect_identical(kl_mvnormal(c(0, 0), diag(1e300, 2), c(0, 0), diag(1e-300, 2)), Inf)
})

test_that("nearly equal covariances keep their relative accuracy", {
  s <- matrix(c(4, 2, 1, 2, 5, 3, 1, 3, 6), 3)
  zero <- numeric(3)
  for (h in 2^-c(20, 30, 45)) {
    kl <- kl_mvnormal(zero, s * (1 + h), zero, s)
    expect_equal(kl / (3 / 2 * (h^2 / 2 - h^3 / 3 + h^4 / 4)), 1, tolerance = 1e-13)
    slopes <- kl_mvnormal_grad(zero, s * (1 + h), zero, s)
    expect_equal(slopes$cov1 / h, solve(s) / (2 + 2 * h), tolerance = 1e-13)
    expect_equal(slopes$cov2 / h, -solve(s) / 2, tolerance = 1e-13)
    kl <- kl_mvnormal(c(0, 0), matrix(c(1, h, h, 1), 2), c(0, 0), diag(2))
    expect_equal(kl / (-log1p(-h^2) / 2), 1, tolerance = 1e-13)
  }
})

test_that("the gradient matches finite differences", {
  set.seed(2)
  at <- list(mean1 = rnorm(4), cov1 = random_cov(4), mean2 = rnorm(4), cov2 = random_cov(4))
  slopes <- do.call(kl_mvnormal_grad, at)
  expect_named(slopes, names(at))
  for (name in names(at)) {
    direction <- if (is.matrix(at[[name]])) random_cov(4) - random_cov(4) else rnorm(4)
    moved <- function(h) do.call(kl_mvnormal, replace(at, name, list(at[[name]] + h * direction)))
    expect_equal(sum(slopes[[name]] * direction), (moved(1e-6) - moved(-1e-6)) / 2e-6,
      tolerance = 1e-7
    )
    expect_identical(do.call(kl_mvnormal_grad, c(at, wrt = name)), slopes[[name]])
  }
  expect_error(do.call(kl_mvnormal_grad, c(at, wrt = "sd")), "wrt", class = "gausskl_error_domain")
})

test_that("the posterior adds precisions, and prices the diagonal answer", {
  set.seed(3)
  p <- random_cov(5)
  l <- random_cov(5)
  mp <- setNames(rnorm(5), letters[1:5])
  ml <- rnorm(5)
  joint <- posterior_mvnormal(mp, p, ml, l)
  cov <- solve(solve(p) + solve(l))
  expect_equal(unname(joint$cov), cov, tolerance = 1e-12)
  expect_equal(unname(joint$mean), c(cov %*% (solve(p, mp) + solve(l, ml))), tolerance = 1e-12)
  expect_named(joint$mean, letters[1:5])
  apart <- posterior_mvnormal(mp, diag(diag(p)), ml, diag(diag(l)))
  expect_identical(apart$kl_diagonal, 0)
  expect_equal(joint$kl_diagonal, plain_kl(joint$mean, cov, apart$mean, apart$cov),
    tolerance = 1e-11
  )
})

test_that("the posterior survives flat, sharp and nearly singular priors", {
  l <- matrix(c(2, 1, 1, 3), 2)
  flat <- posterior_mvnormal(c(1e6, -1e6), 1e300 * matrix(c(1, 0.5, 0.5, 1), 2), c(1e-9, 2), l)
  expect_equal(flat$mean / c(1e-9, 2), c(1, 1), tolerance = 1e-14)
  expect_equal(flat$cov, l, tolerance = 1e-14)
  # Fixing the second variable at 5 leaves the likelihood's conditional for the first.
  mixed <- posterior_mvnormal(c(0, 5), diag(c(1e200, 1e-200)), c(1, 2), l)
  expect_equal(mixed$mean, c(2, 5), tolerance = 1e-14)
  expect_equal(diag(mixed$cov) / c(5 / 3, 1e-200), c(1, 1), tolerance = 1e-14)
  tied <- matrix(c(1, 1 - 2^-44, 1 - 2^-44, 1), 2)
  expect_equal(posterior_mvnormal(c(0, 0), tied, c(1, 2), l)[1:2],
    list(mean = c(tied %*% solve(tied + l, c(1, 2))), cov = tied %*% solve(tied + l, l)),
    tolerance = 1e-9
  )
})

test_that("mvnormal_fit gives weighted moments, however far the draws are from zero", {
  set.seed(4)
  draws <- matrix(round(rnorm(3 * 70001) * 1024) / 1024, ncol = 3)
  weights <- c(numeric(600), rexp(69401))
  plain <- cov.wt(draws, weights, method = "ML")
  expect_equal(mvnormal_fit(draws, weights), list(mean = plain$center, cov = plain$cov),
    tolerance = 1e-12
  )
  expect_equal(mvnormal_fit(draws + 1.7e9, weights * 1e305)$cov, plain$cov, tolerance = 1e-12)
  expect_equal(mvnormal_fit(iris[1:4])$cov, cov(iris[1:4]) * 149 / 150, tolerance = 1e-13)
  expect_equal(mvnormal_fit(c(1L, 4L, 9L), c(3, 1, 0)), mvnormal_fit(c(1, 1, 1, 4)))
  expect_identical(mvnormal_fit(rep(0.1, 1000))$cov, matrix(0))
})

test_that("bad multivariate input is an error that names the argument", {
  zero <- c(0, 0)
  for (bad in list(c(1, 2, 2, 1), c(1, 1, 1, 1), c(1, 0.5, 0, 1), c(-1, 0, 0, 1), c(1, NA, 0, 1))) {
    bad <- matrix(bad, 2)
    expect_error(kl_mvnormal(zero, diag(2), zero, bad), "`cov2`", class = "gausskl_error_domain")
    expect_error(posterior_mvnormal(zero, bad, zero, diag(2)), "`prior_cov`")
  }
  expect_error(mvnormal_entropy(c(1, 2)), "square", class = "gausskl_error_shape")
  expect_error(kl_mvnormal(1:3, diag(2), zero, diag(2)), "`mean1`", class = "gausskl_error_shape")
  expect_error(kl_mvnormal(zero, diag(2), 1:3, diag(3)), "`cov2`", class = "gausskl_error_shape")
  expect_error(mvnormal_fit(c(1, NA, 3), c(1, 0, 1)), "`draws`.*row 2")
  expect_error(mvnormal_fit(1:3, c(0, 0, 0)), "`weights`", class = "gausskl_error_domain")
  expect_error(mvnormal_fit(iris), "`draws`", class = "gausskl_error_type")
})
