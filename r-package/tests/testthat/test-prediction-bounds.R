# The bounds of a new observation, against quadrature and from one batch of rows to another.

bounds_of <- function(fit, x, ...) {
  predict(fit, x, "observation", interval = "prediction", ...)[, 2:3, drop = FALSE]
}

test_that("many rows get the bounds that a search finds for a few", {
  set.seed(1)
  new <- cbind(1, c(runif(480, -4, 4), runif(120, -25, 25))[sample(600)])
  for (rows in c(10, 60)) {
    x <- cbind(1, rnorm(rows))
    cases <- list(
      list(Gamma("log"), rgamma(rows, 6)), list(Gamma("log"), rgamma(rows, 0.7)),
      list(family_student(3), rt(rows, 3)), list(family_laplace(0.2), rnorm(rows))
    )
    for (case in cases) {
      fit <- gkl_fit(x, case[[2]], case[[1]], prior_normal(0, 10))
      scale <- if (case[[1]]$link == "log") log else identity
      for (level in c(0.5, 0.95, 0.998)) {
        few <- scale(bounds_of(fit, new[1:40, ], level = level))
        many <- scale(bounds_of(fit, new, level = level))[1:40, ]
        expect_lt(max(abs(many - few) / (few[, 2] - few[, 1])), 1e-5)
      }
    }
  }
})

test_that("bounds of large counts are the quantiles that quadrature gives", {
  set.seed(2)
  x <- cbind(1, rnorm(12))
  new <- cbind(1, runif(100, -3, 3))
  z <- seq(-7, 7, by = 0.02)
  for (size in c(300, 3e4)) {
    mu <- size * exp(x[, 2] / 2)
    cases <- list(
      list(poisson(), rpois(12, mu), NULL, \(y, eta) ppois(y, exp(eta))),
      list(family_negbin(), rnbinom(12, 8, mu = mu), 8, \(y, eta) pnbinom(y, 8, mu = exp(eta))),
      list(binomial(), rep(0:1, 6), NULL, \(y, eta) pbinom(y, 4 * size, plogis(eta)))
    )
    for (case in cases) {
      is_binomial <- case[[1]]$family == "binomial"
      prior <- prior_normal(0, if (is_binomial) 0.02 else 10)
      fit <- gkl_fit(x, case[[2]], case[[1]], prior, aux = case[[3]], method = "kl")
      eta <- predict(fit, new, se.fit = TRUE)
      for (tail in c(0.2, 0.025, 0.001)) {
        bounds <- bounds_of(fit, new, level = 1 - 2 * tail, trials = if (is_binomial) 4 * size)
        at_row <- function(i, y) sum(dnorm(z) * case[[4]](y[i], eta$fit[i] + eta$se.fit[i] * z))
        cdf <- function(y) 0.02 * vapply(1:10, at_row, 0, y)
        expect_gt(min(cdf(bounds[, 1]) - tail, cdf(bounds[, 2]) - 1 + tail), -2e-6)
        expect_lt(max(cdf(bounds[, 1] - 1) - tail, cdf(bounds[, 2] - 1) - 1 + tail), 2e-6)
      }
    }
  }
})

test_that("with an unknown size, bounds depend on the other rows only at near ties", {
  set.seed(3)
  x <- rnorm(50)
  new <- data.frame(x = runif(150, -2, 2))
  for (size in c(0.6, 5, 300)) {
    data <- data.frame(x, y = rnbinom(50, size, mu = 150 * exp(x / 3)))
    fit <- gkl_glm(y ~ x, family_negbin(), data, method = "kl")
    for (level in c(0.3, 0.95)) {
      many <- bounds_of(fit, new, level = level)
      parts <- lapply(split(new, rep(1:3, each = 50)), bounds_of, fit = fit, level = level)
      few <- do.call(rbind, parts)
      expect_lte(max(abs(many - few)), 1)
      for (k in which(many != few)) {
        nodes <- nodes_at(fit, c(1, new$x[row(many)[k]]))
        cdf <- expectation(nodes, \(eta, aux) pnbinom(min(many[k], few[k]), aux, mu = exp(eta)))
        expect_lt(abs(abs(2 * cdf - 1) - level) / 2, 1e-6)
      }
    }
  }
})

test_that("a far row does not throw the search off under very heavy tails", {
  set.seed(4)
  fit <- gkl_fit(cbind(1, rnorm(30)), rt(30, 1), family_student(0.5), prior_flat())
  new <- cbind(1, c(0, 1e3, -1e3, 0.3, 1e5, -1))
  alone <- t(vapply(1:6, \(i) bounds_of(fit, new[i, , drop = FALSE]), numeric(2)))
  expect_equal(bounds_of(fit, new), alone, tolerance = 1e-4, ignore_attr = TRUE)
})

test_that("continuous bounds leave the right tails, however wide the marginal", {
  set.seed(5)
  x <- rnorm(15)
  cases <- list(
    list(Gamma("log"), rgamma(15, 6), \(y, eta, aux) pgamma(y * aux / exp(eta), aux)),
    list(Gamma("log"), rgamma(15, 0.7), \(y, eta, aux) pgamma(y * aux / exp(eta), aux)),
    list(family_student(1), rt(15, 1), \(y, eta, aux) pt((y - eta) / aux, 1)),
    list(family_student(30), rnorm(15), \(y, eta, aux) pt((y - eta) / aux, 30))
  )
  for (case in cases) {
    fit <- gkl_glm(y ~ x, case[[1]], data.frame(x, y = case[[2]]), method = "kl")
    for (place in c(0, 4, 60)) {
      nodes <- nodes_at(fit, c(1, place))
      for (tail in c(0.025, 1e-6)) {
        bounds <- bounds_of(fit, data.frame(x = place), level = 1 - 2 * tail)
        cdf <- vapply(bounds, \(y) expectation(nodes, \(eta, aux) case[[3]](y, eta, aux)), 0)
        expect_lt(max(abs(cdf - c(tail, 1 - tail))), 2e-5 * tail)
      }
    }
  }
})

test_that("a row that repeats the last, and so starts at its answer, gets the same bounds", {
  set.seed(6)
  for (family in list(family_student(), family_laplace(), Gamma("log"))) {
    fit <- gkl_fit(cbind(1, rnorm(20)), rexp(20), family, prior_normal(0, 10))
    bounds <- bounds_of(fit, matrix(1, 6, 2))
    expect_equal(bounds, bounds[rep(1, 6), ], tolerance = 1e-6, ignore_attr = TRUE)
  }
})
