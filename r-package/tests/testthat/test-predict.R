# Summaries, predictions and draws, against integrals that R does for itself.

test_that("intervals and signs are those of the mixture, at any level", {
  for (rows in list(1:3, c(1, 9, 20, 31, 44), 1:50)) {
    fit <- gkl_glm(dist ~ speed, data = cars[rows, ])
    nodes <- nodes_at(fit, c(1, 0))
    cdf <- function(x) sum(nodes$weight * pnorm(x, nodes$mean, nodes$sd))
    for (level in c(0.01, 0.5, 0.95, 1 - 1e-6)) {
      bounds <- confint(fit, "(Intercept)", level)
      tails <- c(cdf(bounds[1]), 1 - cdf(bounds[2]))
      expect_equal(tails / (1 - level), c(0.5, 0.5), tolerance = 1e-7)
    }
    table <- coef(summary(fit))
    expect_equal(table[1, "p_sign"], max(cdf(0), 1 - cdf(0)))
    expect_equal(table[, "sd"], sqrt(diag(vcov(fit))))
    expect_equal(table[, "mean"], coef(fit))
  }
})

test_that("under flat priors a Gaussian model has Student's intervals", {
  # A flat prior on the sd costs one degree of freedom.
  fit <- gkl_glm(dist ~ speed,
    data = cars[1:12, ], prior = prior_flat(), prior_intercept = prior_flat(),
    prior_spread = prior_exponential(1e-9)
  )
  new <- data.frame(speed = c(5, 30))
  reference <- lm(dist ~ speed, cars[1:12, ])
  scale <- sigma(reference) * sqrt(10 / 9)
  for (interval in c("confidence", "prediction")) {
    exact <- predict(reference, new, interval = interval, scale = scale, df = 9)
    expect_equal(predict(fit, new, interval = interval), exact, tolerance = 1e-3)
  }
})

test_that("response means, sds and predictive quantiles integrate over the posterior", {
  set.seed(1)
  data <- data.frame(x = seq(-1, 1, length.out = 25))
  counts <- function(eta, size) rnbinom(25, size, mu = exp(eta + data$x))
  laplace <- function(u) ifelse(u < 0, 0.3 * exp(0.7 * u), 1 - 0.7 * exp(-0.3 * u))
  cases <- list(
    list(poisson(), counts(1, 1e9), exp, \(y, eta, aux) ppois(y, exp(eta))),
    list(poisson(), counts(9, 1e9), exp, \(y, eta, aux) ppois(y, exp(eta))),
    list(family_negbin(), counts(2, 3), exp, \(y, eta, aux) pnbinom(y, aux, mu = exp(eta))),
    list(family_negbin(), counts(9, 3), exp, \(y, eta, aux) pnbinom(y, aux, mu = exp(eta))),
    list(binomial(), data$x > rnorm(25), plogis, \(y, eta, aux) pbinom(y, 40, plogis(eta))),
    list(Gamma("log"), rgamma(25, 3), exp, \(y, eta, aux) pgamma(y, aux, aux / exp(eta))),
    list(family_student(3), rt(25, 3), identity, \(y, eta, aux) pt((y - eta) / aux, 3)),
    list(family_laplace(0.3), rnorm(25), identity, \(y, eta, aux) laplace(2 * (y - eta) / aux))
  )
  for (case in cases) {
    data$y <- case[[2]]
    fit <- gkl_glm(y ~ x, case[[1]], data, method = "kl")
    trials <- if (case[[1]]$family == "binomial") 40
    # Many rows at once take other paths than one does.
    many <- data.frame(x = c(0.2, 1.5, 6, runif(200, -6, 6)))
    together <- predict(fit, many, "observation", FALSE, "prediction", 0.9, trials = trials)
    for (x in c(0.2, 1.5, 6)) {
      nodes <- nodes_at(fit, c(1, x))
      mean <- expectation(nodes, function(eta, aux) case[[3]](eta))
      sd <- sqrt(expectation(nodes, function(eta, aux) (case[[3]](eta) - mean)^2))
      got <- predict(fit, data.frame(x), "response", TRUE, "credible")
      expect_equal(unname(c(got$fit[1], got$se.fit)), c(mean, sd), tolerance = 1e-6)
      expect_equal(got$fit[-1], case[[3]](predict(fit, data.frame(x), interval = "credible")[-1]))

      bounds <- predict(fit, data.frame(x), "obs", FALSE, "prediction", 0.9, trials = trials)
      expect_equal(together[match(x, many$x), ], bounds[1, ], tolerance = 1e-5)
      cdf <- function(at) vapply(at, \(y) expectation(nodes, \(eta, aux) case[[4]](y, eta, aux)), 0)
      if (case[[1]]$family %in% c("poisson", "negbin", "binomial")) {
        expect_true(all(cdf(bounds[-1]) > c(0.05, 0.95) - 1e-5))
        expect_true(all(cdf(bounds[-1] - 1) < c(0.05, 0.95) + 1e-5))
      } else {
        expect_lt(max(abs(cdf(bounds[-1]) - c(0.05, 0.95))), 1e-5)
      }
    }
  }
})

