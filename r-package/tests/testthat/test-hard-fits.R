# Inputs that break comparable tools.

covariance_of_difference <- function(fit, j, k) {
  predict(fit, t(replace(0 * fit$mean, c(j, k), c(1, -1))), se.fit = TRUE)$se.fit[[1]]^2
}

test_that("separated data give a finite fit, or under a flat prior an error", {
  x <- cbind(1, c(-2, -1, 1, 2))
  for (y in list(c(0, 0, 1, 1), c(1, 1, 1, 1))) {
    for (method in fit_methods) {
      for (sd in c(2.5, 1e4)) {
        fit <- expect_silent(gkl_fit(x, y, binomial(), prior_normal(0, sd), method = method))
        expect_true(fit$converged && all(is.finite(c(fit$mean, fit$sd))))
      }
      for (link in c("logit", "probit", "cloglog")) {
        expect_error(gkl_fit(x, y, binomial(link), prior_flat(), method = method), "separation",
          class = "gausskl_error_improper"
        )
      }
    }
  }
  group <- cbind(1, rep(0:1, each = 4))
  expect_error(gkl_fit(group, c(2, 0, 1, 3, 0, 0, 0, 0), poisson(), prior_flat()), "separation")
  expect_error(gkl_fit(group, c(1, 0, 1, 0, 1, 1, 1, 1), binomial(), prior_flat()), "separation")
  expect_true(gkl_fit(x, c(0, 1, 0, 1), binomial(), prior_flat())$converged)
})

test_that("equal columns share their mean, and their difference keeps its prior variance", {
  set.seed(2)
  for (shape in list(c(30, 2, 1), c(3, 8, 1), c(1000, 2, 1e7))) {
    x <- matrix(rnorm(shape[1] * shape[2]), shape[1])
    y <- as.numeric(x[, 1] + rlogis(shape[1]) > 0)
    x[, 1] <- x[, 2] <- x[, 1] * shape[3]
    for (family in list(binomial(), gaussian())) {
      for (method in fit_methods) {
        fit <- gkl_fit(x, y, family, prior_normal(0, 10), method = method)
        expect_lt(abs(fit$mean[1] - fit$mean[2]), 1e-4)
        expect_equal(covariance_of_difference(fit, 1, 2), 200, tolerance = 1e-6)
      }
    }
    expect_error(gkl_fit(x, y, gaussian(), prior_flat(), aux = 1), "collinear",
      class = "gausskl_error_improper"
    )
  }
})

test_that("a column of timestamps gets the sds of a QR solution", {
  set.seed(4)
  seconds <- 1.7e9 + runif(1000, 0, 60)
  y <- 0.1 * (seconds - 1.7e9) + rnorm(1000)
  fit <- gkl_fit(cbind(1, seconds), y, gaussian(), prior_flat(), aux = 1)
  shifted <- lm(y ~ I(seconds - 1.7e9))
  back <- rbind(c(1, -1.7e9), c(0, 1))
  sd <- sqrt(diag(back %*% summary(shifted)$cov.unscaled %*% t(back)))
  expect_lt(max(abs(fit$sd / sd - 1), abs(fit$mean - back %*% coef(shifted)) / sd), 1e-5)
})

test_that("the units of a column change nothing", {
  pima <- pima_design()
  units <- c(1, 1e8, 1e-8, 1e50, 1e-50)
  for (method in fit_methods) {
    plain <- gkl_fit(pima$x, pima$y, binomial(), prior_normal(0, 2), method = method)
    fit <- gkl_fit(pima$x %*% diag(units), pima$y, binomial(), prior_normal(0, 2 / units),
      method = method
    )
    fit[c("mean", "sd")] <- list(fit$mean * units, fit$sd * units)
    expect_posterior(fit, plain, 1e-6)
  }
})

test_that("an exact fit with unknown noise asks for aux", {
  for (family in list(gaussian(), family_student(), family_laplace())) {
    for (n in c(3, 20)) {
      expect_error(gkl_fit(cbind(1, 1:n), 2 * 1:n, family, prior_normal(0, 10)), "`aux`",
        class = "gausskl_error_improper"
      )
    }
  }
  expect_error(gkl_fit(1:9, exp(1:9 / 4), Gamma("log"), prior_normal(0, 1)), "`aux`")
  expect_true(gkl_fit(1:9, 2 * 1:9 + 1e-9 * sin(1:9), gaussian(), prior_normal(0, 9))$converged)
})

