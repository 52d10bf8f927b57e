separated_x <- cbind(1, c(-2, -1, 1, 2))
separated_y <- c(0, 0, 1, 1)
separated <- function(prior, ...) gkl_fit(separated_x, separated_y, binomial(), prior, ...)

# The log evidence, and the second coefficient's moments and upper 2.5% point, by a fine grid.
on_grid <- function(log_joint, first, second) {
  density <- exp(outer(first, second, log_joint))
  marginal <- colSums(density) / sum(density)
  centre <- sum(marginal * second)
  c(
    log_evidence = log(sum(density) * diff(first)[1] * diff(second)[1]), mean = centre,
    sd = sqrt(sum(marginal * (second - centre)^2)),
    upper = approx(cumsum(marginal) - marginal / 2, second, 0.975, ties = "ordered")$y
  )
}

separated_truth <- function(sd) {
  grid <- seq(-6, 6, length.out = 301) * sd
  on_grid(function(a, b) {
    eta <- cbind(a, b) %*% t(separated_x * (2 * separated_y - 1))
    rowSums(plogis(eta, log.p = TRUE)) + dnorm(a, 0, sd, TRUE) + dnorm(b, 0, sd, TRUE)
  }, grid, grid)
}

last_of <- function(check, names) vapply(check[names], function(x) x[[length(x)]], 0)

expect_truth <- function(check, truth) {
  error <- last_of(check, paste0(names(truth), "_se"))
  expect_lt(max(abs(last_of(check, names(truth)) - truth) / error), 4)
}

test_that("Pima's exact evidence is recovered", {
  skip_if_not_installed("MASS")
  pima <- rbind(MASS::Pima.tr, MASS::Pima.te)
  x <- cbind(1, scale(pima[c("npreg", "glu", "bmi", "ped")]))
  fit <- gkl_fit(x, pima$type, binomial(), prior_normal(0, 10))
  set.seed(1)
  check <- gkl_check(fit, 40000)
  expect_lt(abs(check$log_evidence + 257.232), 0.003)
  expect_lt(abs(check$kl - (check$log_evidence - fit$log_evidence)), 0.002)
  expect_identical(check$grade, "good")
})

test_that("separated data are corrected, from any method and under a wide prior", {
  set.seed(2)
  check <- gkl_check(separated(prior_normal(0, 2.5), method = "kl"), 40000)
  truth <- separated_truth(2.5)
  expect_lt(abs(check$log_evidence + 1.5925), 0.02)
  expect_gt(abs(check$fit_sd[[2]] / truth[["sd"]] - 1), 0.1)
  expect_lt(abs(check$sd[[2]] / truth[["sd"]] - 1), 0.03)
  truth <- separated_truth(10)
  for (method in c("kl", "ep", "laplace")) {
    check <- gkl_check(separated(prior_normal(0, 10), method = method), 10000)
    expect_truth(check, truth)
  }
  expect_gt(check$adaptations, 0)
  expect_identical(check$grade, "poor")
})

test_that("standard errors match the scatter over seeds", {
  set.seed(3)
  names <- c("log_evidence", "kl", "mean", "sd", "upper")
  for (fit in list(separated(prior_normal(0, 10)), gkl_glm(mpg ~ wt, data = mtcars[1:10, ]))) {
    runs <- replicate(100, last_of(gkl_check(fit), c(names, paste0(names, "_se"))))
    ratio <- apply(runs[1:5, ], 1, sd) / sqrt(rowMeans(runs[6:10, ]^2))
    expect_lt(max(abs(log(ratio))), log(1.35))
  }
})

test_that("an unknown spread is part of the target", {
  y <- c(0, 3, 1, 9, 2, 0, 14)
  densities <- list(
    gaussian = function(y, w, spread) dnorm(y, w, spread, log = TRUE),
    negbin = function(y, w, spread) dnbinom(y, spread^-2, mu = exp(w), log = TRUE)
  )
  set.seed(4)
  for (family in names(densities)) {
    log_joint <- function(t, w) {
      rowSums(vapply(y, densities[[family]], t, w, exp(t))) + dexp(exp(t), log = TRUE) + t -
        abs(w - 1) / 2 - log(4)
    }
    t <- seq(-6, 3, 0.03)
    w <- seq(-8, 12, 0.04)
    spread_prior <- prior_exponential(1)
    fit <- gkl_fit(matrix(1, 7), y, family, prior_laplace(1, 2), prior_spread = spread_prior)
    check <- gkl_check(fit, 10000)
    expect_truth(check, on_grid(log_joint, t, w))
    spread <- exp(on_grid(function(w, t) log_joint(t, w), w, t)[["upper"]])
    end <- if (family == "gaussian") check$aux_interval[2] else check$aux_interval[1]^-0.5
    expect_equal(end, spread, tolerance = 0.03)
  }
})

