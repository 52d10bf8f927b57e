# Summaries, tables and plots of fits with group terms and smooths.

skip_if_not_installed("lme4")
sleep <- gkl_glm(Reaction ~ Days + (Days | Subject), data = lme4::sleepstudy)
herds <- gkl_glm(cbind(incidence, size - incidence) ~ period + (1 | herd), binomial, lme4::cbpp)
air <- gkl_glm(log(Ozone) ~ s(Wind) + Temp + (1 | Month), data = airquality)

drawn <- function(...) {
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  plot(...)
}

test_that("a summary gives the groups, the smooths and their sds", {
  found <- summary(sleep, 0.9)
  hyper <- gkl_hyper(sleep, 0.9)[-1, c("median", "lower", "upper")]
  expect_equal(found$hyper[1:3], hyper, ignore_attr = TRUE)
  expect_identical(found$hyper$prior[3], "lkj(2)")
  expect_output(print(sleep), "Groups: Subject, 18 levels.*sd of Days by Subject")
  expect_output(print(air), "Smooths: s\\(Wind\\), 20 splines.*sd of s\\(Wind\\)")
  expect_false(any(c(found$prior_alone, summary(air)$prior_alone)))
})

test_that("tidy has the rows and columns of broom.mixed", {
  skip_if_not_installed("generics")
  table <- generics::tidy(sleep, effects = c("fixed", "ran_pars", "ran_vals"), conf.int = TRUE)
  expect_identical(table$term[3:6], c(
    "sd__Observation", "sd__(Intercept)", "sd__Days", "cor__(Intercept).Days"
  ))
  expect_equal(table$estimate, unname(c(
    coef(sleep), gkl_hyper(sleep)$median, gkl_effects(sleep)$mean
  )))
  expect_identical(table$level[7], "308")
  ratios <- generics::tidy(herds, exponentiate = TRUE)
  expect_equal(ratios$estimate, unname(c(exp(coef(herds)), gkl_hyper(herds)$median)))
})

test_that("draws name the sds, the correlations and the effects", {
  set.seed(1)
  draws <- as.matrix(sleep, effects = TRUE)
  effects <- gkl_effects(sleep)
  slope <- effects[effects$term == "Days" & effects$level == "335", ]
  expect_lt(abs(mean(draws[, "r_Subject[335,Days]"]) - slope$mean) / slope$sd, 0.06)
  expect_equal(median(draws[, "sd_Subject__Days"]), gkl_hyper(sleep)$median[3], tolerance = 0.02)
})

test_that("the prior's effects follow its sds and correlations", {
  set.seed(1)
  draws <- as.matrix(sleep, effects = TRUE, prior = TRUE)
  scores <- draws[, c("r_Subject[308,(Intercept)]", "r_Subject[308,Days]")] / draws[, 4:5]
  cor <- draws[, "cor_Subject__(Intercept)__Days"]
  expect_gt(ks.test((cor + 1) / 2, pbeta, 2, 2)$p.value, 0.002)
  expect_gt(ks.test((scores[, 2] - cor * scores[, 1]) / sqrt(1 - cor^2), pnorm)$p.value, 0.002)
  ridge <- gkl_glm(mpg ~ wt + qsec, data = mtcars, prior = prior_normal(0, NULL))
  ridge <- as.matrix(ridge, prior = TRUE)
  expect_gt(ks.test(ridge[, "wt"] / ridge[, "sd_prior"], pnorm)$p.value, 0.002)
})

test_that("emmeans averages the population, along a smooth too", {
  skip_if_not_installed("emmeans")
  means <- summary(emmeans::emmeans(air, "Wind", at = list(Wind = c(5, 15), Temp = 80)))
  rows <- data.frame(Wind = c(5, 15), Temp = 80)
  expected <- predict(air, rows, se.fit = TRUE, re.form = NA)
  expect_equal(cbind(means$emmean, means$SE), unname(do.call(cbind, expected)), tolerance = 1e-6)
  periods <- summary(emmeans::emmeans(herds, "period"))
  expect_equal(periods$emmean, unname(coef(herds)[1] + c(0, coef(herds)[-1])))
})

test_that("performance shares out the variance as it does for lme4", {
  skip_if_not_installed("performance")
  peer <- lme4::lmer(Reaction ~ Days + (Days | Subject), lme4::sleepstudy)
  expect_equal(unlist(performance::r2(sleep)), unlist(performance::r2(peer)), tolerance = 0.03)
  variance <- gkl_hyper(herds)$median^2
  expect_equal(performance::icc(herds)$ICC_adjusted, variance / (variance + pi^2 / 3))
})

test_that("drop1 drops group terms and smooths", {
  table <- drop1(air)
  expect_identical(row.names(table), c("<none>", "s(Wind)", "Temp", "(1 | Month)"))
  plain <- gkl_glm(log(Ozone) ~ s(Wind) + Temp, data = airquality)
  expect_equal(table$log_evidence[4], plain$log_evidence)
})

test_that("plots show the effects in order, a smooth, and each group's own line", {
  panels <- drawn(sleep, "effects")
  slopes <- subset(gkl_effects(sleep), term == "Days")
  slopes <- slopes[order(slopes$mean), ]
  expect_identical(panels[[2]]$levels, slopes$level)
  expect_equal(panels[[2]]$credible, cbind(slopes$lower, slopes$upper))
  curve <- drawn(air, "smooths")[[1]]
  along <- predict(air, data.frame(Wind = curve$grid, Temp = 0), re.form = NA)
  expect_equal(curve$mean, unname(along - coef(air)[1]))
  lines <- drawn(sleep, "prediction", by = "Subject")
  expect_identical(lines$y, lme4::sleepstudy$Reaction)
  expect_equal(lines$fit[c(1, 101, 102)], unname(fitted(sleep)[c(1, 10, 11)]))
  population <- drawn(sleep, "prediction")
  expect_equal(population$y, unname(fitted(sleep, re.form = NA) + residuals(sleep, "response")))
})
