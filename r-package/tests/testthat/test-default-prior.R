# The default prior of gkl_glm, and priors with names.

recoded_problem <- function(seed) {
  set.seed(seed)
  family <- sample(names(sweep_families), 1)
  n <- sample(24:120, 1)
  p <- sample(2:6, 1)
  x <- cbind(1, matrix(rnorm(n * (p - 1)), n))
  if (p > 2) x[, 3] <- x[, 3] > 0
  eta <- drop(x %*% rnorm(p)) * sample(c(0.3, 0.3, 4), 1) / sqrt(p)
  y <- sweep_response(family, pmin(eta, 6), "plain")
  if (family %in% c("gaussian", "student", "laplace")) y <- 500 + 20 * y
  rotation <- function() qr.Q(qr(matrix(rnorm(p^2), p)))
  # Mixed with a condition number of up to 1e5, and then put on very different scales.
  recoding <- rotation() %*% (10^runif(p, -5, 0) * rotation()) %*% diag(10^runif(p, -6, 6))
  list(
    x = x, y = y, family = sweep_families[[family]], recoding = recoding,
    weights = if (runif(1) < 0.3) sample(0:3, n, TRUE), offset = if (runif(1) < 0.3) runif(n)
  )
}

test_that("no invertible recoding of the columns changes default predictions or evidence", {
  for (seed in 1:120) {
    with(recoded_problem(seed), {
      fit <- function(formula, ...) {
        gkl_glm(formula, family, weights = weights, offset = offset, ...)
      }
      slopes <- x[, -1]
      mixed <- x %*% recoding
      shifted <- x %*% rbind(1e3 * rnorm(ncol(x) - 1), diag(ncol(x) - 1) + 0.4)
      redundant <- cbind(shifted, x %*% rnorm(ncol(x)), 0)
      plain <- fit(y ~ slopes)
      truth <- predict(plain, se.fit = TRUE)
      others <- list(
        fit(y ~ 0 + mixed), fit(y ~ shifted, sparse = seed %% 2 == 0), fit(y ~ redundant)
      )
      for (other in others) {
        found <- predict(other, se.fit = TRUE)
        expect_lt(abs(other$log_evidence - plain$log_evidence), 1e-3, label = seed)
        expect_lt(max(abs(found$fit - truth$fit) / truth$se.fit), 1e-3, label = seed)
        expect_lt(max(abs(found$se.fit / truth$se.fit - 1)), 1e-3, label = seed)
      }
    })
  }
})

test_that("raw powers of a year, and cell means, give what lm gives", {
  lake <- data.frame(y = c(LakeHuron), year = 1875:1972, decade = factor(1875:1972 %/% 10))
  for (degree in 2:4) {
    raw <- gkl_glm(y ~ poly(year, degree, raw = TRUE), data = lake)
    best <- predict(lm(y ~ poly(year, degree), lake), se.fit = TRUE)
    expect_lt(max(abs(fitted(raw) - best$fit) / best$se.fit), 0.02)
    orthogonal <- gkl_glm(y ~ poly(year, degree), data = lake)
    expect_lt(abs(raw$log_evidence - orthogonal$log_evidence), 1e-5)
  }
  means <- gkl_glm(y ~ 0 + decade, data = lake)
  expect_lt(max(abs(coef(means) - coef(lm(y ~ 0 + decade, lake)))), 0.005)
})

test_that("the default is the stated normal, with the rows' shares and without given priors", {
  cars <- transform(mtcars, n = carb + gear)
  fit <- gkl_glm(cbind(carb, gear) ~ 0 + wt + hp + qsec, binomial, cars,
    frequency = cyl, prior = list(hp = prior_student(3, 0.1, 2))
  )
  shares <- with(cars, n * cyl / sum(n * cyl))
  x <- as.matrix(cars[c("wt", "qsec")])
  expect_equal(fit$prior$cov[-2, -2], 2.5^2 * solve(crossprod(x, shares * x)), ignore_attr = TRUE)
  expect_equal(fit$prior$cov[2, -2], c(0, 0))
  expect_equal(fit$default_prior$columns, c(1, 3))
  again <- gkl_fit(model.matrix(fit), cbind(cars$carb, cars$gear), binomial, fit$prior,
    frequency = cars$cyl
  )
  expect_equal(again$log_evidence, fit$log_evidence)
  rates <- gkl_glm(carb ~ 0 + wt + qsec, poisson, cars)
  expect_equal(rates$prior$location, qr.solve(x, rep(log(mean(cars$carb)), 32)), ignore_attr = TRUE)
})

