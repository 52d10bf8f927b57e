test_that("a zero-inflated posterior is the exact one", {
  d <- data.frame(y = c(0, 0, 0, 0, 0, 0, 1, 2, 2, 3, 3, 4, 5, 7), trials = 9)
  cases <- list(
    list(y ~ 1, poisson(), NULL, function(y, eta) dpois(y, exp(eta))),
    list(y ~ 1, family_negbin(), 4, function(y, eta) dnbinom(y, 4, mu = exp(eta))),
    list(cbind(y, trials - y) ~ 1, binomial(), NULL, function(y, eta) dbinom(y, 9, plogis(eta))),
    list(cbind(y, trials - y) ~ 1, family_betabinomial(), 12, function(y, eta) {
      a <- 12 * plogis(eta)
      choose(9, y) * beta(y + a, pmax(9 - y, 0) + 12 - a) / beta(a, 12 - a)
    })
  )
  for (case in cases) {
    fit <- gkl_glm(case[[1]], case[[2]], d, aux = case[[3]], ziformula = ~1,
      prior_intercept = prior_normal(0, 1.5), prior_zi = prior_normal(0, 1.5)
    )
    expect_named(coef(fit), c("(Intercept)", "zi:(Intercept)"))
    density <- function(w, y) (y == 0) * plogis(w[, 2]) + plogis(-w[, 2]) * case[[4]](y, w[, 1])
    exact <- grid_posterior(fit, function(w) {
      log_normals(w, 1.5) + over_rows(14, function(i) log(density(w, d$y[i])))
    })
    expect_exact_posterior(fit, exact)
    predictive <- vapply(0:60, function(y) sum(exact$weight * density(exact$w, y)), 0)
    found <- predict(fit, type = "observation", interval = "prediction", level = 0.8, se.fit = TRUE)
    mean <- sum(0:60 * predictive)
    upper <- sum(cumsum(predictive) < 0.9)
    expect_equal(unname(found$fit[1, ]), c(mean, 0, upper), tolerance = 0.01)
    expect_equal(found$se.fit[[1]], sqrt(sum((0:60 - mean)^2 * predictive)), tolerance = 0.01)
    zero <- sum(exact$weight * plogis(exact$w[, 2]))
    expect_equal(predict(fit, type = "zero")[[1]], zero, tolerance = 0.02)
  }
})

test_that("a posterior with a modelled spread is the exact one, for each family", {
  y <- c(0.21, 0.35, 0.42, 0.5, 0.55, 0.61, 0.68, 0.74, 0.9, 0.12, 0.3, 0.83)
  counts <- c(0, 1, 1, 2, 3, 3, 5, 6, 9, 12, 0, 11)
  cases <- list(
    list(y, gaussian(), function(y, eta, s) dnorm(y, eta, s)),
    list(y, family_student(4), function(y, eta, s) dt((y - eta) / s, 4) / s),
    list(y, Gamma("log"), function(y, eta, s) dgamma(y, s^-2, s^-2 / exp(eta))),
    list(y, family_lognormal(), function(y, eta, s) dlnorm(y, eta, s)),
    list(y, family_weibull(), function(y, eta, s) dweibull(y, 1 / s, exp(eta))),
    list(y, family_beta(), function(y, eta, s) dbeta(y, plogis(eta) / s^2, plogis(-eta) / s^2)),
    list(counts, family_negbin(), function(y, eta, s) dnbinom(y, s^-2, mu = exp(eta))),
    list(cbind(counts, 12 - counts), family_betabinomial(), function(y, eta, s) {
      a <- plogis(eta) / s^2
      b <- plogis(-eta) / s^2
      exp(lchoose(12, y) + lbeta(y + a, 12 - y + b) - lbeta(a, b))
    })
  )
  for (case in cases) {
    response <- case[[1]]
    fit <- gkl_glm(response ~ 1, case[[2]], dispformula = ~1,
      prior_intercept = prior_normal(0, 1), prior_disp = prior_normal(0, 1)
    )
    expect_exact_posterior(fit, grid_posterior(fit, points = 91, function(w) {
      density <- function(i) suppressWarnings(case[[3]](response[i], w[, 1], exp(w[, 2])))
      log_normals(w, 1) + over_rows(12, function(i) log(density(i)))
    }))
  }
})