test_that("with a known aux too, many rows get the bounds that each gets alone", {
  new <- data.frame(wt = seq(-3, 9, length.out = 100))
  for (family in list(Gamma("log"), family_student(1), family_laplace(0.2))) {
    fit <- gkl_glm(mpg ~ wt, family, mtcars, aux = 3)
    alone <- sapply(split(new, 1:100), predict, object = fit, interval = "prediction")
    gaps <- predict(fit, new, interval = "prediction") - t(alone)
    expect_lt(max(abs(gaps) / (alone[3, ] - alone[2, ])), 1e-5)
  }
})

test_that("a narrow posterior of a large rate is not missed", {
  fit <- gkl_fit(matrix(0), 0, poisson, prior_normal(log(200), 0.01))
  expect_equal(predict(fit, matrix(1), type = "response"), 200.01000025, tolerance = 1e-10)
})

test_that("draws have the moments of the fit, and simulated responses those of its predictions", {
  set.seed(2)
  fits <- list(
    gkl_glm(mpg ~ wt, data = mtcars[1:14, ]), gkl_glm(carb ~ wt, family_negbin(), mtcars),
    gkl_glm(mpg ~ wt, Gamma("log"), mtcars), gkl_glm(mpg ~ wt, family_laplace(0.2), mtcars),
    gkl_glm(cbind(carb, gear) ~ wt, binomial("cloglog"), mtcars)
  )
  for (fit in fits) {
    draws <- gkl_draws(fit, 4e4)
    expect_lt(max(abs(colMeans(draws)[1:2] - coef(fit)) / fit$sd), 0.02)
    expect_equal(c(cov(draws[, 1:2]) / vcov(fit)), rep(1, 4), tolerance = 0.04)
    if (ncol(draws) == 3) expect_lt(abs(mean(draws[, "aux"] < fit$aux_interval[2]) - 0.975), 0.004)
    simulated <- gkl_draws(fit, 2e4, "observation")
    predicted <- predict(fit, type = "observation", se.fit = TRUE)
    expect_lt(max(abs(colMeans(simulated) - predicted$fit) / predicted$se.fit), 0.03)
    expect_equal(apply(simulated, 2, sd), predicted$se.fit, tolerance = 0.02)
  }
})

test_that("one seed gives the same coefficients to every type of draw", {
  fit <- gkl_glm(carb ~ wt, family_negbin(), mtcars, offset = log(gear))
  seeded <- function(...) with_seed(3, gkl_draws(fit, 70, ...))[, ]
  w <- seeded()
  eta <- sweep(w[, 1:2] %*% t(model.matrix(fit)), 2, log(mtcars$gear), "+")
  expect_equal(seeded("link"), eta)
  expect_equal(seeded("response", mtcars[5:9, ]), exp(eta[, 5:9]))
  log_lik <- dnbinom(rep(mtcars$carb, each = 70), w[, "aux"], mu = exp(eta), log = TRUE)
  expect_equal(c(seeded("log_lik")), c(log_lik))
  expect_equal(seeded("log_lik", mtcars), seeded("log_lik"))
})

test_that("new rows bring their own trials, and keep the meaning of a factor response", {
  cars <- transform(mtcars, n = carb + gear, box = ifelse(am == 1, "manual", "auto"))
  paired <- gkl_glm(cbind(carb, gear) ~ wt, binomial, cars)
  for (fit in list(paired, gkl_glm(carb / n ~ wt, binomial, cars, weights = n))) {
    expect_equal(predict(fit, cars, "obs"), cars$n * fitted(fit))
    expect_error(predict(fit, cars["wt"], "obs"), class = "gausskl_error_argument")
    expect_equal(predict(fit, cars["wt"], "obs", trials = 1), fitted(fit))
    expect_equal(predict(fit, cars, interval = "pred"), predict(fit, interval = "pred"))
  }
  fit <- gkl_glm(box ~ wt, binomial, cars)
  seeded <- function(...) with_seed(3, gkl_draws(fit, 5, "log_lik", ...))[, 1:2]
  expect_equal(seeded(cars[1:2, ]), seeded())
})

