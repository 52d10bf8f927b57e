flat_mode <- function(...) {
  gkl_glm(..., prior = prior_flat(), prior_intercept = prior_flat(), method = "laplace")
}
cases <- cbind(ncases, ncontrols) ~ unclass(agegp)

test_that("the further links have glm's mode and log-likelihood", {
  tight <- glm.control(1e-13, 100)
  for (link in c("loglog", "cauchit")) {
    theirs <- glm(cases, family_binomial(link), esoph, control = tight)
    ours <- flat_mode(cases, family_binomial(link), esoph)
    expect_equal(coef(ours), coef(theirs), tolerance = 1e-5)
    y <- with(esoph, cbind(ncases, ncontrols))
    expect_equal(sum(expected_loglik(y, predict(ours), 0, family(ours))$value), c(logLik(theirs)))
    expect_equal(fitted(ours), fitted(theirs), tolerance = 0.02)
  }
  theirs <- glm(dist ~ speed, gaussian("log"), cars, weights = speed, control = tight)
  ours <- gkl_fit(
    cbind(1, cars$speed), cars$dist, gaussian("log"), prior_flat(),
    weights = cars$speed, aux = 60, method = "laplace"
  )
  expect_equal(coef(ours), coef(theirs), tolerance = 1e-5, ignore_attr = TRUE)
})

test_that("a Gaussian with the log link takes any units, and responses below 0", {
  fit <- gkl_glm(I(dist - 5) ~ speed, gaussian("log"), cars)
  large <- gkl_glm(I(1e6 * (dist - 5)) ~ speed, gaussian("log"), cars)
  expect_equal(coef(large), coef(fit) + c(log(1e6), 0), tolerance = 1e-3)
  expect_equal(gkl_hyper(large)$median, 1e6 * gkl_hyper(fit)$median, tolerance = 1e-3)
  set.seed(1)
  slow <- data.frame(speed = 5)
  drawn <- quantile(gkl_draws(fit, 40000, "observation", slow), c(0.025, 0.975), names = FALSE)
  expect_equal(unname(predict(fit, slow, interval = "prediction")[, -1]), drawn, tolerance = 0.03)
})

test_that("a beta-binomial posterior and its predictions match a grid and its draws", {
  rows <- data.frame(k = c(0, 1, 9, 3, 12, 2, 7, 0, 5, 14, 4, 1), n = c(15, 20))
  fit <- gkl_glm(cbind(k, n - k) ~ 1, family_betabinomial(), rows)
  grid <- expand.grid(eta = seq(-4, 2, 0.02), spread = exp(seq(-3.5, 1.5, 0.02)))
  a <- plogis(grid$eta) / grid$spread^2
  b <- plogis(-grid$eta) / grid$spread^2
  log_mass <- function(k, n) lchoose(n, k) + lbeta(k + a, n - k + b) - lbeta(a, b)
  terms <- mapply(log_mass, rows$k, rows$n)
  joint <- exp(rowSums(terms)) * dnorm(grid$eta, 0, 2.5) * dexp(grid$spread) * grid$spread
  expect_equal(fit$log_evidence, log(sum(joint) * 0.02^2), tolerance = 5e-4)
  expect_equal(coef(fit)[[1]], weighted.mean(grid$eta, joint), tolerance = 0.01)

  set.seed(2)
  drawn <- gkl_draws(fit, 40000, "observation", rows[1, ], trials = 40)
  found <- predict(fit, rows[1, ], "observation", TRUE, "prediction", 0.8, trials = 40)
  expect_equal(c(found$fit[1], found$se.fit[[1]]), c(mean(drawn), sd(drawn)), tolerance = 0.02)
  expect_lte(max(abs(found$fit[, -1] - quantile(drawn, c(0.1, 0.9)))), 1)
  expect_equal(mean(residuals(fit, "pearson")^2), 1, tolerance = 0.3)
  expect_equal(sign(residuals(fit)[c(1, 10)]), c(-1, 1), ignore_attr = TRUE)
  plain <- gkl_glm(cbind(k, n - k) ~ 1, binomial(), rows)
  expect_gt(gkl_compare(fit, plain)$probability[1], 0.999)
  expect_error(gkl_glm(am ~ wt, family_betabinomial(), mtcars), "one trial")
})

test_that("a custom family takes trials, given the density of one trial or of all", {
  fit <- function(family) gkl_glm(cases, family, esoph, method = "kl")
  built_in <- fit(binomial())
  families <- list(
    family_custom(function(eta, y) dbinom(y, 1, plogis(eta), log = TRUE), plogis),
    family_custom(function(eta, y, trials) dbinom(y, trials, plogis(eta), log = TRUE), plogis)
  )
  for (family in families) {
    custom <- fit(family)
    fields <- c("mean", "sd", "log_evidence")
    expect_equal(custom[fields], built_in[fields], tolerance = 1e-5)
    expect_equal(residuals(custom, "response"), residuals(built_in, "response"), tolerance = 1e-5)
    expect_equal(gkl_loo(custom)$elpd, gkl_loo(built_in)$elpd, tolerance = 1e-5)
    log_lik <- function(fit) {
      set.seed(3)
      gkl_draws(fit, 5, "log_lik", esoph[40:45, ])
    }
    expect_equal(log_lik(custom), log_lik(built_in), tolerance = 1e-4)
  }
})

test_that("the degrees of freedom are learned, as a grid over them has it", {
  set.seed(4)
  y <- 1 + 2 * rt(300, 2.5)
  fit <- gkl_fit(
    matrix(1, 300), y, family_student(NULL), prior_normal(0, 10),
    prior_spread = prior_exponential(1)
  )
  grid <- expand.grid(
    centre = seq(0.3, 1.7, 0.07), scale = exp(seq(0.2, 1.2, 0.04)), df = exp(seq(0, 2.6, 0.05))
  )
  terms <- vapply(y, function(y) dt((y - grid$centre) / grid$scale, grid$df, log = TRUE), grid$df)
  log_joint <- rowSums(terms) - 299 * log(grid$scale) - grid$scale + log(grid$df) +
    dexp(grid$df, 1 / 30, log = TRUE) + dnorm(grid$centre, 0, 10, log = TRUE)
  mass <- tapply(exp(log_joint - max(log_joint)), grid$df, sum)
  edges <- seq(0, 2.6, 0.05) + 0.025
  wanted <- approx(cumsum(mass) / sum(mass), edges, c(0.5, 0.025, 0.975), ties = min)$y
  found <- gkl_hyper(fit)
  found <- unlist(found[found$parameter == "df", c("median", "lower", "upper")])
  expect_equal(found, exp(wanted), tolerance = 0.03, ignore_attr = TRUE)
  evidence <- max(log_joint) + log(sum(mass) * 0.07 * 0.04 * 0.05)
  expect_lt(abs(fit$log_evidence - evidence), 0.05)
  expect_error(expected_loglik(1, 0, 1, family_student(NULL), 1), "only a fit can learn")
})
