small_data <- function() {
  set.seed(11)
  x <- cbind(1, rnorm(25), rnorm(25))
  eta <- drop(x %*% c(0.4, 1, 0))
  list(x = x, real = eta + rt(25, 3) / 2, binary = rbinom(25, 1, plogis(eta)))
}

logit_site <- function(y) smooth_site(function(eta) plogis((2 * y - 1) * eta, log.p = TRUE))

test_that("the Pima records give the published evidence by each method", {
  published <- list(c(-257.2371, -257.2369, -257.2516), c(-259.8628, -259.8625, -259.8858))
  for (with_age in 0:1) {
    pima <- pima_design(c("npreg", "glu", "bmi", "ped", if (with_age) "age"))
    evidence <- vapply(fit_methods, function(method) {
      gkl_fit(pima$x, pima$y, binomial(), prior_normal(0, 10), method = method)$log_evidence
    }, 0)
    expect_lt(max(abs(evidence - published[[with_age + 1]])), 6e-5)
  }
})

test_that("every method is exact for a conjugate model, with a correlated prior too", {
  x <- cbind(1, 101:106)
  y <- c(3, 5, 4, 8, 9, 9)
  cov <- matrix(c(1e4, -50, -50, 1), 2)
  for (method in fit_methods) {
    fit <- gkl_fit(x, y, gaussian(), prior_normal(1:2, cov = cov), aux = 1.5, method = method)
    expect_posterior(fit, conjugate_posterior(x, y, 1.5, 1:2, cov), 1e-7)
    fit <- gkl_fit(x, y, gaussian(), prior_normal(0, c(50, 2)), aux = 1.5, method = method)
    expect_posterior(fit, conjugate_posterior(x, y, 1.5, c(0, 0), diag(c(2500, 4))), 1e-7)
  }
})

test_that("KL finds the maximum of the bound under Laplace and Student priors", {
  d <- small_data()
  student <- smooth_site(function(w) dt((w - 0.2) / 0.5, 3, log = TRUE) - log(0.5))
  data <- list(d$x, logit_site(d$binary))
  expect_posterior(
    gkl_fit(d$x, d$binary, binomial(), prior_student(3, 0.2, 0.5), method = "kl"),
    maximise_bound(list(data, list(diag(3), student))), 1e-4
  )
  expect_posterior(
    gkl_fit(d$x, d$binary, binomial(), prior_laplace(0.1, c(2, 0.3, 0.3)), method = "kl"),
    maximise_bound(list(data, list(diag(3), laplace_site(0.1, c(2, 0.3, 0.3))))), 1e-4
  )
})

test_that("KL finds the maximum of the bound for the Laplace family and a fused lasso", {
  d <- small_data()
  expect_posterior(
    gkl_fit(d$x, d$real, family_laplace(), prior_normal(0, 2), aux = 0.6, method = "kl"),
    maximise_bound(list(list(d$x, laplace_site(d$real, 0.6)), list(diag(3), normal_site(0, 2)))),
    1e-4
  )
  y <- c(0.1, -0.2, 0.1, 1.9, 2.2)
  jumps <- diff(diag(5))
  sites <- list(
    gkl_site(diag(5), y, gaussian(), aux = 0.3), gkl_site(jumps, 0, family_laplace(), aux = 0.4)
  )
  expect_posterior(gkl_latent(sites, prior_normal(0, 5), method = "kl"), maximise_bound(list(
    list(diag(5), normal_site(y, 0.3)), list(jumps, laplace_site(0, 0.4)),
    list(diag(5), normal_site(0, 5))
  )), 1e-4)
})

test_that("EP matches the exact moments of a single site", {
  for (family in list(binomial(), poisson(), family_laplace())) {
    density <- function(w) {
      dnorm(w, 0, 2) * switch(family$family,
        binomial = plogis(w), poisson = dpois(1, exp(w)), laplace = exp(-abs(w - 1)) / 2
      )
    }
    moments <- vapply(0:2, function(k) {
      part <- function(a, b) integrate(function(w) w^k * density(w), a, b, rel.tol = 1e-11)$value
      part(-25, 1) + part(1, 25)
    }, 0)
    mean <- moments[2] / moments[1]
    truth <- list(
      mean = mean, sd = sqrt(moments[3] / moments[1] - mean^2), log_evidence = log(moments[1])
    )
    aux <- if (family$family == "laplace") 1
    fit <- gkl_fit(1, 1, family, prior_normal(0, 2), aux = aux, method = "ep")
    expect_posterior(fit, truth, 1e-6)
  }
})

test_that("Laplace's method under a flat prior is glm", {
  pima <- pima_design()
  peer <- glm(pima$y ~ pima$x - 1, binomial(), epsilon = 1e-14)
  fit <- gkl_fit(pima$x, pima$y, binomial(), prior_flat(), method = "laplace")
  expect_equal(c(fit$mean, fit$sd), coef(summary(peer))[1:10], tolerance = 1e-6, ignore_attr = TRUE)
  expect_identical(fit$log_evidence, NA_real_)
})

