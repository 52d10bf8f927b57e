# The methods for other packages' generics, called through those packages.

counts <- gkl_glm(breaks ~ wool + tension, family_negbin(), warpbreaks)

test_that("broom tidies, glances and augments", {
  skip_if_not_installed("broom")
  table <- broom::tidy(counts, conf.int = TRUE, conf.level = 0.9, exponentiate = TRUE)
  expect_s3_class(table, "tbl_df")
  expect_identical(table$term, names(coef(counts)))
  expect_equal(table$conf.high, unname(exp(confint(counts, level = 0.9)[, 2])))
  expect_named(broom::tidy(counts), c("term", "estimate", "std.error", "p.sign"))
  expect_identical(broom::glance(counts)$log_evidence, counts$log_evidence)
  rows <- broom::augment(counts, type.predict = "response", se_fit = TRUE, interval = "prediction")
  expect_equal(rows$.fitted, unname(fitted(counts)))
  expect_named(rows[-(1:3)], c(".fitted", ".lower", ".upper", ".se.fit", ".resid"))
  expect_identical(nrow(broom::augment(counts, newdata = warpbreaks[1:2, -1])), 2L)
  gappy <- gkl_glm(Ozone ~ Wind, data = airquality, na.action = na.exclude)
  expect_identical(nrow(broom::augment(gappy)), 116L)
  expect_identical(is.na(broom::augment(gappy, airquality)$.resid), is.na(airquality$Ozone))
})

test_that("emmeans gives what it gives for the same glm", {
  skip_if_not_installed("emmeans")
  cars <- transform(mtcars, cyl = factor(cyl))
  model <- carb ~ cyl + poly(wt, 2) + offset(log(gear))
  fit <- gkl_glm(model, poisson, cars,
    prior = prior_flat(), prior_intercept = prior_flat(), method = "laplace"
  )
  reference <- glm(model, poisson, cars, control = glm.control(1e-13))
  means <- lapply(list(fit, reference), function(object) {
    as.data.frame(summary(emmeans::emmeans(object, "cyl", type = "response")))
  })
  expect_equal(unname(as.list(means[[1]])), unname(as.list(means[[2]])), tolerance = 1e-5)
  contrast <- summary(pairs(emmeans::emmeans(counts, "wool")))
  expect_equal(c(contrast$estimate, contrast$SE), unname(c(-coef(counts)[2], counts$sd[2])))
})

test_that("posterior reads the draws", {
  skip_if_not_installed("posterior")
  set.seed(1)
  draws <- posterior::as_draws_df(counts)
  expect_identical(posterior::variables(draws), c(names(coef(counts)), "aux"))
  means <- as.numeric(posterior::summarise_draws(draws, "mean")$mean)
  expect_lt(max(abs(means[1:4] - coef(counts)) / counts$sd), 0.06)
  expect_identical(posterior::ndraws(posterior::as_draws(counts, ndraws = 7)), 7L)
})

test_that("rstantools' generics give draws by rows", {
  skip_if_not_installed("rstantools")
  new <- warpbreaks[c(1, 30), ]
  eta <- rstantools::posterior_linpred(counts, newdata = new, draws = 9, seed = 1)
  expect_identical(dim(eta), c(9L, 2L))
  expect_equal(rstantools::posterior_epred(counts, newdata = new, ndraws = 9, seed = 1), exp(eta))
  expect_identical(dim(rstantools::posterior_predict(counts)), c(4000L, 54L))
  expect_identical(dim(rstantools::log_lik(counts, newdata = new)), c(4000L, 2L))
  bounds <- rstantools::posterior_interval(counts, prob = 0.95)
  expect_equal(unname(bounds), unname(rbind(confint(counts), counts$aux_interval)))
  expect_identical(colnames(bounds), c("2.5%", "97.5%"))
})

test_that("loo's importance sampling agrees with the cavities, weights included", {
  skip_if_not_installed("loo")
  set.seed(2)
  for (fit in list(counts, update(counts, weights = rep(0:2, 18)))) {
    estimates <- loo::loo(fit)$estimates
    expect_lt(abs(estimates["elpd_loo", "Estimate"] - gkl_loo(fit)$elpd), 0.3)
    expect_equal(estimates["elpd_loo", "SE"], gkl_loo(fit)$se, tolerance = 0.03)
  }
})

test_that("bayesplot draws predictive checks", {
  skip_if_not_installed("bayesplot")
  drawn <- bayesplot::pp_check(counts, ndraws = 5)
  expect_s3_class(drawn, "ggplot")
  expect_equal(drawn$data$value[drawn$data$is_y], warpbreaks$breaks)
  doubled <- bayesplot::pp_check(update(counts, weights = rep(2, 54)), "ecdf_overlay", 3)
  expect_identical(nrow(doubled$data), 4L * 108L)
})

flat_glm <- function(...) {
  call <- match.call()
  call[[1]] <- quote(gkl_glm)
  call[c("prior", "prior_intercept", "method")] <- list(prior_flat(), prior_flat(), "laplace")
  eval(call, parent.frame())
}

