# marginaleffects, which Debian lacks. The stage `newest` runs this in conda-forge's R.

library(marginaleffects)

births <- transform(MASS::birthwt, race = factor(race), share = 1 + ftv / 2)
model <- low ~ age + race + smoke
fit <- gkl_glm(model, binomial, births)

test_that("contrasts come from the same posterior draws on both sides", {
  found <- avg_comparisons(fit, variables = "smoke")
  set.seed(2)
  both <- rbind(transform(births, smoke = 1), transform(births, smoke = 0))
  risks <- gkl_draws(fit, 4000, "response", both)
  gaps <- rowMeans(risks[, 1:189] - risks[, -(1:189)])
  expected <- quantile(gaps, c(0.5, 0.025, 0.975))
  expect_lt(max(abs(c(found$estimate, found$conf.low, found$conf.high) - expected)), 0.2 * sd(gaps))
})

test_that("slopes are near glm's, and leave the user's random numbers alone", {
  set.seed(1)
  before <- .Random.seed
  found <- avg_slopes(fit)
  expect_identical(.Random.seed, before)
  expected <- avg_slopes(glm(model, binomial, births))
  expect_lt(max(abs(found$estimate - expected$estimate) / expected$std.error), 0.1)
})

test_that("a sandwich covariance gives glm's delta method", {
  flat <- gkl_glm(model, binomial, births, share,
    prior = prior_flat(), prior_intercept = prior_flat(), method = "laplace"
  )
  reference <- glm(model, quasibinomial, births, share, control = glm.control(1e-13))
  found <- lapply(list(flat, reference), function(object) {
    table <- avg_comparisons(object, newdata = births, vcov = "HC3", wts = "share")
    cbind(table$estimate, table$std.error)
  })
  expect_equal(found[[1]], found[[2]], tolerance = 1e-4)
})

test_that("hypotheses read the posterior mean and covariance", {
  found <- hypotheses(fit, "race2 - race3 = 0")
  contrast <- c(0, 0, 1, -1, 0)
  expect_equal(found$std.error^2, c(contrast %*% vcov(fit) %*% contrast), tolerance = 1e-5)
})

test_that("a multilevel fit predicts for its groups or for the population", {
  sleep <- gkl_glm(Reaction ~ Days + (Days | Subject), data = lme4::sleepstudy)
  rows <- lme4::sleepstudy[c(1, 20), ]
  for (re_form in list(NULL, NA)) {
    found <- suppressWarnings(predictions(sleep, rows, re.form = re_form))
    expected <- predict(sleep, rows, se.fit = TRUE, re.form = re_form)
    expect_lt(max(abs(found$estimate - expected$fit) / expected$se.fit), 0.1)
  }
  expect_error(avg_slopes(sleep, vcov = "HC3"), class = "gausskl_error_unsupported")
})

test_that("ggeffects averages over the data through marginaleffects", {
  found <- ggeffects::predict_response(fit, "smoke", margin = "empirical")
  expect_equal(found$predicted, avg_predictions(fit, variables = "smoke")$estimate)
})

test_that("a fit of categories gives a row for each", {
  housing <- gkl_glm(Sat ~ Infl + Cont, family_ordinal(), MASS::housing, weights = Freq)
  found <- avg_comparisons(housing, variables = "Cont", wts = "Freq")
  rows <- MASS::housing
  peer <- MASS::polr(Sat ~ Infl + Cont, rows, Freq, Hess = TRUE)
  expected <- avg_comparisons(peer, variables = "Cont", wts = "Freq", newdata = rows)
  expect_identical(as.character(found$group), as.character(expected$group))
  # The middle category's change is the small and skewed difference of the other two.
  expect_lt(max((abs(found$estimate - expected$estimate) / expected$std.error)[-2]), 0.1)
  expect_lt(abs(sum(found$estimate)), 0.001)
  curves <- as.data.frame(ggeffects::ggpredict(housing, "Infl"))
  expect_equal(c(tapply(curves$predicted, curves$x, sum)), c(Low = 1, Medium = 1, High = 1))
})

test_that("ggeffects can average over the groups", {
  herds <- gkl_glm(cbind(incidence, size - incidence) ~ period + (1 | herd), binomial, lme4::cbpp)
  typical <- ggeffects::ggpredict(herds, "period", verbose = FALSE)
  rows <- data.frame(period = factor(1:4))
  expect_equal(typical$predicted, unname(predict(herds, rows, "response", re.form = NA)))
  averaged <- ggeffects::ggpredict(herds, "period", bias_correction = TRUE, verbose = FALSE)
  expect_true(all(averaged$predicted > typical$predicted))
})
