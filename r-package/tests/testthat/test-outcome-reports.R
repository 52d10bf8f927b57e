# The generics and the reports for categories, extra zeros, modelled spreads and censored times.

skip_if_not_installed("MASS")
housing <- gkl_glm(Sat ~ Infl + Cont, family_ordinal(), MASS::housing, weights = Freq)
housing_peer <- MASS::polr(Sat ~ Infl + Cont, MASS::housing, Freq, Hess = TRUE)

test_that("AIC is that of polr and survreg", {
  expect_lt(abs(AIC(housing) - AIC(housing_peer)), 0.05)
  expect_equal(df.residual(housing), df.residual(housing_peer))
  skip_if_not_installed("survival")
  model <- survival::Surv(time, status) ~ age + sex
  fit <- gkl_glm(model, family_weibull(), survival::lung)
  expect_lt(abs(AIC(fit) - AIC(survival::survreg(model, survival::lung))), 0.3)
  expect_output(print(summary(fit, exponentiate = TRUE)), "Censored: 63.*time ratio")
})

test_that("quantile residuals are normal under the right model, and not under a simpler one", {
  skip_if_not_installed("survival")
  set.seed(1)
  x <- rnorm(1500)
  counts <- rpois(1500, exp(1.5 + x / 2)) * rbinom(1500, 1, 0.7)
  spread <- rnorm(1500, x, exp(x))
  time <- rweibull(1500, 2, exp(x / 2))
  entry <- runif(1500, 0, 0.5)
  end <- entry + rexp(1500, 0.5)
  chance <- function(...) ks.test(residuals(gkl_glm(...), "quantile"), pnorm)$p.value
  expect_gt(chance(counts ~ x, poisson, ziformula = ~1), 0.01)
  expect_gt(chance(spread ~ x, dispformula = ~x), 0.01)
  expect_gt(chance(cut(x + rlogis(1500), c(-Inf, -1, 0, 2, Inf)) ~ x, family_ordinal()), 0.01)
  seen <- data.frame(entry, exit = pmin(time, end), died = time < end, x)[time > entry, ]
  expect_gt(chance(survival::Surv(entry, exit, died) ~ x, family_weibull(), seen), 0.01)
  expect_lt(max(chance(counts ~ x, poisson), chance(spread ~ x)), 1e-6)
})

test_that("emmeans gives an ordinal model's latent scale, and the counts beside extra zeros", {
  skip_if_not_installed("emmeans")
  found <- summary(emmeans::emmeans(housing, "Infl"))
  expected <- summary(emmeans::emmeans(housing_peer, "Infl"))
  expect_lt(max(abs(found$emmean - expected$emmean) / expected$SE), 0.05)
  expect_equal(found$SE, expected$SE, tolerance = 0.01)
  absent <- gkl_glm(Days ~ Eth, poisson, MASS::quine, ziformula = ~Sex)
  expect_equal(summary(emmeans::emmeans(absent, "Eth"))$emmean, unname(cumsum(coef(absent)[1:2])))
})

test_that("augment gives a column for each category", {
  skip_if_not_installed("generics")
  rows <- generics::augment(housing, type.predict = "response", interval = "credible")
  expected <- predict(housing, type = "response", interval = "credible")
  expect_equal(rows$.upper_Medium, unname(expected[, "Medium", "upr"]))
  expect_equal(rows$.resid_High, unname(residuals(housing)[, "High"]))
  expect_identical(
    generics::augment(housing, type.predict = "class")$.fitted,
    unname(predict(housing, type = "class"))
  )
})

test_that("the prior's thresholds are in order, and plots leave them out", {
  set.seed(1)
  draws <- as.matrix(housing, 200, prior = TRUE)
  expect_true(all(draws[, 1] < draws[, 2]))
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  expect_identical(plot(housing)$names, names(coef(housing))[-(1:2)])
})