test_that("a custom logistic site gives the built-in fit, and its errors get through", {
  d <- small_data()
  custom <- family_custom(function(eta, y) plogis((2 * y - 1) * eta, log.p = TRUE))
  for (method in fit_methods) {
    fit_with <- function(family) gkl_fit(d$x, d$binary, family, prior_normal(0, 3), method = method)
    expect_posterior(fit_with(custom), fit_with(binomial()), 1e-5)
  }
  broken <- family_custom(function(eta, y) stop(errorCondition("50% off", class = "mine")))
  expect_error(gkl_fit(d$x, d$binary, broken, prior_normal(0, 3)), "50% off", class = "mine")
})

test_that("gkl_bound is the bound, with its gradient, in the user's coordinates", {
  d <- small_data()
  fit <- gkl_fit(d$x, d$binary, binomial(), prior_normal(0, 2))
  mean <- c(0.1, 0.5, -0.3)
  cov <- crossprod(matrix(c(5, 1, 0, 2, 4, 1, 0, 1, 6), 3)) / 100
  blocks <- list(list(d$x, logit_site(d$binary)), list(diag(3), normal_site(0, 2)))
  expect_equal(gkl_bound(fit, mean, cov)$value, direct_bound(blocks, mean, t(chol(cov))))

  centred <- gkl_glm(d$real ~ I(d$x[, 2] + 3) + d$x[, 3], family_student())
  along <- matrix(c(1, 2, 0, 2, -1, 1, 0, 1, 3), 3)
  value <- function(h, k) gkl_bound(centred, mean + h * 1:3, cov + k * along, aux = 0.7)$value
  bound <- gkl_bound(centred, mean, cov, aux = 0.7)
  expect_equal(sum(bound$d_mean * 1:3), (value(1e-5, 0) - value(-1e-5, 0)) / 2e-5, tolerance = 1e-6)
  slope <- (value(0, 1e-6) - value(0, -1e-6)) / 2e-6
  expect_equal(sum(bound$d_cov * along), slope, tolerance = 1e-6)
  expect_error(gkl_bound(centred, mean, cov), "`aux`")

  fixed <- update(centred, aux = 0.7, method = "kl")
  expect_equal(gkl_bound(fixed, coef(fixed), vcov(fixed))$value, fixed$log_evidence)
})

test_that("an unknown noise is integrated out, with few rows and with many", {
  set.seed(5)
  for (n in c(3, 10, 400, 6000)) {
    x <- cbind(1, rnorm(n))
    y <- drop(x %*% 1:2) + rnorm(n)
    noise <- exp(seq(-14, 6, length.out = 4001) / max(1, sqrt(n) / 4))
    parts <- vapply(noise, function(s) {
      precision <- diag(2) / 9 + crossprod(x) / s^2
      mean <- solve(precision, crossprod(x, y) / s^2, tol = 0)
      joint <- sum(dnorm(y, x %*% mean, s, log = TRUE), dnorm(mean, 0, 3, log = TRUE)) +
        log(2 * pi) - log(det(precision)) / 2 + dexp(s, 0.5, log = TRUE) + log(s)
      c(joint, mean, mean^2 + diag(solve(precision, tol = 0)))
    }, numeric(5))
    weight <- exp(parts[1, ] - max(parts[1, ]))
    moments <- drop(parts[-1, ] %*% weight) / sum(weight)
    fit <- gkl_fit(x, y, gaussian(), prior_normal(0, 3), prior_spread = prior_exponential(0.5))
    expect_posterior(fit, list(
      mean = moments[1:2], sd = sqrt(moments[3:4] - moments[1:2]^2),
      log_evidence = max(parts[1, ]) + log(sum(weight) * diff(log(noise))[1])
    ), 2e-3)
    mass <- (cumsum(weight) - weight / 2) / sum(weight)
    below <- approx(noise, mass, c(fit$aux_interval[1], fit$aux, fit$aux_interval[2]))$y
    expect_lt(max(abs(below - c(0.025, 0.5, 0.975))), 3e-3)
  }
})

test_that("large fits, which start from a sample, reach the same fixed point", {
  set.seed(8)
  n <- 45000
  x <- cbind(1, matrix(rnorm(n * 39), n), rare = seq_len(n) %in% c(300, 301, 20000))
  y <- rpois(n, exp(drop(x %*% c(rnorm(40) / 10, 6))))
  fit <- gkl_fit(x, y, poisson(), prior_normal(0, 30))
  bound <- gkl_bound(fit, fit$mean, vcov(fit))
  expect_lt(max(abs(bound$d_mean * fit$sd), abs(bound$d_cov * tcrossprod(fit$sd))), 1e-5)
  by_ep <- gkl_fit(x, y, poisson(), prior_normal(0, 30), method = "ep")
  expect_posterior(by_ep, fit, 2e-3)
})
