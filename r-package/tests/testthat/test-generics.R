# The generics that judge a fit, against lm, glm, refits and simulation.

at_mode <- function(...) {
  call <- match.call()
  call[[1]] <- quote(gkl_glm)
  call[c("prior", "prior_intercept", "method")] <- list(prior_flat(), prior_flat(), "laplace")
  eval(call, parent.frame())
}

tight <- glm.control(1e-13)
poisson_fit <- at_mode(breaks ~ wool + tension, poisson, warpbreaks)
poisson_glm <- glm(breaks ~ wool + tension, poisson, warpbreaks, control = tight)

test_that("at the mode of a flat prior, the criteria and the influence are glm's", {
  cases <- cbind(ncases, ncontrols) ~ agegp + alcgp
  pairs <- list(
    list(poisson_fit, poisson_glm),
    list(at_mode(cases, binomial, esoph), glm(cases, binomial, esoph, control = tight))
  )
  for (pair in pairs) {
    for (generic in list(AIC, BIC, df.residual, hatvalues, cooks.distance, weights)) {
      expect_equal(generic(pair[[1]]), generic(pair[[2]]), tolerance = 1e-5)
    }
    # These are about the posterior mean of the response, which is not its value at the mode.
    expect_equal(deviance(pair[[1]]), deviance(pair[[2]]), tolerance = 0.02)
  }
  expect_equal(weights(poisson_fit, "working"), weights(poisson_glm, "working"), tolerance = 1e-5)
  expect_identical(row.names(BIC(poisson_fit, poisson_glm)), c("poisson_fit", "poisson_glm"))
})

test_that("a linear model has lm's likelihood and diagnostics, with weights and missing rows", {
  rows <- transform(airquality, w = rep_len(1:3, 153))
  reference <- lm(Ozone ~ Wind + Temp, rows, weights = w, na.action = na.exclude)
  free <- at_mode(Ozone ~ Wind + Temp, data = rows, weights = w, na.action = na.exclude)
  expect_equal(c(logLik(free), AIC(free)), c(logLik(reference), AIC(reference)), tolerance = 1e-7)
  known <- update(free, aux = sigma(reference))
  is_kept <- !is.na(rows$Ozone)
  expect_equal(hatvalues(known)[is_kept], hatvalues(reference)[is_kept], tolerance = 1e-6)
  expect_equal(unname(cooks.distance(known)), unname(cooks.distance(reference)), tolerance = 1e-6)
  expect_equal(rstandard(known), rstandard(reference), tolerance = 1e-6)
  expect_equal(deviance(known), deviance(reference), tolerance = 1e-6)
})

test_that("the log-likelihood is maximised over a size", {
  skip_if_not_installed("MASS")
  fit <- gkl_glm(breaks ~ wool + tension, family_negbin(), warpbreaks)
  expect_equal(AIC(fit), AIC(MASS::glm.nb(breaks ~ wool + tension, warpbreaks)), tolerance = 1e-4)
  even <- data.frame(y = rep(4:6, 10))
  expect_equal(
    c(logLik(gkl_glm(y ~ 1, family_negbin(), even))), c(logLik(glm(y ~ 1, poisson, even))),
    tolerance = 1e-3
  )
})

test_that("Cook's distance is the shift of a refit without a row and all its copies", {
  x <- cbind(1, cars$speed)
  copies <- rep(1:2, 25)
  refit <- function(rows) {
    gkl_fit(x[rows, ], cars$dist[rows], gaussian(), prior_normal(0, 3),
      aux = 15, frequency = copies[rows]
    )
  }
  fit <- refit(1:50)
  shifts <- vapply(c(1, 2, 49, 50), function(row) {
    mahalanobis(coef(refit(-row)), coef(fit), vcov(fit))
  }, 0)
  expect_equal(cooks.distance(fit)[c(1, 2, 49, 50)] * sum(hatvalues(fit)), shifts, tolerance = 1e-6)
})