test_that("frequencies are copies", {
  x <- cbind(1, c(0.5, 2, 9))
  for (method in fit_methods) {
    for (family in list(gaussian(), poisson(), family_negbin())) {
      weighted <- gkl_fit(x, c(1, 4, 9), family, prior_normal(0, 2),
        frequency = c(3, 1, 0), aux = if (family$family == "gaussian") 1, method = method
      )
      copied <- gkl_fit(x[c(1, 1, 1, 2), ], c(1, 1, 1, 4), family, prior_normal(0, 2),
        aux = if (family$family == "gaussian") 1, method = method
      )
      expect_posterior(weighted, copied, 1e-5)
    }
  }
})

test_that("the evidence holds every constant", {
  fit_to <- function(y, ...) {
    gkl_fit(rep(1, NROW(y)), y, binomial("probit"), prior_normal(0, 1), ...)
  }
  count <- fit_to(cbind(2, 4))$log_evidence
  rows <- fit_to(c(1, 1, 0, 0, 0, 0))$log_evidence
  expect_equal(fit_to(cbind(2, 4), method = "ep")$log_evidence, log(1 / 7), tolerance = 1e-7)
  expect_lt(rows, log(1 / 105))
  expect_gt(rows, log(1 / 105) - 1e-3)
  expect_equal(count - rows, log(15))
})

test_that("gross outliers do not move a Student fit", {
  set.seed(6)
  x <- cbind(1, rnorm(60))
  y <- replace(drop(x %*% 1:2) + rnorm(60) / 5, 1:5, 1e6)
  for (method in fit_methods) {
    for (aux in list(NULL, 0.2)) {
      fit <- gkl_fit(x, y, family_student(), prior_normal(0, 1e6), aux = aux, method = method)
      expect_lt(max(abs(fit$mean - 1:2)), 0.1)
    }
  }
})

test_that("a fit is the same on any thread count, and leaves the seed and its inputs alone", {
  set.seed(9)
  x <- matrix(rnorm(3e4 * 12), ncol = 12)
  y <- rbinom(3e4, 1, plogis(x[, 1]))
  before <- list(x + 0, y + 0L, .Random.seed)
  threads <- gkl_threads(1)
  on.exit(gkl_threads(threads))
  alone <- gkl_fit(x, y, binomial(), prior_normal(0, 1))
  gkl_threads(2)
  fit_it <- function(...) gkl_fit(x, y, binomial(), prior_normal(0, 1))
  expect_posterior(fit_it(), alone, 1e-9)
  expect_identical(fit_it()$mean, fit_it()$mean)
  expect_identical(list(x, y, .Random.seed), before)
  skip_on_os("windows")
  forked <- parallel::mclapply(1:2, fit_it, mc.cores = 2)
  for (fit in forked) expect_posterior(fit, alone, 1e-9)
})

test_that("running out of iterations warns", {
  pima <- pima_design()
  for (method in fit_methods) {
    expect_warning(
      fit <- gkl_fit(pima$x, pima$y, binomial(), prior_normal(0, 10),
        method = method, control = list(maxit = 1)
      ),
      "reached the limit on iterations",
      class = "gausskl_warning_convergence"
    )
    expect_false(fit$converged)
  }
})

