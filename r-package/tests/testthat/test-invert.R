log_bumps <- function(mean, sd) function(x) -colSums(((t(x) - mean) / sd)^2) / 2

in_cube <- function(classifier, features, prior = prior_flat(), ...) {
  gkl_invert(classifier, rep(-3, features), rep(3, features), prior, ...)
}

expect_moments <- function(inversion, mean, sd, class = 1) {
  expect_true(inversion$converged)
  expect_lt(max(abs(inversion$mean[, class] - mean) / sd), 0.02)
  expect_lt(max(abs(inversion$sd[, class] / sd - 1)), 0.02)
}

test_that("products of bumps match the closed form, in at most a million rows", {
  set.seed(1)
  shapes <- list(plain = c(0, 1, 0.3, 1), narrow = c(0, 2, 0.1, 0.2), cut = c(2, 3.2, 0.3, 1))
  for (d in c(1, 5, 20)) {
    for (shape in names(shapes)) {
      for (prior_sd in c(Inf, 1)) {
        mean <- runif(d, shapes[[shape]][1], shapes[[shape]][2]) * sample(c(-1, 1), d, TRUE)
        sd <- runif(d, shapes[[shape]][3], shapes[[shape]][4])
        rows <- 0
        classifier <- function(x) {
          rows <<- rows + nrow(x)
          stopifnot(nrow(x) >= 4096, abs(x) <= 3)
          exp(log_bumps(mean, sd)(x))
        }
        inversion <- in_cube(classifier, d, if (prior_sd == 1) prior_normal(0, 1) else prior_flat())
        truth <- posterior_moments(0, prior_sd, mean, sd, -3, 3)
        expect_moments(inversion, truth$mean, truth$sd)
        expect_equal(inversion$rows, rows)
        expect_lte(rows, 1e6)
        if (shape == "cut") next
        expect_lt(max(abs(inversion$lik_mean - mean) / sd, abs(inversion$lik_sd / sd - 1)), 0.02)
      }
    }
  }
})

test_that("logs reach needles whose probabilities underflow, in any units", {
  set.seed(2)
  unit <- c(1e-9, 1, 1e9, 1e3)
  origin <- c(0, 1.7e9, 0, -5)
  mean <- origin + unit * c(2, -2.5, 0.3, 1)
  sd <- unit * c(0.001, 0.01, 1e-5, 0.3)
  inversion <- gkl_invert(
    log_bumps(mean, sd), origin - 3 * unit, origin + 3 * unit, prior_flat(),
    log = TRUE
  )
  expect_moments(inversion, mean, sd)
  expect_lt(abs(inversion$log_share - sum(log(sd / unit * sqrt(2 * pi) / 6))), 0.005)
})

test_that("the Monte Carlo errors are honest", {
  set.seed(3)
  # A half-space under a standard normal prior.
  b <- c(0.6, 0.8)
  excess <- dnorm(1) / pnorm(-1)
  cov <- diag(2) + (excess - excess^2) * outer(b, b)
  z <- replicate(40, {
    fit <- gkl_invert(function(x) x %*% b > 1, c(-Inf, -Inf), c(Inf, Inf), prior_normal(0, 1))
    c(
      (fit$mean[1] - excess * b[1]) / fit$mean_se[1], (fit$sd[2] - sqrt(cov[4])) / fit$sd_se[2],
      (fit$cov[2] - cov[2]) / fit$cov_se[2], (fit$share - pnorm(-1)) / fit$share_se
    )
  })
  expect_true(all(abs(rowMeans(z)) < 0.6))
  expect_true(all(abs(log(apply(z, 1, sd))) < log(1.5)))
})

test_that("only a bump is called a bump", {
  set.seed(4)
  shapes <- function(x) {
    plogis(x[, 1]) * (x[, 2] < 1) * exp(-(abs(x[, 3]) - 1.5)^2 / 0.2) * exp(-2 * (x[, 5] - 2.8)^2)
  }
  for (prior in list(prior_flat(), prior_normal(0, 1))) {
    inversion <- in_cube(shapes, 5, prior)
    expect_equal(unname(inversion$reason[, 1]), c(
      "monotone, rising", "monotone, falling", "more than one peak",
      "flat, within Monte Carlo error", ""
    ))
    expect_equal(c(inversion$lik_mean), c(NA, NA, NA, NA, 2.8), tolerance = 0.01)
    expect_equal(c(inversion$lik_sd), c(NA, NA, NA, NA, 0.5), tolerance = 0.02)
  }
  # The box thins a correlated prior's marginals towards their ends, which is no bump either.
  tied <- prior_normal(0, cov = matrix(c(4, 3.6, 3.6, 4), 2))
  inversion <- in_cube(function(x) plogis(3 * x[, 1]), 2, tied)
  expect_equal(c(inversion$reason), rep("monotone, rising", 2))
})

