# The reporting packages, called as their users call them.

line <- gkl_glm(mpg ~ wt, data = mtcars)
odds <- gkl_glm(am ~ wt, binomial, mtcars)

test_that("geom_smooth draws the response", {
  skip_if_not_installed("ggplot2")
  drawn <- ggplot2::layer_data(
    ggplot2::ggplot(mtcars, ggplot2::aes(wt, am)) +
      ggplot2::geom_smooth(
        method = gkl_glm, formula = y ~ x, method.args = list(family = binomial), level = 0.8
      )
  )
  rows <- data.frame(wt = drawn$x)
  expected <- predict(odds, rows, "response", interval = "credible", level = 0.8)
  expect_equal(unname(as.matrix(drawn[c("y", "ymin", "ymax")])), unname(expected), tolerance = 1e-6)
})

test_that("performance gives lm's R2, and leave-one-out", {
  skip_if_not_installed("performance")
  expect_output(print(performance::r2(line)), "R2: 0.753")
  weighted <- summary(lm(mpg ~ wt, mtcars, weights = cyl))$r.squared
  expect_equal(unname(performance::r2(update(line, weights = cyl))$R2), weighted, tolerance = 1e-4)
  table <- performance::model_performance(line)
  expect_equal(c(table$ELPD, table$RMSE), c(gkl_loo(line)$elpd, sqrt(mean(residuals(line)^2))))
  set.seed(1)
  expect_lt(abs(performance::r2_bayes(line)$R2_Bayes - 0.753), 0.01)
  counts <- gkl_glm(breaks ~ wool, poisson, warpbreaks)
  expected <- performance::check_overdispersion(glm(breaks ~ wool, poisson, warpbreaks))
  found <- performance::check_overdispersion(counts)
  expect_equal(found$dispersion_ratio, expected$dispersion_ratio, tolerance = 1e-3)
})

test_that("Bayesian R2 and WAIC are what rstantools and loo make of the same draws", {
  skip_if_not_installed("rstantools")
  skip_if_not_installed("loo")
  seeded <- function(code) c(with_seed(1, code))
  means <- with_seed(1, gkl_draws(odds, 500, "response"))
  expect_equal(seeded(rstantools::bayes_R2(odds, 500)), rstantools::bayes_R2(means, mtcars$am))
  fit <- gkl_glm(breaks ~ wool, family_negbin(), warpbreaks, frequency = rep(1:2, 27))
  densities <- with_seed(1, gkl_draws(fit, 500, "log_lik"))[, rep(1:54, rep(1:2, 27))]
  expect_warning(found <- seeded(loo::waic(fit, 500)), class = "gausskl_warning_unreliable")
  expect_equal(found$estimates, suppressWarnings(loo::waic(densities))$estimates)
  set.seed(1)
  process <- gkl_gp(eruptions ~ waiting, faithful[1:100, ], kernel = kernel_se(15, 1), aux = 0.4)
  found <- suppressWarnings(loo::waic(process), "gausskl_warning_unreliable")
  expect_lt(abs(found$estimates[1, 1] - gkl_loo(process)$elpd), 0.3)
})

test_that("parameters tabulates the posterior, or robust errors", {
  skip_if_not_installed("parameters")
  skip_if_not_installed("sandwich")
  table <- parameters::model_parameters(odds, ci = 0.9, exponentiate = TRUE)
  expect_equal(cbind(table$CI_low, table$CI_high), unname(exp(confint(odds, level = 0.9))))
  expect_output(print(table), "Odds Ratio")
  robust <- parameters::model_parameters(line, vcov = "HC3")
  expected <- sandwich::vcovHC(lm(mpg ~ wt, mtcars))
  expect_equal(robust$SE, unname(sqrt(diag(expected))), tolerance = 0.01)
  expect_error(
    parameters::model_parameters(line, standardize = "refit"), class = "gausskl_error_unsupported"
  )
})

test_that("bayestestR describes the draws, with a region in the response's units", {
  skip_if_not_installed("bayestestR")
  set.seed(1)
  table <- bayestestR::describe_posterior(line)
  expect_identical(table$Parameter, names(coef(line)))
  expect_lt(max(abs(table$CI_low - confint(line)[, 1]) / line$sd), 0.2)
  expect_equal(table$ROPE_high[1], sd(mtcars$mpg) / 10)
})

test_that("ggeffects gives the fit's own predictions", {
  skip_if_not_installed("ggeffects")
  table <- ggeffects::ggpredict(odds, "wt [2, 3]")
  expected <- predict(odds, data.frame(wt = 2:3), "response", interval = "credible")
  expect_equal(cbind(table$predicted, table$conf.low, table$conf.high), unname(expected))
  skip_if_not_installed("ggeffects", "2.0.0")
  table <- ggeffects::ggpredict(line, "wt [3]", ci_level = 0.5, interval = "prediction")
  expected <- predict(line, data.frame(wt = 3), interval = "prediction", level = 0.5)
  expect_equal(table$conf.low, expected[, "lwr"])
})

test_that("insight never gets data that have changed since the fit", {
  skip_if_not_installed("insight")
  fit <- gkl_glm(log(Ozone) ~ poly(Wind, 2), data = datasets::airquality)
  expect_equal(insight::get_data(fit), airquality[!is.na(airquality$Ozone), ])
  fit$call$data <- quote(datasets::mtcars)
  expect_equal(insight::get_data(fit), na.omit(airquality[c("Ozone", "Wind")]), ignore_attr = TRUE)
})

test_that("bayesplot reads a fit as one chain", {
  skip_if_not_installed("bayesplot")
  set.seed(1)
  drawn <- bayesplot::mcmc_intervals_data(line, prob_outer = 0.95)
  expect_identical(as.character(drawn$parameter), c(names(coef(line)), "aux"))
  expect_lt(max(abs(drawn$hh[1:2] - confint(line)[, 2]) / line$sd), 0.2)
})