test_that("a conjugate fit is left as it is, whatever the form of the data", {
  skip_if_not_installed("Matrix")
  set.seed(5)
  sparse <- Matrix::rsparsematrix(300, 40, 0.01) * 0.2
  y <- rnorm(300)
  prior <- prior_normal(0.2, cov = 0.5^abs(outer(1:40, 1:40, "-")))
  weights <- rep(0:2, 100)
  for (x in list(sparse, as.matrix(sparse))) {
    fit <- gkl_fit(x, y, gaussian(), prior, weights = weights, offset = y^2, aux = 1.5)
    check <- gkl_check(fit)
    expect_lt(abs(check$log_evidence - fit$log_evidence), 1e-3)
    expect_equal(check[c("mean", "sd")], fit[c("mean", "sd")], tolerance = 1e-3)
  }
  fit <- gkl_glm(mpg ~ wt + hp, data = mtcars, aux = 3, prior = prior_flat())
  check <- gkl_check(fit, level = 0.8)
  expect_identical(check$log_evidence, NA_real_)
  expect_lt(check$kl, 1e-3)
  expect_lt(max(abs(check$lower - qnorm(0.1, fit$mean, fit$sd)) / check$lower_se), 4)
})

test_that("a structured covariance is corrected", {
  full <- gkl_glm(mpg ~ wt + hp + disp, data = mtcars, aux = 3)
  set.seed(6)
  check <- gkl_check(update(full, covariance = "diagonal"))
  expect_identical(check$grade, "poor")
  expect_truth(check, last_of(full, c("log_evidence", "mean", "sd")))
})

test_that("the smoothing agrees with the loo package", {
  skip_if_not_installed("loo")
  set.seed(7)
  for (draws in c(200, 4000)) {
    check <- suppressWarnings(gkl_check(separated(prior_normal(0, 30)), draws))
    peer <- suppressWarnings(loo::psis(check$log_weights, r_eff = 1))
    expect_equal(check$pareto_k, loo::pareto_k_values(peer))
    expect_equal(check$weights, drop(weights(peer, log = FALSE)))
    expect_equal(check$ess, loo::psis_n_eff_values(peer))
  }
})

test_that("a correction that cannot be trusted says so", {
  set.seed(8)
  x <- matrix(rnorm(1200), 20)
  wide <- gkl_fit(x, rep(0:1, 10), binomial(), prior_normal(0, 10), method = "kl")
  expect_warning(check <- gkl_check(wide, 1000), class = "gausskl_warning_unreliable")
  expect_false(check$reliable)
  expect_output(print(check), "cannot be trusted")
  expect_warning(gkl_check(separated(prior_cauchy(0, 2.5))), "may have no variance")
})

test_that("the seed fixes the result, on any number of threads and for a custom family", {
  seeded <- function(family, threads) {
    before <- gkl_threads(threads)
    on.exit(gkl_threads(before))
    set.seed(9)
    x <- matrix(rnorm(1800), 600)
    gkl_check(gkl_fit(x, rbinom(600, 1, 0.5), family, prior_normal(0, 1)))
  }
  check <- seeded(binomial(), 1)
  expect_equal(seeded(binomial(), 2), check)
  custom <- family_custom(function(eta, y) plogis((2 * y - 1) * eta, log.p = TRUE))
  expect_equal(seeded(custom, 2)$log_weights, check$log_weights, tolerance = 1e-6)

  expect_identical(as.data.frame(check)$sd, unname(check$sd))
  pdf(NULL)
  on.exit(dev.off())
  expect_identical(plot(check, which = 2:3), check)
})

test_that("bad input is refused", {
  fit <- separated(prior_normal(0, 1))
  expect_error(gkl_check(fit, 10), "`draws`", class = "gausskl_error_domain")
  expect_error(gkl_check(fit, level = 95), "`level`", class = "gausskl_error_domain")
  expect_error(gkl_check(list()), "`fit`", class = "gausskl_error_type")
  expect_error(gkl_check(replace(fit, "data", NULL)), "needs the data")
})