test_that("a process's hat values are the diagonal of its smoother", {
  fit <- gkl_gp(cars$speed, cars$dist, kernel = kernel_se(5, 30), mean = 40, aux = 15)
  kernel <- 900 * exp(-outer(cars$speed, cars$speed, "-")^2 / 50)
  smoother <- kernel %*% solve(kernel + diag(225, 50))
  expect_equal(hatvalues(fit), diag(smoother), tolerance = 1e-6)
  expect_equal(attr(logLik(fit), "df"), sum(diag(smoother)), tolerance = 1e-6)
})

test_that("quantile residuals lie in their row's range of the cdf, and are normal if it is right", {
  set.seed(1)
  scores <- pnorm(residuals(poisson_fit, "quantile"))
  mu <- fitted(poisson_glm)
  expect_true(all(scores >= ppois(warpbreaks$breaks - 1, mu) - 1e-6))
  expect_true(all(scores <= ppois(warpbreaks$breaks, mu) + 1e-6))
  x <- runif(1500)
  w <- rep(1:3, 500)
  fits <- list(
    gkl_glm(rpois(1500, exp(x - 1)) ~ x, poisson),
    gkl_glm(rbinom(1500, w, plogis(x)) / w ~ x, binomial, weights = w),
    gkl_glm(rgamma(1500, 2 * w, 2 * w / exp(x)) ~ x, Gamma("log"), weights = w),
    gkl_glm(x + rt(1500, 4) / sqrt(w) ~ x, family_student(4), weights = w)
  )
  for (fit in fits) expect_gt(ks.test(residuals(fit, "quantile"), pnorm)$p.value, 0.01)
  wrong <- gkl_glm(rnbinom(1500, 1, mu = 3) ~ x, poisson)
  expect_lt(ks.test(residuals(wrong, "quantile"), pnorm)$p.value, 1e-6)
})

test_that("a summary notes overdispersion, and seldom without cause", {
  found <- summary(poisson_fit)
  statistic <- sum(residuals(poisson_glm, "pearson")^2)
  expect_equal(found$overdispersion, statistic / 50, tolerance = 1e-5)
  expect_match(found$notes, "overdispersed.*negbin", all = FALSE)
  set.seed(2)
  shares <- rbinom(60, 20, rbeta(60, 2, 2)) / 20
  expect_output(print(gkl_glm(shares ~ 1, binomial, weights = rep(20, 60))), "betabinomial")
  alarms <- replicate(200, {
    x <- rnorm(40)
    !is.null(summary(gkl_glm(rpois(40, exp(x - 1)) ~ x, poisson))$overdispersion)
  })
  expect_lte(sum(alarms), 4)
})

test_that("a summary marks the coefficients that rest on their prior", {
  marked <- function(...) names(which(summary(gkl_glm(...))$prior_alone))
  no_cell <- warpbreaks[-(46:54), ]
  expect_identical(marked(breaks ~ wool * tension, poisson, no_cell), "woolB:tensionH")
  for (prior in list(NULL, prior_normal(0, 5), prior_laplace(0, 5), prior_student(4, 0, 5))) {
    expect_identical(
      marked(mpg ~ wt + qsec + I(2 * wt), data = mtcars, prior = prior), c("wt", "I(2 * wt)")
    )
  }
  expect_identical(marked(mpg ~ ., data = mtcars), character())
  expect_output(print(gkl_glm(breaks ~ wool * tension, poisson, no_cell)), "woolB:tensionH \\*")
})

test_that("a summary can give ratios", {
  plain <- summary(poisson_fit)$coefficients
  ratios <- summary(poisson_fit, exponentiate = TRUE)
  expect_equal(unname(ratios$coefficients[, 1:3]), unname(exp(plain[, c(1, 3, 4)])))
  expect_output(print(ratios), "exp\\(mean\\): the rate ratio")
})

