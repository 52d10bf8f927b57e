# The formulas of the zeros and the spread, and responses that are not plain numbers.

counts <- local({
  set.seed(1)
  data <- data.frame(x = rnorm(300), z = runif(300), f = gl(3, 100), g = gl(15, 1, 300), two = 2)
  data$y <- rpois(300, exp(1.5 + 0.4 * data$x)) * (runif(300) > plogis(2 * data$z - 2))
  data
})

test_that("an offset stays in its own part, in the fit and in new rows", {
  flat <- prior_flat()
  plain <- gkl_glm(y ~ x, poisson, counts,
    ziformula = ~z, prior = flat, prior_intercept = flat, prior_zi = flat
  )
  moved <- update(plain, ziformula = ~ z + offset(two))
  expect_equal(coef(moved), coef(plain) - c(0, 0, 2, 0), tolerance = 1e-4)
  new <- counts[1:4, ]
  for (type in c("response", "conditional", "zero")) {
    expect_equal(predict(moved, new, type), predict(plain, new, type), tolerance = 1e-4)
  }
  both <- update(moved, . ~ . + offset(two))
  expect_equal(coef(both), coef(plain) - c(2, 0, 2, 0), tolerance = 1e-4)
  expect_equal(predict(both, new, "zero", offset = 0), predict(both, new, "zero"))
  expect_equal(predict(both, new, offset = 0), predict(both, new) - 2)
})

test_that("new rows are read as the fitted ones were, in every part", {
  counts$z[2] <- NA
  fit <- gkl_glm(y ~ x + (1 | g), poisson, counts, ziformula = ~ poly(x, 2) + f + scale(z))
  expect_identical(nobs(fit), 299)
  row <- transform(counts[250, ], f = "3")
  expect_equal(predict(fit, row, "response"), fitted(fit)["250"], tolerance = 1e-6)
  expect_identical(unname(is.na(predict(fit, counts[1:3, ], "response"))), c(FALSE, TRUE, FALSE))
  expect_error(predict(fit, row[c("x", "g", "z")]), "no column `f`")
  expect_error(predict(fit, transform(row, f = "4")), "level \"4\"")
  spread <- gkl_glm(dist ~ speed, data = cars, dispformula = ~ I(speed - mean(speed)))
  expect_equal(predict(spread, cars[50, ], "spread"), predict(spread, type = "spread")[50])
})

test_that("a censored response survives subsets and missing values", {
  skip_if_not_installed("survival")
  lung <- survival::lung
  formula <- survival::Surv(time, status) ~ ph.ecog + wt.loss
  fit <- gkl_glm(formula, family_weibull(), lung, subset = age > 50)
  kept <- subset(lung, age > 50 & !is.na(ph.ecog + wt.loss))
  expect_equal(coef(fit), coef(gkl_glm(formula, family_weibull(), kept)))
  log_lik <- function(...) with_seed(1, gkl_draws(fit, 5, "log_lik", ...))
  expect_equal(log_lik(kept[1:6, ])[, 1:6], log_lik()[, 1:6])
})

test_that("an ordinal response keeps a level that a subset empties", {
  counts$rating <- cut(counts$y, c(-1, 0, 3, 6, Inf), letters[1:4], ordered_result = TRUE)
  fit <- gkl_glm(rating ~ x + (1 | g), family_ordinal(), counts, subset = rating != "c")
  expect_named(coef(fit), c("a|b", "b|c", "c|d", "x"))
  shares <- predict(fit, data.frame(x = 0), "response", re.form = NA)
  expect_identical(colnames(shares), letters[1:4])
  expect_equal(sum(shares), 1)
})

test_that("lme4's accessors read fits with several predictors", {
  fit <- gkl_glm(f ~ 1 + (1 | g), family_multinomial(), counts[order(counts$x)[1:90], ])
  expect_named(ranef(fit)$g, c("2:(Intercept)", "3:(Intercept)"))
  expect_identical(ranef(fit)$g[[2]], subset(gkl_effects(fit), term == "3:(Intercept)")$mean)
  expect_false(anyNA(VarCorr(fit)$g))
  spread <- VarCorr(gkl_glm(x ~ (1 | g), data = counts, dispformula = ~z))
  expect_identical(as.data.frame(spread)$grp, "g")
})
