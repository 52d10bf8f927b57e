# Hyperparameters: the gradient of the evidence, and the search that uses it.

tight <- list(tolerance = 1e-9)

# Every kind of kernel, in a sum of products. `v` holds the hyperparameters in the core's order.
mixed_kernel <- function(v) {
  kernel_se(v[2:3], v[1]) * kernel_periodic(v[6], v[5], v[4]) + kernel_matern(0.5, v[8], v[7]) +
    kernel_matern(1.5, v[10:11], v[9]) * kernel_linear(v[12], centre = 0.2) +
    kernel_matern(2.5, v[14], v[13], columns = 2)
}

test_that("the gradient of the evidence matches finite differences under every method", {
  set.seed(1)
  x <- matrix(runif(48, -2, 2), 24)
  x[24, ] <- x[1, ]
  f <- sin(2 * x[, 1]) + x[, 2] / 2
  weights <- c(2, 0, 0.5, rep(1, 21))
  offset <- rnorm(24, 0, 0.1)
  cases <- list(
    list(family = gaussian(), y = f + rnorm(24, 0, 0.3), power = 1),
    list(family = binomial("probit"), y = f + rnorm(24) > 0),
    list(family = poisson(), y = rpois(24, exp(f + 1))),
    list(family = family_negbin(), y = rnbinom(24, 3, mu = exp(f + 1)), power = -2),
    list(family = family_student(4), y = f + c(rnorm(22, 0, 0.3), 4, -0.3), power = 1),
    list(family = family_laplace(0.3), y = f + rnorm(24, 0, 0.3), power = 1)
  )
  for (case in cases) {
    for (method in c("kl", "ep", if (case$family$family != "laplace") "laplace")) {
      at <- function(theta) {
        call_core("gp_gradient", list(
          x = x, y = case$y, family = core_family(case$family), weights = weights, offset = offset,
          kernel = mixed_kernel(exp(theta[1:14])), mean = theta[15], method = method,
          aux = if (!is.null(case$power)) exp(case$power * theta[16]), control = tight
        ))
      }
      theta <- c(log(runif(14, 0.5, 1.2)), 0.3, if (!is.null(case$power)) log(0.6))
      theta[c(1, 7, 9, 13)] <- theta[c(1, 7, 9, 13)] - 1
      differences <- vapply(seq_along(theta), function(k) {
        step <- replace(0 * theta, k, 1e-4)
        (at(theta + step)$log_evidence - at(theta - step)$log_evidence) / 2e-4
      }, 0)
      expect_lt(
        max(abs(at(theta)$gradient - differences) / (1 + abs(differences))), 1e-5,
        label = paste(case$family$family, method)
      )
    }
  }
})

test_that("a learned regression is the maximum that a generic optimiser finds", {
  set.seed(2)
  x <- runif(50, 0, 10)
  y <- 3 + sin(x) + rnorm(50, 0, 0.2)
  loss <- function(t) {
    root <- chol(exp(2 * t[1] - outer(x, x, "-")^2 / (2 * exp(2 * t[2]))) + diag(exp(2 * t[4]), 50))
    sum(backsolve(root, y - t[3], transpose = TRUE)^2) / 2 + sum(log(diag(root))) + 25 * log(2 * pi)
  }
  best <- optim(c(0, 0, 3, -1), loss, control = list(reltol = 1e-14, maxit = 2000))
  fit <- gkl_gp(x, y, method = "kl")
  expect_true(fit$converged)
  expect_equal(fit$log_evidence, -best$value, tolerance = 1e-6)
  expect_equal(
    c(log(fit$kernel$sd), log(fit$kernel$lengthscale), fit$prior_mean, log(fit$aux)), best$par,
    tolerance = 1e-3
  )
})

