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
