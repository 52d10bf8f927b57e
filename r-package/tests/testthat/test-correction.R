# The exact posterior of one coefficient, on a fine grid.
on_grid <- function(log_density, from, to) {
  w <- seq(from, to, length.out = 200001)
  density <- exp(log_density(w))
  mass <- density / sum(density)
  centre <- sum(mass * w)
  list(
    w = w, mass = mass, mean = centre, sd = sqrt(sum(mass * (w - centre)^2)),
    log_evidence = log(sum(density) * (w[2] - w[1])),
    quantile = function(p) w[findInterval(p, cumsum(mass)) + 1]
  )
}

no_events <- gkl_fit(matrix(1, 25), numeric(25), binomial(), prior_normal(0, 5))
no_events_truth <- on_grid(
  function(w) dnorm(w, 0, 5, log = TRUE) + 25 * plogis(-w, log.p = TRUE), -40, 5
)

test_that("a skewed posterior has the exact moments, interval and evidence", {
  truth <- no_events_truth
  expect_posterior(no_events, truth, 0.01)
  expect_lt(max(abs(confint(no_events) - truth$quantile(c(0.025, 0.975)))) / truth$sd, 0.04)
  expect_equal(sqrt(drop(vcov(no_events))), truth$sd, tolerance = 0.01)
  expect_output(print(summary(no_events)), "corrected by importance sampling")
})

test_that("a named method stays uncorrected", {
  plain <- update(no_events, method = "kl")
  expect_null(plain$correction)
  expect_gt(max(abs(confint(plain) - no_events_truth$quantile(c(0.025, 0.975)))), 1.5)
})

test_that("predictions follow the corrected posterior", {
  truth <- no_events_truth
  link <- predict(no_events, matrix(c(2, NA)), interval = "credible")
  expect_lt(max(abs(link[1, 2:3] - 2 * truth$quantile(c(0.025, 0.975)))) / truth$sd, 0.08)
  expect_true(all(is.na(link[2, ])))
  risk <- predict(no_events, matrix(1), type = "response", se.fit = TRUE)
  average <- sum(truth$mass * plogis(truth$w))
  expect_equal(unname(risk$fit) / average, 1, tolerance = 0.01)
  spread <- sqrt(sum(truth$mass * (plogis(truth$w) - average)^2))
  expect_equal(unname(risk$se.fit) / spread, 1, tolerance = 0.02)
})

test_that("the mean of a rate is right under a heavy-tailed prior", {
  fit <- gkl_fit(matrix(1, 6), numeric(6), poisson(), prior_student(3, 0, 2.5))
  truth <- on_grid(function(w) dt(w / 2.5, 3, log = TRUE) - 6 * exp(w), -2000, 3)
  rate <- predict(fit, matrix(1), type = "response")
  expect_equal(unname(rate) / sum(truth$mass * exp(truth$w)), 1, tolerance = 0.02)
})

test_that("draws follow the corrected posterior, in the directions that were not sampled too", {
  set.seed(1)
  groups <- data.frame(g = gl(2, 200), x = rnorm(400))
  groups$y <- rpois(400, c(20, 0)[groups$g] * exp(groups$x / 5))
  fit <- gkl_glm(y ~ g + x, poisson(), groups)
  expect_identical(fit$correction$remedy, "sample")
  draws <- gkl_draws(fit, 1e5)[, fit$names]
  expect_lt(max(abs(colMeans(draws) - fit$mean) / fit$sd), 0.015)
  expect_lt(max(abs(cov(draws) - vcov(fit)) / outer(fit$sd, fit$sd)), 0.03)
  ends <- t(apply(draws, 2, quantile, c(0.025, 0.975)))
  expect_lt(max(abs(ends - confint(fit)) / fit$sd), 0.07)
  expect_gt(mean(ends["g2", ] - fit$mean[["g2"]]) / -fit$sd[["g2"]], 0.3)
})

test_that("the correction uses no random numbers, and survives saving", {
  set.seed(1)
  state <- .Random.seed
  again <- update(no_events)
  expect_identical(.Random.seed, state)
  expect_identical(confint(unserialize(serialize(again, NULL))), confint(no_events))
})

test_that("a posterior that is close to Gaussian is left as it is", {
  pima <- pima_design()
  fit <- gkl_fit(pima$x, pima$y, binomial(), prior_normal(0, 2.5))
  expect_identical(fit$correction$remedy, "gaussian")
  expect_identical(fit$mean, update(fit, method = "kl")$mean)
})

test_that("a fit that no correction can be trusted on warns", {
  groups <- data.frame(g = gl(120, 4), y = rep(c(0, 3), each = 4, length.out = 480))
  expect_warning(gkl_glm(y ~ g, poisson(), groups), class = "gausskl_warning_uncorrected")
})

test_that("quantile regression has the sandwich's sds when the noise is not Laplace", {
  set.seed(1)
  x <- runif(20000, 0, 2)
  y <- x + rnorm(20000)
  fit <- gkl_glm(y ~ x, family_laplace(0.9))
  sandwich <- 0.3 / dnorm(qnorm(0.9)) * sqrt(diag(solve(crossprod(cbind(1, x)))))
  expect_lt(max(abs(fit$sd / sandwich - 1)), 0.1)
})

test_that("intervals cover coefficients that are drawn from the prior", {
  found <- run_calibration(1:400)
  expect_lt(abs(mean(found$half) - 0.5), 0.01 + 2 * sd(found$half) / 20)
  expect_lt(abs(mean(found$most) - 0.95), 0.01 + 2 * sd(found$most) / 20)
})

test_that("overlapping modes are corrected, and checked, without counting any mass twice", {
  fit <- gkl_fit(matrix(1), 4.5, gaussian(), prior_cauchy(0, 0.02), aux = 1)
  truth <- on_grid(function(w) dcauchy(w, 0, 0.02, log = TRUE) + dnorm(4.5, w, log = TRUE), -8, 12)
  expect_length(fit$posterior$weight, 2)
  expect_posterior(fit, truth, 0.02)
  set.seed(1)
  expect_lt(abs(gkl_check(fit, 40000)$log_evidence - truth$log_evidence), 0.02)
  expect_equal(mean(gkl_draws(fit, 20000) < 1), sum(truth$mass[truth$w < 1]), tolerance = 0.1)
})