test_that("bad input names the argument and the first row at fault", {
  good <- list(x = cbind(1, 1:4), y = rep(0:1, 2), family = binomial(), prior = prior_normal(0, 1))
  refuses <- function(pattern, status, ...) {
    changes <- list(...)
    good[names(changes)] <- changes
    expect_error(do.call(gkl_fit, good), pattern, class = paste0("gausskl_error_", status))
  }
  refuses("`x`.*row 2, column 2", "domain", x = cbind(c(1, 1, NA, 1), c(1, Inf, 3, 4)))
  refuses("`x`", "type", x = letters[1:4])
  refuses("\"b\" of `x`", "type", x = data.frame(a = 1:4, b = letters[1:4]))
  refuses("`x` has no rows", "shape", x = matrix(0, 0, 2), y = numeric())
  refuses("`y`.*row 3", "domain", y = c(0, 1, 2, 1))
  refuses("`y`", "shape", y = 0:1)
  refuses("`weights`.*row 2", "domain", weights = c(1, -1, 1, 1))
  refuses("`offset`.*row 4", "domain", offset = c(0, 0, 0, NaN))
  refuses("`prior`", "shape", prior = prior_normal(0, 1:3))
  refuses("`prior`", "type", prior = 2.5)
  refuses("`prior`", "domain", prior = prior_exponential(1))
  refuses("`method`", "domain", method = "vb")
  refuses("kink", "unsupported", prior = prior_laplace(0, 1), method = "Laplace")
  refuses("`maxiter`", "argument", control = list(maxiter = 3))
  refuses("`width`", "argument", covariance = "banded")
  expect_error(prior_normal(0, cov = matrix(c(1, 2, 2, 1), 2)), "`cov`.*positive definite")
  expect_error(prior_normal(0, c(1, -1)), "`sd`.*element 2")
  expect_error(gkl_fit(1, 1, binomial()), "`prior` is required")
})

test_that("data as users hold it gives the clean result", {
  x <- cbind(a = 1, b = c(0, 1, 1, 0, 1))
  clean <- gkl_fit(x, c(0, 1, 0, 1, 1), binomial(), prior_normal(0, 1))
  held <- data.frame(a = 1L, b = x[, 2] > 0)
  for (y in list(c(0L, 1L, 0L, 1L, 1L), c(0, 1, 0, 1, 1) > 0, factor(c("n", "y", "n", "y", "y")))) {
    fit <- gkl_fit(held, y, "Binomial", prior_normal(0L, 1L), method = "KL")
    expect_identical(fit$mean, clean$mean)
  }
})

test_that("a slice of the seeded sweep converges, and the KL bound never falls", {
  expect_identical(unique(run_sweep(1:400)$outcome), "converged")
  for (seed in 401:700) {
    trace <- do.call(gkl_fit, replace(sweep_problem(seed)$arguments, "method", "kl"))$trace
    if (length(trace) > 1) expect_gt(min(diff(trace) / (1 + abs(trace[-1]))), -1e-8)
  }
})

test_that("a group of zero counts converges under a vague prior", {
  group <- cbind(1, rep(0:1, each = 4), sin(1:8))
  counts <- c(2, 0, 1, 3, 0, 0, 0, 0)
  for (method in fit_methods) {
    fit <- gkl_fit(group, counts, poisson(), prior_normal(0, 1e4), method = method)
    expect_true(fit$converged)
  }
})

test_that("counts in the millions with no extra spread give the Poisson fit", {
  set.seed(7)
  x <- cbind(1, rnorm(200))
  y <- rpois(200, exp(15 + x[, 2] / 10))
  plain <- gkl_fit(x, y, poisson(), prior_normal(0, 20))
  fit <- gkl_fit(x, y, family_negbin(), prior_normal(0, 20))
  expect_lt(max(abs(fit$mean - plain$mean) / plain$sd, abs(fit$sd / plain$sd - 1)), 0.1)
})

test_that("exactly equal whole-number columns are improper under a flat prior", {
  for (x in list(cbind(1, rep(1, 16)), cbind(1, rep(0:1, 8), rep(1:0, 8)), cbind(1:16, 1:16))) {
    expect_error(gkl_fit(x, sin(1:16), gaussian(), prior_flat(), aux = 1), "collinear")
  }
})

test_that("many rare levels with no events converge quickly under the default priors", {
  set.seed(1)
  level <- factor(sample(150, 2000, TRUE, prob = 1 / (1:150)^1.2))
  y <- rpois(2000, 0.5)
  for (covariance in c("full", "diagonal")) {
    fit <- gkl_glm(y ~ level, poisson(), sparse = TRUE, covariance = covariance, method = "kl")
    expect_true(fit$converged)
    expect_lt(fit$iterations, 60)
  }
})
