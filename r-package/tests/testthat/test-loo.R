# Leave-one-out against refits, and comparisons.

# The log predictive density of each row under a refit without one copy of it, with the same prior.
refitted <- function(x, y, family, log_density, frequency = rep(1, length(y)), ...) {
  z <- seq(-7, 7, by = 0.05)
  vapply(seq_along(y), function(i) {
    fit <- gkl_fit(x, y, family, frequency = replace(frequency, i, max(frequency[i] - 1, 0)), ...)
    nodes <- fit$posterior
    log(sum(vapply(seq_along(nodes$weight), function(k) {
      eta <- sum(x[i, ] * nodes$mean[, k]) + z * sqrt(sum((nodes$factor[[k]]$root %*% x[i, ])^2))
      nodes$weight[k] * sum(exp(log_density(y[i], eta, nodes$aux[k])) * dnorm(z)) * 0.05
    }, 0)))
  }, 0)
}

loo_errors <- function(x, y, family, log_density, ...) {
  gkl_loo(gkl_fit(x, y, family, ...))$pointwise - refitted(x, y, family, log_density, ...)
}

normal_density <- function(y, eta, aux) dnorm(y, eta, aux, log = TRUE)

test_that("a Gaussian model's estimate is exact, with or without a known sd", {
  x <- cbind(1, scale(stack.x))
  rownames(x) <- NULL
  errors <- function(...) {
    loo_errors(x, stack.loss, gaussian, normal_density, prior = prior_normal(0, 20), ...)
  }
  expect_lt(max(abs(errors(aux = 3))), 1e-8)
  expect_lt(max(abs(errors(aux = 3, frequency = rep(c(0, 0.5, 3), 7)))), 1e-8)
  spread <- prior_exponential(0.1)
  expect_lt(max(abs(errors(prior_spread = spread))), 2e-3)
  expect_lt(max(abs(errors(prior_spread = spread, frequency = rep(c(0, 0.5, 3), 7)))), 2e-3)
})

test_that("on birth weights and school absences it is within 0.05 a row and 0.3 in all", {
  skip_if_not_installed("MASS")
  prior <- prior_normal(0, 2.5)
  births <- model.matrix(~ scale(lwt) + factor(race) + smoke + ht + ui, MASS::birthwt)
  for (method in c("kl", "ep", "laplace")) {
    errors <- loo_errors(
      births, MASS::birthwt$low, binomial, function(y, eta, aux) y * eta - log1p(exp(eta)),
      prior = prior, method = method
    )
    expect_lt(max(abs(errors)), 0.05)
    expect_lt(abs(sum(errors)), 0.3)
  }
  errors <- loo_errors(
    model.matrix(~ Eth + Age, MASS::quine), MASS::quine$Days, family_negbin(),
    function(y, eta, aux) dnbinom(y, aux, mu = exp(eta), log = TRUE),
    prior = prior
  )
  expect_lt(max(abs(errors)), 0.05)
  expect_lt(abs(sum(errors)), 0.3)
})

test_that("a row that sways the fit is named", {
  data <- data.frame(x = c(1:11, 30), y = c(2, 1, 3, 2, 4, 3, 5, 4, 6, 8, 7, 2))
  estimate <- gkl_loo(gkl_glm(y ~ x, poisson, data))
  expect_equal(estimate$unreliable, c(`12` = 12))
  expect_output(print(estimate), "Unreliable for 1 row.*12")
  expect_length(gkl_loo(gkl_glm(y ~ x, poisson, data[-12, ]))$unreliable, 0)
})

test_that("a comparison holds the evidence and the paired differences", {
  small <- gkl_glm(mpg ~ wt, data = mtcars)
  large <- gkl_glm(mpg ~ wt + hp, family_student(), mtcars)
  table <- gkl_compare(small, robust = large)
  evidence <- exp(c(small$log_evidence, large$log_evidence))
  gaps <- gkl_loo(small)$pointwise - gkl_loo(large)$pointwise
  expect_identical(rownames(table), c("small", "robust"))
  expect_equal(table$bayes_factor, evidence / max(evidence))
  expect_equal(table$probability, evidence / sum(evidence))
  expect_equal(table$elpd_diff, c(sum(gaps), 0))
  expect_equal(table$se_diff, c(sqrt(32) * sd(gaps), 0))
  expect_equal(gkl_compare(list(small = small, robust = large)), table)
  expect_output(print(table), "lean on the priors")
})

test_that("fits that cannot be compared are refused, with the reason", {
  fit <- gkl_glm(carb ~ wt, poisson, mtcars)
  refused <- function(other, reason) {
    expect_error(gkl_compare(fit, other), reason, class = "gausskl_error")
  }
  refused(update(fit, subset = -1), "different rows")
  refused(update(fit, gear ~ .), "different responses")
  refused(update(fit, weights = gear), "different frequencies")
  refused(update(fit, method = "ep"), "different methods")
  refused(update(fit, prior = prior_flat()), "no evidence")
  refused(glm(carb ~ wt, poisson, mtcars), "not a fit")
  expect_error(gkl_compare(fit), "two or more")
  continuous <- update(fit, family = gaussian)
  expect_warning(gkl_compare(fit, continuous), class = "gausskl_warning_compare")
  gappy <- data.frame(y = c(1, 1, 0, 0, 1), a = c(NA, 2, 1, 3, 5), b = c(1, NA, 4, 2, 2))
  expect_error(
    gkl_compare(gkl_glm(y ~ a, binomial, gappy), gkl_glm(y ~ b, binomial, gappy)), "different rows"
  )
})
