# The beta family, through every reader, against dbeta and direct integration.

beta_density <- function(y, eta, aux, ...) dbeta(y, aux * plogis(eta), aux * plogis(-eta), ...)

beta_data <- function(rows, precision = 12) {
  set.seed(rows)
  x <- rnorm(rows)
  data.frame(x, y = rbeta(rows, precision * plogis(x - 1), precision * plogis(1 - x)))
}

test_that("a beta response must lie strictly inside (0, 1)", {
  expect_error(
    gkl_glm(y ~ 1, family_beta(), data.frame(y = c(0.2, 1, 0))),
    "strictly between 0 and 1 for the beta family, but row 2 is 1"
  )
  expect_error(expected_loglik(0.5, 0, 1, "beta"), "the precision of the beta family")
  expect_error(expected_loglik(0.5, 0, 1, "zeta"), "laplace, beta, .* or a log density")
})

test_that("the beta's expected log-likelihood is that of dbeta", {
  z <- seq(-9, 9, by = 0.01)
  for (aux in c(0.3, 12, 1e5)) {
    for (sd in c(0, 0.1, 1, 6)) {
      wanted <- 0.01 * sum(dnorm(z) * beta_density(0.2, sd * z - 1, aux, log = TRUE))
      expect_equal(expected_loglik(0.2, -1, sd, family_beta(), aux)$value, wanted, tolerance = 1e-8)
    }
  }
})

test_that("each method fits a beta regression as optim and direct integration do", {
  data <- beta_data(60)
  x <- cbind(1, data$x)
  joint <- function(w, aux) {
    sum(beta_density(data$y, x %*% w, aux, log = TRUE), dnorm(w, 0, 3, log = TRUE))
  }
  fit_by <- function(...) gkl_fit(x, data$y, family_beta(), prior_normal(0, 3), ...)
  mode <- optim(c(0, 0), \(w) -joint(w, 12), method = "BFGS", hessian = TRUE)
  laplace <- fit_by(aux = 12, method = "laplace")
  expect_equal(unname(coef(laplace)), mode$par, tolerance = 1e-4)
  expect_equal(unname(vcov(laplace)), solve(mode$hessian), tolerance = 1e-4)

  # The spread, 1 / sqrt(precision), has an exponential prior of mean 1.
  steps <- seq(-0.6, 0.6, by = 0.06)
  grid <- expand.grid(a = mode$par[1] + steps, b = mode$par[2] + steps, s = exp(steps - 1.25))
  mass <- exp(mapply(\(a, b, s) joint(c(a, b), s^-2) + log(s) - s, grid$a, grid$b, grid$s))
  exact <- cov.wt(grid[1:2], mass, method = "ML")
  for (method in c("kl", "ep", "laplace")) {
    fit <- fit_by(method = method)
    sds <- sqrt(diag(exact$cov))
    expect_lt(max(abs(coef(fit) - exact$center) / sds), if (method == "laplace") 0.1 else 0.01)
    expect_lt(max(abs(sqrt(diag(vcov(fit))) / sds - 1)), 0.02)
    expect_lt(abs(fit$log_evidence - log(sum(mass) * 0.06^3)), 0.02)
  }
})

test_that("the weights of a beta regression are frequencies", {
  data <- beta_data(20)
  data$w <- rep(1:2, 10)
  weighted <- gkl_glm(y ~ x, family_beta(), data, weights = w)
  repeated <- gkl_glm(y ~ x, "beta", data[rep(1:20, data$w), ])
  expect_equal(coef(weighted), coef(repeated), tolerance = 1e-6)
  expect_identical(family(weighted)$family, "beta")
  expect_output(print(summary(weighted)), "beta, logit link.*1/sqrt\\(precision\\)")
})

test_that("a beta regression predicts, and leaves residuals, by its own law", {
  data <- beta_data(25)
  fit <- gkl_glm(y ~ x, family_beta(), data, method = "kl")
  new <- data.frame(x = 1.5)
  nodes <- nodes_at(fit, c(1, 1.5))
  mean <- expectation(nodes, \(eta, aux) plogis(eta))
  square <- expectation(nodes, \(eta, aux) dlogis(eta) / (1 + aux) + plogis(eta)^2)
  found <- predict(fit, new, "observation", se.fit = TRUE)
  expect_equal(unname(c(found$fit, found$se.fit)), c(mean, sqrt(square - mean^2)), tolerance = 1e-8)
  bounds <- predict(fit, new, interval = "prediction")[2:3]
  cdf <- function(y) expectation(nodes, \(eta, aux) pbeta(y, aux * plogis(eta), aux * plogis(-eta)))
  expect_lt(max(abs(vapply(bounds, cdf, 0) - c(0.025, 0.975))), 1e-6)
  draws <- gkl_draws(fit, 20000, type = "observation", newdata = new)
  expect_lt(max(abs(ecdf(draws[, 1])(bounds) - c(0.025, 0.975))), 0.005)

  fit <- gkl_glm(y ~ x, family_beta(), data, aux = 12)
  mu <- unname(fitted(fit))
  loss <- beta_density(data$y, qlogis(data$y), 12, log = TRUE) -
    beta_density(data$y, qlogis(mu), 12, log = TRUE)
  expect_equal(unname(residuals(fit)), sign(data$y - mu) * sqrt(2 * abs(loss)))
  expect_equal(unname(residuals(fit, "pearson")), (data$y - mu) / sqrt(mu * (1 - mu) / 13))
})

test_that("leave-one-out, the check and a Gaussian process take the beta family", {
  data <- beta_data(60)
  x <- cbind(1, data$x)
  for (method in c("kl", "ep", "laplace")) {
    fit_to <- function(rows) {
      gkl_glm(y ~ x, family_beta(), data[rows, ], prior = prior_normal(0, 3), method = method)
    }
    refitted <- vapply(1:4, function(i) {
      nodes <- nodes_at(fit_to(-i), x[i, ])
      log(expectation(nodes, \(eta, aux) beta_density(data$y[i], eta, aux)))
    }, 0)
    fit <- fit_to(1:60)
    expect_lt(max(abs(gkl_loo(fit)$pointwise[1:4] - refitted)), 0.02)
    expect_lt(abs(gkl_check(fit)$log_evidence - fit$log_evidence), 0.05)

    # A linear kernel is the same model.
    kernel <- kernel_linear(sd = 3, centre = 0)
    process <- gkl_gp(x, data$y, family_beta(), kernel, mean = 0, aux = 12, method = method)
    linear <- gkl_fit(x, data$y, family_beta(), prior_normal(0, 3), aux = 12, method = method)
    expect_equal(unname(fitted(process)), unname(fitted(linear)), tolerance = 1e-4)
    learned <- gkl_gp(data$x, data$y, family_beta(), method = method)
    expect_lt(mean(abs(fitted(learned) - plogis(data$x - 1))), 0.04)
  }
})