test_that("anova and drop1 refit to the same rows", {
  fit <- gkl_glm(Ozone ~ Solar.R + Wind * Temp, data = airquality)
  whole <- na.omit(airquality)
  rivals <- list(gkl_glm(Ozone ~ Wind * Temp, data = whole), update(fit, data = whole))
  dropped <- drop1(fit)
  expect_identical(row.names(dropped), c("<none>", "Solar.R", "Wind:Temp"))
  expect_equal(log(dropped$bayes_factor[2]), rivals[[1]]$log_evidence - fit$log_evidence)
  gaps <- gkl_loo(rivals[[1]])$pointwise - gkl_loo(rivals[[2]])$pointwise
  expect_equal(c(dropped$elpd_diff[2], dropped$se_diff[2]), c(sum(gaps), sd(gaps) * sqrt(111)))
  expect_identical(row.names(drop1(fit, ~Wind)), c("<none>", "Wind"))
  added <- anova(fit)
  expect_identical(row.names(added), c("NULL", "Solar.R", "Wind", "Temp", "Wind:Temp"))
  expect_equal(added$log_evidence[1], gkl_glm(Ozone ~ 1, data = whole)$log_evidence)
  expect_equal(added$elpd_diff[-1], diff(added$elpd))
  small <- rivals[[1]]
  expect_equal(anova(small, large = rivals[[2]]), gkl_compare(small, large = rivals[[2]]))
  expect_warning(drop1(fit, "Wind", test = "Chisq"), class = "gausskl_warning_ignored")
  expect_error(drop1(fit, "Month"), "must name terms", class = "gausskl_error_domain")
})

test_that("sandwich covariances are those of glm and lm, with probability weights", {
  skip_if_not_installed("sandwich")
  rows <- transform(infert, w = 1 / plogis(age / 30 - parity / 3))
  rows$age[c(3, 9)] <- NA
  model <- case ~ spontaneous + age
  pairs <- list(
    list(
      at_mode(model, binomial, rows, w, na.action = na.exclude),
      glm(model, quasibinomial, rows, w, na.action = na.exclude, control = tight)
    ),
    list(at_mode(model, gaussian, rows, w), lm(model, rows, weights = w))
  )
  clusters <- rows$stratum[-c(3, 9)]
  for (pair in pairs) {
    found <- lapply(pair, function(fit) {
      list(
        sandwich::sandwich(fit), sandwich::vcovHC(fit, "HC1"), sandwich::vcovHC(fit, "HC3"),
        sandwich::vcovCL(fit, clusters, "HC1")
      )
    })
    expect_equal(found[[1]], found[[2]], tolerance = 1e-5)
  }
})

test_that("draws from the prior follow it", {
  set.seed(1)
  is_like <- function(draws, ...) expect_gt(ks.test(draws, ...)$p.value, 0.002)
  x <- cbind(a = cars$speed, b = 1)
  fit <- function(...) gkl_draws(gkl_fit(x, cars$dist, gaussian(), ...), prior = TRUE)
  cov <- matrix(c(4, -3, -3, 9), 2)
  tied <- fit(prior_normal(1:2, cov = cov), prior_spread = prior_exponential(0.1))
  is_like(mahalanobis(tied[, 1:2], 1:2, cov), pchisq, 2)
  is_like(tied[, "aux"], pexp, 0.1)
  heavy <- fit(prior_student(3, 1, 2), prior_spread = prior_normal(5, 10))
  is_like((heavy[, "b"] - 1) / 2, pt, 3)
  is_like(heavy[, "aux"], function(q) (pnorm(q, 5, 10) - pnorm(-0.5)) / pnorm(0.5))
  sharp <- fit(prior_laplace(0, 2), prior_spread = prior_cauchy(0, 5))
  is_like(abs(sharp[, "a"]), pexp, 0.5)
  is_like(sharp[, "aux"], function(q) 2 * pcauchy(q, 0, 5) - 1)
  expect_error(gkl_draws(poisson_fit, prior = TRUE), "flat", class = "gausskl_error_improper")
})