expect_same_means <- function(fit, reference, ...) {
  means <- lapply(list(fit, reference), function(object) {
    unname(as.matrix(summary(emmeans::emmeans(object, ...), infer = FALSE)[2:3]))
  })
  expect_equal(means[[1]], means[[2]], tolerance = 1e-5)
}

test_that("emmeans counts trials as it counts the rows of a glm with one trial in each", {
  skip_if_not_installed("emmeans")
  rows <- transform(esoph, n = ncases + ncontrols)
  model <- cbind(ncases, ncontrols) ~ alcgp + tobgp
  people <- rows[rep(rep(seq_len(nrow(rows)), 2), c(rows$ncases, rows$ncontrols)), ]
  people$is_case <- rep(1:0, c(sum(rows$ncases), sum(rows$ncontrols)))
  reference <- glm(is_case ~ alcgp + tobgp, binomial, people, control = glm.control(1e-13))
  fits <- list(
    flat_glm(model, binomial, rows), flat_glm(ncases / n ~ alcgp + tobgp, binomial, rows, n)
  )
  for (fit in fits) {
    for (weights in c("equal", "proportional", "cells")) {
      expect_same_means(fit, reference, "alcgp", weights = weights, type = "response")
    }
  }
})

test_that("emmeans reads a sparse design", {
  skip_if_not_installed("emmeans")
  skip_if_not_installed("Matrix")
  fit <- flat_glm(breaks ~ wool + tension, poisson, warpbreaks, sparse = TRUE)
  reference <- glm(breaks ~ wool + tension, poisson, warpbreaks, control = glm.control(1e-13))
  expect_same_means(fit, reference, "tension", type = "response")
  gappy <- gkl_glm(breaks ~ wool * tension, poisson, warpbreaks[-(1:9), ], sparse = TRUE)
  expect_identical(is.na(summary(emmeans::emmeans(gappy, ~ wool * tension))$emmean), 1:6 == 1)
})

test_that("emmeans gives a custom family a response scale only by its linkinv", {
  skip_if_not_installed("emmeans")
  density <- function(eta, y) y * eta - exp(eta)
  model <- breaks ~ wool + tension
  reference <- glm(model, poisson, warpbreaks, control = glm.control(1e-13))
  linked <- flat_glm(model, family_custom(density, exp), warpbreaks)
  expect_same_means(linked, reference, "tension", type = "response")
  bare <- flat_glm(model, family_custom(density), warpbreaks)
  expect_same_means(bare, reference, "tension")
  expect_output(print(emmeans::emmeans(bare, "tension", type = "response")), "link scale")
})

# Precisions that differ thirtyfold, and a known noise sd, under which the posterior is exact.
precise_rows <- transform(cars, w = rep(c(0.2, 1, 6), length.out = 50))
precise_lm <- lm(dist ~ speed, precise_rows, weights = w)
precise <- flat_glm(dist ~ speed, data = precise_rows, weights = w, aux = sigma(precise_lm))

test_that("loo leaves out a whole row, with its precision", {
  skip_if_not_installed("loo")
  spare <- 1 - hatvalues(precise_lm)
  sd <- sigma(precise_lm) / sqrt(precise_rows$w * spare)
  exact <- unname(dnorm(residuals(precise_lm) / spare, 0, sd, log = TRUE))
  expect_equal(unname(gkl_loo(precise)$pointwise), exact, tolerance = 1e-6)
  set.seed(1)
  rows <- loo::loo(precise, 20000)$pointwise
  expect_lt(max(abs(rows[, "elpd_loo"] - exact) / rows[, "mcse_elpd_loo"]), 4)
})

test_that("simulated rows scatter by their precisions", {
  count <- 4000
  draws <- as.matrix(simulate(precise, count, seed = 1))
  line <- predict(precise_lm, se.fit = TRUE)
  sd <- sqrt(line$se.fit^2 + sigma(precise_lm)^2 / precise_rows$w)
  # Both are in Monte Carlo standard errors.
  expect_lt(max(abs(rowMeans(draws) - line$fit) / sd) * sqrt(count), 4)
  expect_lt(max(abs(apply(draws, 1, stats::sd) / sd - 1)) * sqrt(2 * count), 4)
})

test_that("augment reads the precisions of old and new rows", {
  skip_if_not_installed("broom")
  line <- predict(precise_lm, se.fit = TRUE)
  sd <- unname(sqrt(line$se.fit^2 + sigma(precise_lm)^2 / precise_rows$w))
  old <- broom::augment(precise, se_fit = TRUE, interval = "prediction")
  expect_equal(old$.se.fit, unname(line$se.fit), tolerance = 1e-6)
  expect_equal(old$.resid, unname(weighted.residuals(precise_lm)), tolerance = 1e-6)
  expect_equal(old$.upper, unname(line$fit) + qnorm(0.975) * sd, tolerance = 1e-6)
  new <- broom::augment(precise, newdata = precise_rows[3:1, ], interval = "prediction")
  expect_equal(new$.upper, old$.upper[3:1])
  expect_error(
    broom::augment(precise, newdata = cars, interval = "prediction"), "no column `w`",
    class = "gausskl_error_argument"
  )
})