test_that("learning does not depend on the units or the origin of the data", {
  set.seed(3)
  x <- sort(runif(60, 0, 10))
  y <- sin(x) + rnorm(60, 0, 0.2)
  fit <- gkl_gp(x, y)
  moved <- gkl_gp(1.7e9 + 3600 * x, 5 + 1e-6 * y)
  expect_equal(moved$kernel$lengthscale / 3600, fit$kernel$lengthscale, tolerance = 1e-3)
  expect_equal((moved$mean - 5) / 1e-6, fit$mean, tolerance = 1e-3)
  expect_equal(moved$log_evidence + 60 * log(1e-6), fit$log_evidence, tolerance = 1e-5)
})

test_that("fast wiggles are not taken for noise, and periods are found", {
  set.seed(4)
  x <- runif(150, 0, 10)
  wiggly <- gkl_gp(x, sin(12 * x) + rnorm(150, 0, 0.2))
  expect_lt(wiggly$aux, 0.3)
  seasonal <- gkl_gp(
    x, x / 3 + sin(2 * pi * x / 0.7) + cos(4 * pi * x / 0.7) * 1.5 + rnorm(150, 0, 0.2),
    kernel = kernel_linear() + kernel_periodic()
  )
  expect_equal(seasonal$kernel$parts[[2]]$period, 0.7, tolerance = 0.005)
})

test_that("ARD switches off an input that does not matter", {
  set.seed(5)
  x <- cbind(a = runif(80), b = runif(80) * 1000)
  fit <- gkl_gp(x, sin(6 * x[, 1]) + rnorm(80, 0, 0.1), kernel = kernel_matern(2.5, ard = TRUE))
  expect_true(fit$converged)
  expect_gt(fit$kernel$lengthscale[2] / 1000, 10 * fit$kernel$lengthscale[1])
  expect_identical(fit$hyperparameters$name[2:3], c("lengthscale[a]", "lengthscale[b]"))
})

test_that("each family and method learns a stationary point of its evidence", {
  set.seed(6)
  x <- runif(60, 0, 6)
  f <- 1.5 * sin(x)
  responses <- list(
    list(binomial(), runif(60) < plogis(2 * f)), list(poisson(), rpois(60, exp(1 + f))),
    list(Gamma("log"), rgamma(60, 5, 5 / exp(f))), list(family_student(4), f + rt(60, 4) / 4),
    list(family_custom(function(eta, y) dlogis(y, eta, 0.2, log = TRUE)), f + rlogis(60, 0, 0.2))
  )
  for (case in responses) {
    for (method in c("kl", "ep", "laplace")) {
      fit <- gkl_gp(x, case[[2]], case[[1]], method = method)
      again <- call_core("gp_gradient", list(
        x = x, y = case[[2]], family = core_family(case[[1]]), kernel = fit$kernel,
        mean = fit$prior_mean, aux = fit[["aux"]], method = method
      ))
      expect_true(fit$converged)
      expect_equal(again$log_evidence, fit$log_evidence, tolerance = 1e-6)
      expect_lt(max(abs(again$gradient)), 0.01)
    }
  }
})

test_that("noise-free and constant responses stop at the limits", {
  x <- seq(0, 5, length.out = 30)
  exact <- expect_silent(gkl_gp(x, sin(x)))
  expect_equal(predict(exact, 2.05), sin(2.05), tolerance = 1e-4)
  expect_identical(expect_silent(gkl_gp(x, sin(x), aux = 1e-12))$aux, 1e-12)
  expect_error(gkl_gp(x * 1e200, x), "Rescale", class = "gausskl_error_numeric")
  expect_true(exact$hyperparameters$at_limit[4])
  expect_equal(predict(expect_silent(gkl_gp(x, rep(7, 30))), 9), 7)
  certain <- function(method) expect_silent(gkl_gp(x, rep(1, 30), binomial(), method = method))
  expect_gt(min(fitted(certain("kl"))), 0.99)
  expect_gt(min(fitted(certain("auto"))), 31 / 32) # the rule of succession
})