test_that("directions that the columns do not span keep an independent prior", {
  set.seed(2)
  data <- data.frame(a = rnorm(50), y = rnorm(50))
  fit <- gkl_glm(y ~ a + I(10 * a), data = data)
  expect_equal(coef(fit)[[2]], 10 * coef(fit)[[3]])
  scale <- 2.5 * sd(data$y) / sqrt(mean((data$a - mean(data$a))^2))
  expect_equal(drop(c(0, 1, -10) %*% vcov(fit) %*% c(0, 1, -10)), 2 * scale^2)
})

test_that("many columns keep independent priors, centred on the constant", {
  set.seed(3)
  data <- data.frame(g = gl(30, 1, 50), x = rnorm(50), y = 1000 + rnorm(50))
  for (sparse in c(FALSE, TRUE)) {
    fit <- gkl_glm(y ~ 0 + g + x, data = data, sparse = sparse)
    expect_null(fit$prior$cov)
    expect_equal(fit$prior$location, c(rep(mean(data$y), 30), 0), tolerance = 1e-6)
    expect_output(print(summary(fit)), "standardised column")
  }
})

test_that("a default that the data contradict gives way, and a given prior does not", {
  set.seed(1)
  data <- data.frame(x = rlnorm(2000, 0, 2.5))
  data$y <- rbinom(2000, 1, plogis(data$x - 2))
  fit <- gkl_glm(y ~ x, binomial, data)
  best <- suppressWarnings(glm(y ~ x, binomial, data))
  expect_lt(max(abs(coef(fit) - coef(best)) / fit$sd), 0.3)
  expect_output(print(summary(fit)), "widened")
  expect_equal(gkl_check(fit)$log_evidence, fit$log_evidence, tolerance = 1e-4)
  given <- gkl_glm(y ~ x, binomial, data, prior = prior_normal(0, 0.01))
  expect_equal(given$prior$scale[2], 0.01)
  expect_identical(gkl_glm(am ~ wt, binomial, mtcars)$default_prior$widening, 1)
})

test_that("a custom family finds data far from 0, even with heavy tails", {
  data <- data.frame(x = 1:12, y = 1000 + 1:12 + sin(7 * 1:12))
  for (log_density in c(\(eta, y) -(y - eta)^2 / 2, \(eta, y) dt(y - eta, 4, log = TRUE))) {
    fit <- gkl_glm(y ~ x, family_custom(log_density), data)
    expect_lt(max(abs(coef(fit) - coef(lm(y ~ x, data))) / fit$sd), 0.2)
  }
})

test_that("the default of a latent model's spread follows the units of its data", {
  set.seed(4)
  y <- cumsum(rnorm(200, 0, 1000)) + rnorm(200, 0, 3000)
  step <- function(unit) {
    sites <- list(
      gkl_site(diag(200), y / unit, gaussian(), aux = 3000 / unit),
      gkl_site(diff(diag(200)), 0, gaussian())
    )
    unit * gkl_latent(sites, prior_normal(0, 1e5 / unit))$aux
  }
  expect_equal(step(1), step(1e4), tolerance = 1e-4)
  expect_equal(step(1), 1000, tolerance = 0.25)
})