test_that("simulate keeps the form of the response, and the user's seed", {
  set.seed(4)
  state <- .Random.seed
  fit <- gkl_glm(factor(am, labels = c("auto", "manual")) ~ wt, binomial, mtcars)
  expect_identical(simulate(fit, 2, seed = 1), simulate(fit, 2, seed = 1))
  expect_identical(.Random.seed, state)
  expect_identical(levels(simulate(fit)$sim_1), c("auto", "manual"))
  pairs <- simulate(gkl_glm(cbind(carb, gear) ~ wt, binomial, mtcars))
  expect_equal(unname(rowSums(pairs$sim_1)), mtcars$carb + mtcars$gear)
  custom <- gkl_glm(carb ~ wt, family_custom(\(eta, y) dpois(y, exp(eta), log = TRUE)), mtcars)
  expect_error(simulate(custom), "custom", class = "gausskl_error_unsupported")
})

test_that("residuals are glm's, about the posterior mean", {
  for (family in list(gaussian(), poisson(), Gamma("log"), binomial())) {
    y <- if (family$family == "binomial") mtcars$carb / 8 else mtcars$carb
    weights <- if (family$family == "binomial") rep(8, 32) else mtcars$gear
    fit <- gkl_glm(y ~ wt, family, mtcars, weights = weights)
    mu <- fitted(fit)
    expect_equal(residuals(fit, "response"), y - mu)
    expect_equal(residuals(fit, "pearson"), (y - mu) * sqrt(weights / family$variance(mu)))
    expect_equal(residuals(fit), sign(y - mu) * sqrt(family$dev.resids(y, mu, weights)))
  }
  skip_if_not_installed("MASS")
  fit <- gkl_glm(breaks ~ wool, family_negbin(), warpbreaks)
  deviances <- MASS::negative.binomial(fit$aux)$dev.resids(warpbreaks$breaks, fitted(fit), 1)
  expect_equal(residuals(fit)^2, deviances)
})

test_that("many rows give what each gives alone, dense or sparse, on any number of threads", {
  skip_if_not_installed("Matrix")
  set.seed(5)
  fit <- gkl_fit(cbind(1, mtcars$wt), mtcars$mpg, gaussian, prior_normal(0, 50))
  x <- cbind(1, rnorm(7e4, 3, 3))
  x[40000, 2] <- NA
  all <- predict(fit, x, interval = "prediction")
  some <- c(1, 32768, 32769, 40000, 7e4)
  expect_equal(all[some, ], predict(fit, x[some, ], interval = "prediction"), tolerance = 1e-12)
  expect_identical(which(is.na(all[, "upr"])), 40000L)
  before <- gkl_threads(1)
  on.exit(gkl_threads(before))
  expect_equal(predict(fit, Matrix::Matrix(x, sparse = TRUE), interval = "prediction"), all)
})

test_that("a latent model is read block by block", {
  x <- cbind(a = 1, b = mtcars$wt)
  halves <- lapply(list(1:20, 21:32), \(rows) gkl_site(x[rows, ], mtcars$carb[rows], poisson))
  latent <- gkl_latent(halves, prior_normal(0, 3))
  whole <- gkl_fit(x, mtcars$carb, poisson, prior_normal(0, 3))
  expect_equal(predict(latent, interval = "prediction"), predict(whole, interval = "prediction"))
  expect_equal(predict(latent, c(b = 2, a = 1), "response"), predict(whole, 1:2, "response"))
  expect_equal(residuals(latent), residuals(whole))
  expect_equal(gkl_loo(latent)$pointwise, gkl_loo(whole)$pointwise)
  expect_output(print(summary(latent)), "Latent linear model")
})

test_that("structured and wide fits are read through their factors", {
  skip_if_not_installed("Matrix")
  set.seed(7)
  x <- Matrix::rsparsematrix(60, 300, 0.2)
  y <- rpois(60, 2)
  settings <- list(
    list(), list(covariance = "diagonal"), list(covariance = "banded", width = 3),
    list(covariance = "chevron", width = 5)
  )
  for (setting in settings) {
    fit <- do.call(gkl_fit, c(list(x, y, poisson, prior_normal(0, 0.3), method = "kl"), setting))
    cov <- vcov(fit)
    expect_equal(sqrt(diag(cov)), fit$sd)
    expect_equal(predict(fit, se.fit = TRUE)$se.fit^2, Matrix::rowSums(x %*% cov * x))
    expect_equal(apply(gkl_draws(fit, 2000), 2, sd), fit$sd, tolerance = 0.03)
    if (length(setting) == 0) next
    expect_output(print(summary(fit)), "run low")
    expect_error(gkl_loo(fit), "`covariance`", class = "gausskl_error_unsupported")
    expect_named(gkl_compare(fit, fit), c("log_evidence", "bayes_factor", "probability"))
  }
})

test_that("a saved fit predicts the same in a new process", {
  fit <- gkl_glm(mpg ~ poly(wt, 2) + factor(cyl), family_student(), mtcars)
  files <- c(tempfile(), tempfile())
  saveRDS(fit, files[1])
  code <- "library(gausskl); files <- commandArgs(TRUE);
    saveRDS(predict(readRDS(files[1]), mtcars[1:3, ], interval = 'prediction'), files[2])"
  system2(file.path(R.home("bin"), "Rscript"), shQuote(c("-e", gsub("\n", "", code), files)))
  expect_identical(readRDS(files[2]), predict(fit, mtcars[1:3, ], interval = "prediction"))
})

