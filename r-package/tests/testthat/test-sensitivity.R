design <- function(rows, cols) cbind(1, matrix(rnorm(rows * (cols - 1)), rows))

# Holds the table against central differences of refits, to 1% of each column's largest entry.
expect_refits <- function(x, y, family, scale = 2.5, prior = function(s) prior_normal(0, s),
                          method = "kl", ...) {
  scale <- rep_len(scale, ncol(x))
  refit <- function(s) {
    gkl_fit(x, y, family, prior(s), ..., method = method, control = list(tolerance = 1e-8))
  }
  differences <- t(vapply(seq_along(scale), function(j) {
    ends <- vapply(c(0.01, -0.01), function(step) {
      fit <- refit(replace(scale, j, scale[j] * exp(step)))
      c(fit$mean[[j]], fit$sd[[j]], fit$log_evidence)
    }, numeric(3))
    (ends[, 1] - ends[, 2]) / 0.02
  }, numeric(3)))
  table <- as.matrix(gkl_sensitivity(refit(scale))[c("d_mean", "d_sd", "d_evidence")])
  expect_lt(max(t(abs(table - differences)) / apply(abs(differences), 2, max)), 0.01)
}

test_that("derivatives match refits on small, separated, collinear and wide data", {
  set.seed(1)
  x <- design(30, 4)
  eta <- drop(x %*% c(0.5, 1, 0, -1))
  wide <- design(8, 12)
  expect_refits(design(6, 110), c(0, 1, 1, 0, 1, 1), binomial(), 1)
  for (method in c("kl", "ep", "laplace")) {
    expect_refits(x, rbinom(30, 1, plogis(eta)), binomial(), method = method)
    expect_refits(x, eta > 0, binomial(), 10, method = method)
    expect_refits(cbind(x, x[, 2]), rpois(30, exp(eta)), poisson(), method = method)
    expect_refits(wide, rpois(8, 1), poisson(), method = method)
    expect_refits(x, eta + rnorm(30), gaussian(), 0.5, method = method)
    expect_refits(x, rnbinom(30, 3, mu = exp(eta)), family_negbin(), 1, method = method)
    expect_refits(x, rbinom(30, 1, 0.5), binomial("cloglog"),
      method = method, weights = rep(c(0, 0.5, 3), 10), offset = x[, 2]^2 / 4
    )
  }
})

test_that("derivatives match refits with many rows, a strong signal and rare columns", {
  set.seed(2)
  x <- design(3000, 20)
  expect_refits(x, rbinom(3000, 1, plogis(x %*% rnorm(20))), binomial())
  x[, 18:20] <- rbinom(9000, 1, 0.002)
  expect_refits(x, rpois(3000, exp(x[, 2] / 2 - 2)), poisson())
  expect_refits(x, rbinom(3000, 1, 0.1), binomial(), method = "ep")
})

test_that("derivatives match refits where many like rows are strong only together", {
  set.seed(6)
  x <- model.matrix(~ gl(40, 50))
  expect_refits(x, rbinom(2000, 1, plogis(x %*% c(-4, rnorm(39)))), binomial())
})

test_that("an unknown spread responds even when the fit has one node for it", {
  set.seed(3)
  x <- design(10000, 2)
  prior <- function(s) prior_normal(c(-400, 0), s)
  for (family in list(gaussian(), family_student())) {
    y <- rnorm(10000)
    expect_length(gkl_fit(x, y, family, prior(c(20, 20)))$posterior$weight, 1)
    expect_refits(x, y, family, 20, prior)
  }
})

test_that("derivatives match refits under correlated and heavy-tailed priors", {
  set.seed(4)
  x <- design(30, 3)
  y <- rbinom(30, 1, plogis(x[, 2]))
  correlated <- function(s) prior_normal(0.3, cov = 0.7^abs(outer(1:3, 1:3, "-")) * outer(s, s))
  for (method in c("kl", "ep", "laplace")) {
    expect_refits(x, y, binomial(), 1, correlated, method = method)
    expect_refits(x, y, binomial(), 0.7, function(s) prior_student(3, 0.1, s), method = method)
  }
  for (method in c("kl", "ep")) {
    lasso <- function(s) prior_laplace(0.1, s)
    expect_refits(x, x[, 2] + rnorm(30), gaussian(), 0.3, lasso, method = method)
  }
})

test_that("dividing out the prior gives the fit under a flat one", {
  flat <- gkl_glm(mpg ~ wt + hp, data = mtcars, aux = 3, prior = list(wt = prior_flat()))
  fit <- gkl_glm(mpg ~ wt + hp, data = mtcars, aux = 3, prior = list(wt = prior_normal(-2, 1)))
  row <- gkl_sensitivity(fit)[2, ]
  expect_equal(c(row$lik_mean, row$lik_sd), c(flat$mean[["wt"]], flat$sd[["wt"]]))
  expect_equal(row$kl, kl_posterior(-2, 1, row$lik_mean, row$lik_sd))
  row <- gkl_sensitivity(flat)[2, ]
  expect_identical(c(row$kl, row$d_mean, row$d_sd, row$d_evidence), c(0, 0, 0, NA))
})

test_that("the intercept of gkl_glm is audited at the columns' means", {
  table <- gkl_sensitivity(gkl_glm(mpg ~ wt, data = mtcars))
  expect_equal(table$lik_mean[1], mean(mtcars$mpg))
  expect_output(print(table), "at the columns' means")
})