test_that("zeros with an unknown or a modelled size are the exact posterior", {
  y <- c(0, 0, 0, 0, 0, 0, 0, 1, 2, 2, 3, 4, 4, 6, 7, 9, 13, 20)
  log_likelihood <- function(w) {
    over_rows(18, function(i) {
      own <- dnbinom(y[i], exp(-2 * w[, 3]), mu = exp(w[, 1]))
      log((y[i] == 0) * plogis(w[, 2]) + plogis(-w[, 2]) * own)
    })
  }
  fit_of <- function(...) {
    gkl_glm(y ~ 1, family_negbin(), ziformula = ~1, prior_intercept = prior_normal(0, 1),
      prior_zi = prior_normal(0, 1), ...
    )
  }
  modelled <- fit_of(dispformula = ~1, prior_disp = prior_normal(0, 1))
  exact <- grid_posterior(modelled, points = 37, function(w) log_normals(w, 1) + log_likelihood(w))
  expect_exact_posterior(modelled, exact)
  # The same grid, under an exponential prior on the spread.
  change <- exact$w[, 3] - exp(exact$w[, 3]) - dnorm(exact$w[, 3], log = TRUE)
  weight <- exact$weight * exp(change)
  unknown <- fit_of(prior_spread = prior_exponential(1))
  expect_lt(abs(unknown$log_evidence - exact$evidence - log(sum(weight))), 0.03)
  mean <- colSums(weight * exact$w[, 1:2]) / sum(weight)
  expect_lt(max(abs(unknown$mean - mean) / unknown$sd), 0.04)
})

test_that("a spread that the data only bound from above is seen to be skewed", {
  counts <- data.frame(y = 0:14, copies = round(3000 * dpois(0:14, 4)))
  fit <- gkl_glm(y ~ 1, family_negbin(), counts, weights = copies, dispformula = ~1,
    prior_intercept = prior_normal(0, 2), prior_disp = prior_normal(0, 2)
  )
  expect_gt(fit$correction$error, 0.27)
  expect_exact_posterior(fit, grid_posterior(fit, function(w) {
    log_normals(w, 2) + over_rows(15, function(i) {
      counts$copies[i] * dnbinom(i - 1, exp(-2 * w[, 2]), mu = exp(w[, 1]), log = TRUE)
    })
  }))
})

test_that("an offset stays in its own part", {
  d <- transform(simulated_zeros(), two = 2)
  fit_of <- function(formula, ziformula) {
    gkl_glm(formula, poisson(), d, ziformula = ziformula, prior = prior_flat(),
      prior_intercept = prior_flat(), prior_zi = prior_flat()
    )
  }
  plain <- fit_of(y ~ x, ~z)
  in_zeros <- fit_of(y ~ x, ~ z + offset(two))
  expect_equal(coef(in_zeros), coef(plain) - c(0, 0, 2, 0), tolerance = 1e-3)
  expect_equal(coef(fit_of(y ~ x + offset(two), ~z)), coef(plain) - c(2, 0, 0, 0), tolerance = 1e-3)
  expect_equal(predict(in_zeros, d[1:3, ], "response"), fitted(plain)[1:3], tolerance = 1e-3)
})

test_that("the units of the response change nothing but the units", {
  d <- transform(cars, g = gl(10, 1, 50))
  for (formula in list(dist ~ speed, dist ~ speed + (1 | g))) {
    fit <- gkl_glm(formula, gaussian(), d, dispformula = ~speed, method = "kl")
    scaled <- update(fit, data = transform(d, dist = 1e9 * dist))
    expect_equal(fitted(scaled), 1e9 * fitted(fit), tolerance = 1e-4)
    spread <- predict(fit, type = "spread")
    expect_equal(predict(scaled, type = "spread"), 1e9 * spread, tolerance = 1e-4)
  }
})