test_that("bad requests and damaged fits get errors that name the argument", {
  fit <- gkl_glm(carb ~ wt, poisson, mtcars)
  expect_error(predict(fit, type = "terms"), "`type`", class = "gausskl_error")
  expect_error(predict(fit, level = 95), "`level`")
  expect_error(predict(fit, new_data = mtcars), "`new_data`")
  expect_error(predict(fit, trials = 3), "`trials`")
  expect_error(predict(fit, type = "link", interval = "prediction"), "`interval`")
  expect_error(predict(fit, data.frame(wt = Inf)), "`newdata`")
  expect_error(confint(fit, "hp"), "hp")
  expect_error(gkl_draws(fit, 1e9, "link"), class = "gausskl_error_size")
  fit$posterior$mean <- 1
  for (reader in list(summary, vcov, predict, gkl_draws, gkl_loo, residuals)) {
    expect_error(reader(fit), "damaged")
  }
})

test_that("a long table is cut short, and names stay text", {
  set.seed(6)
  x <- matrix(rnorm(700), 10, dimnames = list(NULL, paste0("%s", 1:70)))
  printed <- capture.output(summary(gkl_fit(x, rnorm(10), gaussian, prior_normal(0, 1), aux = 1)))
  expect_match(printed, "40 more coefficients", all = FALSE)
  expect_match(printed, "^%s30 ", all = FALSE)
})

test_that("the plots draw the fit's own numbers", {
  pdf(NULL)
  on.exit(dev.off())
  fit <- gkl_glm(mpg ~ log(wt) + factor(cyl), data = mtcars, subset = hp < 300)
  expect_equal(plot(fit)$outer, confint(fit)[-1, ], ignore_attr = TRUE)
  expect_equal(plot(fit, per_sd = TRUE)$mean[1], coef(fit)[[2]] * sd(model.matrix(fit)[, 2]))
  curves <- plot(fit, "prior", which = "log(wt)")
  expect_equal(sum(curves$posterior) * diff(curves$x[1:2]), 1, tolerance = 1e-3)
  expect_equal(curves$prior, dnorm(curves$x, 0, fit$prior$scale[2]))
  band <- plot(fit, "prediction")
  expect_equal(band$x, mtcars$wt[mtcars$hp < 300])
  expect_equal(band$fit, unname(predict(fit, data.frame(wt = band$grid, cyl = 8))))
  expect_equal(plot(fit, "prediction", "cyl")$grid, c(4, 6, 8))
  from_matrix <- gkl_fit(cbind(1, mtcars$wt), mtcars$am, binomial, prior_normal(0, 10))
  band <- plot(from_matrix, "prediction")
  expect_equal(band$fit, predict(from_matrix, cbind(1, band$grid), "response"))
  expect_error(plot(fit, which = "hp"), "hp")
  expect_error(plot(fit, "prediction", "hp"), "wt, cyl")
})

test_that("overflow gives an infinite response or an error, never NaN", {
  fit <- gkl_fit(c(1, 2), c(3, 9), family_negbin(), prior_normal(0, 1), aux = 1e-3)
  far <- predict(fit, 1e4, type = "response", se.fit = TRUE)
  expect_identical(c(far$fit, far$se.fit), c(Inf, Inf))
  expect_false(anyNA(gkl_draws(fit, 50, "observation", 1e4)))
  expect_error(predict(fit, 1e300, se.fit = TRUE), "`newdata`", class = "gausskl_error_numeric")
  sure <- gkl_fit(1, 1, binomial(), prior_normal(1e30, 1))
  expect_identical(predict(sure, 1, type = "response", se.fit = TRUE)$se.fit, 0)
})

test_that("a field that contradicts the others is damage", {
  fit <- gkl_glm(am ~ wt, binomial("probit"), mtcars, weights = gear)
  for (path in list(c("posterior", "centre"), c("likelihood", "link"), c("data", "weights"))) {
    damaged <- fit
    damaged[[path]] <- NULL
    expect_error(predict(damaged), "`fit` is damaged", class = "gausskl_error")
  }
})

test_that("a chevron on wide counts converges", {
  skip_if_not_installed("Matrix")
  for (seed in 1:20) {
    set.seed(seed)
    x <- Matrix::rsparsematrix(60, 300, 0.2)
    y <- rpois(60, 2)
    fit <- gkl_fit(x, y, poisson, prior_normal(0, 0.3), covariance = "chevron", width = 5)
    expect_lt(fit$iterations, 60)
  }
})