test_that("custom families and latent models agree with the same model as a regression", {
  set.seed(5)
  x <- design(40, 3)
  y <- rbinom(40, 1, 0.5)
  expected <- gkl_sensitivity(gkl_fit(x, y, binomial(), prior_normal(0, 1)))
  custom <- family_custom(function(eta, y) plogis((2 * y - 1) * eta, log.p = TRUE))
  sites <- list(gkl_site(x[1:15, ], y[1:15], binomial()), gkl_site(x[16:40, ], y[16:40], custom))
  expect_equal(gkl_sensitivity(gkl_latent(sites, prior_normal(0, 1))), expected, tolerance = 1e-4)
})

test_that("each verdict is given where it belongs", {
  cars <- transform(mtcars, nothing = 0, twin = disp)
  fit <- gkl_glm(mpg ~ wt + hp + qsec + nothing + disp + twin,
    data = cars, prior = list(wt = prior_normal(10, 0.3), qsec = prior_normal(0, 0.05))
  )
  table <- gkl_sensitivity(fit)
  expect_identical(table$verdict, c(
    "data dominate", "conflict", "data dominate", "prior dominates", rep("not identified", 3)
  ))
  expect_identical(c(table$lik_mean[5], table$lik_sd[5]), c(NA, Inf))
  separated <- gkl_fit(cbind(c(-2, -1, 1, 2)), c(0, 0, 1, 1), binomial(), prior_normal(0, 10))
  expect_identical(gkl_sensitivity(separated)$verdict, "prior dominates")

  pdf(NULL)
  on.exit(dev.off())
  expect_identical(plot(table), table)
  expect_identical(plot(table, which = "nothing", main = "One"), table)
  expect_error(plot(table, which = "other"), class = "gausskl_error_domain")
  expect_output(print(table[c("term", "kl")]), "qsec")
})

test_that("fits that cannot be audited are refused with the reason", {
  fit <- gkl_glm(mpg ~ wt, data = mtcars)
  expect_error(gkl_sensitivity(lm(mpg ~ wt, mtcars)), "gkl_glm", class = "gausskl_error_type")
  expect_error(gkl_sensitivity(replace(fit, "data", NULL)), "needs the data")
  expect_error(gkl_sensitivity(update(fit, covariance = "diagonal")), "diagonal covariance")
  fit$posterior$mean[1] <- NA
  expect_error(gkl_sensitivity(fit), "damaged")
})

test_that("priors that pin one direction are judged together, and the direction is named", {
  lake <- data.frame(y = c(LakeHuron), t = 1875:1972)
  audit <- function(...) gkl_sensitivity(gkl_glm(y ~ t + I(t^2), data = lake, ...))
  table <- audit(prior = prior_normal(0, c(0.1, 3e-5)))
  expect_identical(table$verdict, c("data dominate", rep("joint conflict", 2)))
  expect_match(attr(table, "notes"), "t by 1, I(t^2) by -0.00026", fixed = TRUE, all = FALSE)
  expect_identical(audit(prior = prior_normal(0, c(100, 0.03)))$verdict, rep("data dominate", 3))

  # The data know the sum of the coefficients, and give their difference a precision of 2 / 9.
  x <- rbind(c(100, 100), c(1, -1) / 3)
  pair <- function(gap, prior) {
    gkl_sensitivity(gkl_fit(x, drop(x %*% c(gap, -gap)), gaussian(), prior, aux = 1))
  }
  table <- pair(0, prior_normal(0, 1))
  expect_identical(table$verdict, rep("priors dominate jointly", 2))
  expect_match(attr(table, "notes"), "by -1, the priors hold 82%", all = FALSE)
  expect_identical(pair(0, prior_laplace(0, 0.7))$verdict, table$verdict)
  expect_identical(pair(0, prior_normal(0, 10))$verdict, rep("data dominate", 2))
})

test_that("the default prior raises no alarm on collinear but ordinary data", {
  set.seed(7)
  d <- data.frame(year = sample(1990:2020, 300, TRUE), x = runif(300, 10, 20), g = gl(3, 100))
  eta <- (d$year - 2005) / 20 + (d$x - 15) / 5
  responses <- list(
    gaussian = eta + rnorm(300), binomial = rbinom(300, 1, plogis(eta)),
    poisson = rpois(300, exp(eta))
  )
  for (family in names(responses)) {
    d$y <- responses[[family]]
    for (formula in c(y ~ poly(year, 3, raw = TRUE), y ~ year * x, y ~ year * g + x + I(x^2))) {
      expect_setequal(gkl_sensitivity(gkl_glm(formula, family, d))$verdict, "data dominate")
    }
  }
  separated <- gkl_glm(eta > 0 ~ year + x, binomial(), d)
  expect_false(any(gkl_sensitivity(separated)$verdict[2:3] == "data dominate"))
})

test_that("one weak row far from a Cauchy prior is a conflict, not a zero column", {
  audit <- function(x, y, aux, ...) {
    gkl_sensitivity(gkl_fit(x, y, gaussian(), prior_student(1, 0, 1), aux = aux, ...))
  }
  for (method in c("kl", "laplace")) {
    for (y in c(1e3, 1e4, 1e6)) {
      row <- audit(matrix(1), y, y / 5, method = method, control = list(tolerance = 1e-9))
      expect_identical(row$verdict, "conflict")
      expect_equal(c(row$lik_mean, row$lik_sd), c(y, y / 5))
    }
  }
  expect_identical(audit(matrix(1), 100, 200)$verdict, "prior dominates")
  expect_identical(audit(matrix(0), 1000, 200)$verdict, "not identified")
  expect_identical(audit(cbind(1:3, 1:3), 1:3, 1)$verdict, rep("not identified", 2))
})