test_that("precisions are an offset of the spread", {
  d <- transform(cars, w = 1 + seq_len(50) %% 4)
  weighted <- gkl_glm(dist ~ speed, gaussian(), d, weights = w, dispformula = ~1, method = "kl",
    prior = prior_flat(), prior_intercept = prior_flat(), prior_disp = prior_flat()
  )
  moved <- update(weighted, weights = NULL, dispformula = ~ offset(-log(w) / 2))
  expect_equal(coef(weighted), coef(moved), tolerance = 1e-5)
  expect_equal(coef(weighted)[1:2], coef(lm(dist ~ speed, d, weights = w)), tolerance = 1e-5)
})

test_that("a censored response has survreg's mode, with a scale for each stratum", {
  skip_if_not_installed("survival")
  strata <- survival::strata
  peer <- survival::survreg(survival::Surv(time, status) ~ age + strata(sex), survival::lung)
  fit <- gkl_glm(survival::Surv(time, status) ~ age, family_weibull(), survival::lung,
    dispformula = ~ 0 + factor(sex), prior = prior_flat(), prior_intercept = prior_flat(),
    prior_disp = prior_flat(), method = "laplace"
  )
  expect_equal(unname(coef(fit)), unname(c(coef(peer), log(peer$scale))), tolerance = 1e-4)
  expect_equal(unname(vcov(fit)), unname(vcov(peer)), tolerance = 1e-3)
})

test_that("draws, simulations and leave-one-out agree with the predictions", {
  d <- simulated_zeros()
  fit <- gkl_glm(y ~ x + (1 | g), poisson(), d, ziformula = ~z)
  for (type in c("link", "response", "conditional", "zero")) {
    found <- predict(fit, d[1:4, ], type, interval = "credible")
    draws <- gkl_draws(fit, 8000, type, d[1:4, ])
    summary <- cbind(colMeans(draws), t(apply(draws, 2, quantile, c(0.025, 0.975))))
    expect_lt(max(abs(found - summary) / apply(draws, 2, sd)), 0.15)
  }
  simulated <- as.matrix(simulate(fit, 100, seed = 1))
  expect_equal(mean(simulated == 0), mean(d$y == 0), tolerance = 0.03)
  expect_equal(mean(simulated), mean(fitted(fit)), tolerance = 0.02)
  expect_equal(sd(residuals(fit)), 1, tolerance = 0.1)
  by_draws <- -log(colMeans(exp(-gkl_draws(fit, 4000, "log_lik"))))
  expect_lt(max(abs(gkl_loo(fit)$pointwise - by_draws)), 0.06)
  plain <- gkl_glm(y ~ x, poisson(), d)
  expect_gt(gkl_compare(fit, plain)$probability[1], 0.999)
})

test_that("the plot shows the mean with its zeros", {
  fit <- gkl_glm(y ~ z, poisson(), simulated_zeros(), ziformula = ~z, method = "kl")
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  drawn <- plot(fit, "prediction")
  expect_equal(drawn$fit, unname(predict(fit, data.frame(z = drawn$grid), "response")))
})

test_that("a pairing that cannot work is refused with its reason", {
  d <- simulated_zeros(40)
  fit_of <- function(family, ..., formula = y ~ x) gkl_glm(formula, family, d, ...)
  expect_error(fit_of(gaussian(), ziformula = ~1), "adds zeros to counts")
  expect_error(fit_of(binomial(), ziformula = ~1, formula = y > 0 ~ x), "one trial")
  expect_error(fit_of(poisson(), dispformula = ~x), "negbin")
  expect_error(fit_of(family_laplace(), dispformula = ~x), "kink")
  expect_error(fit_of(gaussian(), dispformula = ~x, aux = 1), "`aux` cannot fix")
  expect_error(gkl_glm(y ~ x, gaussian(), d, se = z^2, dispformula = ~x), "nothing to model")
  expect_error(fit_of(poisson(), prior_zi = prior_normal(0, 1)), "no `ziformula`")
  fit <- fit_of(poisson(), ziformula = ~z, method = "kl")
  expect_error(predict(fit, type = "spread"), "needs a fit with a `dispformula`")
  expect_error(residuals(fit, "deviance"), "no saturated")
})