test_that("hard, curved and many-peaked classes are found", {
  set.seed(5)
  expect_moments(in_cube(function(x) rowSums(abs(x - 2) < 0.02) == 2, 2), 2, 0.04 / sqrt(12))
  ball <- in_cube(function(x) rowSums(x^2) < 4, 5)
  expect_moments(ball, 0, 2 / sqrt(7))
  expect_equal(unname(ball$share), pi^2.5 / gamma(3.5) / 3^5, tolerance = 0.01)
  ring <- function(x) exp(-(sqrt(rowSums(x^2)) - 2)^2 / (2 * 0.02^2))
  expect_moments(in_cube(ring, 2), 0, sqrt((4 + 3 * 0.02^2) / 2))
  peaks <- function(x) pmax(log(0.7) + log_bumps(1.5, 0.2)(x), log(0.3) + log_bumps(-1, 0.2)(x))
  for (d in c(2, 20)) expect_moments(in_cube(peaks, d, log = TRUE), 0.75, sqrt(0.04 + 0.21 * 6.25))
})

test_that("a nearly singular prior wastes few rows", {
  set.seed(11)
  cov <- diag(5) - 0.19999
  inversion <- in_cube(function(x) x[, 1] > 0, 5, prior_normal(0, cov = cov / 2))
  expect_equal(unname(inversion$share), 0.5, tolerance = 0.01)
  expect_lt(abs(inversion$mean[1] - sqrt(cov[1] / pi)), 0.01)
  expect_gt(inversion$ess / inversion$rows, 0.25)
})

test_that("correlated and heavy-tailed priors give the exact answers", {
  set.seed(6)
  cov <- 0.9 + diag(0.1, 3)
  at <- c(1, 0, 0.5)
  inversion <- gkl_invert(log_bumps(at, 1), rep(-9, 3), rep(9, 3), prior_normal(0, cov = cov), TRUE)
  truth <- posterior_mvnormal(numeric(3), cov, at, diag(3))
  expect_moments(inversion, truth$mean, sqrt(diag(truth$cov)))
  expect_equal(unname(inversion$cov[, , 1]), truth$cov, tolerance = 0.01)
  mass <- exp(-mahalanobis(at, 0 * at, cov + diag(3)) / 2) / sqrt(det(cov + diag(3)))
  expect_equal(unname(inversion$share), mass, tolerance = 0.005)

  x <- seq(-50, 50, by = 0.001)
  densities <- list(dcauchy(x, 1, 0.5), exp(-abs(x - 1) / 0.5))
  priors <- list(prior_cauchy(1, 0.5), prior_laplace(1, 0.5))
  for (k in 1:2) {
    truth <- mvnormal_fit(x, densities[[k]] * plogis(-x))
    inversion <- gkl_invert(function(x) plogis(-x), -50, 50, priors[[k]])
    expect_moments(inversion, truth$mean, sqrt(c(truth$cov)))
    share <- weighted.mean(plogis(-x), densities[[k]])
    expect_equal(unname(inversion$share), share, tolerance = 0.002)
  }
})

test_that("a binomial fit is a classifier of two classes", {
  skip_if_not_installed("MASS")
  set.seed(7)
  pima <- MASS::Pima.tr
  grid <- expand.grid(glu = 50 + 150 * ppoints(200, 0.5), bmi = 18 + 32 * ppoints(200, 0.5))
  expect_grid <- function(inversion, p) {
    truth <- mvnormal_fit(grid[inversion$features], p)
    expect_moments(inversion, truth$mean, sqrt(diag(truth$cov)), class = 2)
    expect_equal(unname(inversion$share), c(1 - mean(p), mean(p)), tolerance = 0.002)
  }
  degree <- 2
  for (fitter in list(glm, gkl_glm)) {
    fit <- fitter(type ~ log(glu) + poly(bmi, degree), binomial, pima)
    inversion <- gkl_invert(fit, c(bmi = 18, glu = 50), c(glu = 200, bmi = 50), prior_flat())
    expect_equal(dimnames(inversion$mean), list(c("bmi", "glu"), c("No", "Yes")))
    expect_grid(inversion, predict(fit, grid, type = "response"))
  }
  expect_error(gkl_invert(fit, 0, 1, prior_flat()), "glu, bmi", class = "gausskl_error_shape")

  kernel <- kernel_se(30, 2)
  p <- predict(gkl_gp(type ~ glu + bmi, pima[1:30, ], binomial, kernel), grid, type = "response")
  x <- as.matrix(pima[1:30, c("glu", "bmi")])
  for (fit in list(
    gkl_gp(type ~ glu + bmi, pima[1:30, ], binomial, kernel),
    gkl_gp(x, pima$type[1:30], binomial, kernel)
  )) {
    expect_grid(gkl_invert(fit, c(50, 18), c(200, 50), prior_flat()), p)
  }

  x <- cbind(glu = pima$glu, one = 1, bmi = pima$bmi)
  fit <- gkl_fit(x, pima$type, binomial, prior_normal(0, 10))
  p <- predict(fit, cbind(grid$glu, 1, grid$bmi), type = "response")
  expect_grid(gkl_invert(fit, c(50, 18), c(200, 50), prior_flat()), p)
  expect_grid(gkl_invert(fit, c(bmi = 18, glu = 50), c(50, 200), prior_flat()), p)

  refused <- function(fit) gkl_invert(fit, 0, 1, prior_flat())
  expect_error(refused(gkl_glm(type ~ factor(npreg), binomial, pima)), "npreg")
  expect_error(refused(gkl_glm(bmi ~ glu, data = pima)), "binomial")
  expect_error(refused(gkl_fit(pima$glu, pima$npreg, poisson, prior_flat())), "another family")
})