test_that("names on a prior's vectors are matched", {
  x <- as.matrix(mtcars[c("wt", "hp", "qsec")])
  cov <- matrix(c(4, 1, 0, 1, 2, 0.5, 0, 0.5, 1), 3)
  named_cov <- structure(cov, dimnames = list(colnames(x), colnames(x)))[c(2, 3, 1), c(2, 3, 1)]
  means <- c(qsec = 3, wt = 1, hp = 2)
  pairs <- list(
    list(prior_normal(means, c(hp = 0.2, qsec = 0.3, wt = 0.1)), prior_normal(1:3, 1:3 / 10)),
    list(prior_normal(means, cov = named_cov), prior_normal(1:3, cov = cov)),
    list(prior_student(c(hp = 5, wt = 4, qsec = 6), means, 1), prior_student(4:6, 1:3, 1))
  )
  fitters <- list(
    function(prior) gkl_glm(mpg ~ wt + hp + qsec, data = mtcars, prior = prior),
    function(prior) gkl_fit(x, mtcars$mpg, gaussian(), prior),
    function(prior) gkl_latent(gkl_site(x, mtcars$mpg, gaussian()), prior),
    function(prior) gkl_fit_shards(1, \(k) list(x = x, y = mtcars$mpg), gaussian(), prior)
  )
  for (fit in fitters) {
    for (pair in pairs) expect_equal(fit(pair[[1]])$mean, fit(pair[[2]])$mean, tolerance = 1e-6)
    expect_error(fit(prior_normal(c(wt = 1, hp = 2, qsek = 3), 1)), "qsek", class = "gausskl_error")
  }
  expect_error(fitters[[2]](prior_normal(c(wt = 1, hp = 2), 1)), "leaves out \"qsec\"")
  expect_equal(fitters[[1]](prior_normal(c(hp = 2), 1))$default_prior$columns, c(1, 2, 4))
  expect_error(prior_normal(c(a = 1, b = 2), c(a = 1, c = 2)), "different names")
  expect_error(prior_normal(c(a = 1, 2), 1), "every entry")
  expect_no_error(gkl_glm(mpg ~ wt, data = mtcars, prior_intercept = prior_normal(c(`50%` = 1), 9)))
})

test_that("gkl_invert and gkl_recovery match a prior's names to the features", {
  set.seed(5)
  box <- c(a = 9, b = 9)
  flat <- function(x) rep(0.5, nrow(x))
  inversion <- gkl_invert(flat, -box, box, prior_normal(c(b = 2, a = -1), c(b = 0.5, a = 1)))
  expect_equal(c(inversion$mean, inversion$sd), c(-1, 2, 1, 0.5), tolerance = 0.01)
  expect_error(gkl_invert(flat, -box, box, prior_normal(c(b = 2, z = 1), 1)), "\"z\"")
})

test_that("a structured covariance refuses an unknown noise that it would overstate", {
  set.seed(6)
  x <- matrix(rnorm(20 * 200), 20)
  fit <- function(...) gkl_fit(x, rnorm(20), gaussian(), prior_normal(0, 1), ...)
  expect_error(fit(covariance = "diagonal"), "`aux`", class = "gausskl_error_unsupported")
  expect_true(fit(covariance = "diagonal", aux = 1)$converged)
})

test_that("a custom family has a response scale only with its inverse link", {
  logit <- function(eta, y) plogis((2 * y - 1) * eta, log.p = TRUE)
  bare <- gkl_glm(am ~ wt, family_custom(logit), mtcars)
  expect_error(predict(bare, type = "response"), "linkinv", class = "gausskl_error_unsupported")
  expect_error(gkl_draws(bare, 2, "response"), "linkinv", class = "gausskl_error_unsupported")
  ask <- function(family) {
    predict(gkl_glm(am ~ wt, family, mtcars), type = "response", se.fit = TRUE, interval = "cred")
  }
  truth <- ask(binomial())
  expect_equal(ask(family_custom(logit, plogis)), truth, tolerance = 1e-5)
  falling <- ask(family_custom(logit, function(eta) plogis(-eta)))
  expect_equal(falling$fit, 1 - truth$fit[, c(1, 3, 2)], tolerance = 1e-5, ignore_attr = TRUE)
})