test_that("simulate gives labelled rows from each class's posterior", {
  set.seed(8)
  thirds <- function(x) cbind(low = x[, 1] < -2, mid = abs(x[, 1]) <= 2, high = x[, 1] > 2)
  inversion <- gkl_invert(thirds, c(a = -3, `b c` = 0), c(3, 1), prior_flat())
  expect_equal(sum(inversion$share), 1)
  data <- simulate(inversion, 12000, seed = 1)
  expect_named(data, c("a", "b c", "class"))
  expect_identical(as.integer(data$class), max.col(thirds(data)))
  expect_equal(c(table(data$class)) / 12000, c(low = 1, mid = 4, high = 1) / 6, tolerance = 0.03)
  expect_equal(c(tapply(data$a, data$class, sd)), inversion$sd["a", ], tolerance = 0.03)
  expect_identical(simulate(inversion, 12000, seed = 1), data)
  expect_equal(nrow(simulate(inversion, 0)), 0)
  inversion$draws <- inversion$draws[1:10, ]
  expect_error(simulate(inversion), "damaged")
})

test_that("the result follows the seed, on any number of threads", {
  run <- function(threads) {
    before <- gkl_threads(threads)
    on.exit(gkl_threads(before))
    set.seed(9)
    in_cube(log_bumps(1, 0.5), 12, log = TRUE)$mean
  }
  expect_equal(run(1), run(2), tolerance = 1e-8)
})

test_that("an empty class and a rough answer are reported", {
  set.seed(10)
  expect_warning(
    inversion <- in_cube(function(x) cbind(never = 0, always = x[, 1] < 9), 1, rows = 2e5),
    class = "gausskl_warning_class_not_found"
  )
  expect_equal(inversion$share, c(never = 0, always = 1))
  expect_true(is.na(inversion$mean[, "never"]))
  expect_output(print(inversion), "Class never: never found")
  expect_error(in_cube(function(x) 0 * x, 1, rows = 1e5), "probability 0 at all")
  dust <- function(x) runif(nrow(x)) < 0.002
  expect_warning(rough <- in_cube(dust, 1, rows = 1e5), class = "gausskl_warning_not_converged")
  expect_output(print(rough), "NOT CONVERGED")
})

test_that("scores that are not probabilities, and bad boxes, are errors", {
  refused <- function(classifier, pattern, ...) {
    expect_error(in_cube(classifier, 2, ...), pattern, class = "gausskl_error_callback")
  }
  refused(function(x) cbind(exp(x[, 1]), 0), "from 0 to 1")
  refused(function(x) -x[, 1]^2, "set `log`")
  refused(function(x) plogis(x), "at most 0", log = TRUE)
  refused(function(x) ifelse(x[, 1] > 2, NA, 0.5), "missing value")
  refused(function(x) plogis(x), "sum to")
  refused(function(x) 0.5, "a row for each")
  refused(function(x) factor(x[, 1] > 0), "not a factor")
  expect_error(in_cube(function(x) stop("my own words"), 1), "my own words")
  expect_error(gkl_invert(plogis, -3, 3), "`prior` is required")
  expect_error(gkl_invert(plogis, 3, -3, prior_flat()), "below `upper`")
  expect_error(gkl_invert(plogis, -Inf, 3, prior_flat()), "`lower` must be finite")
  expect_error(gkl_invert(plogis, c(0, 0), 3, prior_flat()), "`upper`")
  expect_error(gkl_invert("plogis", 0, 1, prior_flat()), class = "gausskl_error_type")
  expect_error(in_cube(plogis, 1001), class = "gausskl_error_size")
})

test_that("names on a prior's vectors are matched to the features", {
  flat <- function(x) rep(0.5, nrow(x))
  prior <- prior_normal(c(b = 2, a = -1), c(b = 0.5, a = 1))
  inversion <- gkl_invert(flat, c(a = -Inf, b = -Inf), c(a = Inf, b = Inf), prior)
  expect_equal(inversion$mean[, 1], c(a = -1, b = 2), tolerance = 0.01)
  expect_equal(inversion$sd[, 1], c(a = 1, b = 0.5), tolerance = 0.01)
})
