# The element-wise closed forms against high-precision values and known cases.

expect_relative <- function(found, wanted, tolerance = 1e-12) {
  testthat::expect_lt(max(abs(unlist(found) / wanted - 1)), tolerance)
}

test_that("hard rows are as accurate as their arguments allow", {
  # From tests/reference/closed_forms.py.
  rows <- read.csv(test_path("closed-forms.csv"))
  rows$call <- rows$call[rows$call != ""][cumsum(rows$call != "")]
  found <- mapply(function(call, output) {
    result <- suppressWarnings(eval(str2lang(call)), classes = "gausskl_warning_threshold")
    if (is.list(result)) result[[output]] else result
  }, rows$call, rows$output)
  close <- abs(found - rows$value) <= 1e-12 * abs(rows$value) + 16 * rows$play + 1e-300
  expect_gt(nrow(rows), 700)
  expect_equal(paste(rows$call, rows$output)[!(close %in% TRUE | found == rows$value)], character())
})

test_that("an infinite bound and a far tail keep their digits", {
  expect_relative(posterior_moments(0, Inf, 0, 1, lower = 0)$sd^2, 1 - 2 / pi, 1e-14)
  expect_true(all(is.finite(unlist(kl_normal_grad(0, 1, 1, 2, lower = 0)))))
  expect_true(all(is.finite(unlist(kl_posterior_grad(0, 1, 1, 2, upper = 0)))))
  far <- posterior_moments(0, Inf, 0, 1, c(60, -70), c(70, -60))
  expect_relative(far$mean, c(60.01665742024, -60.01665742024))
  expect_relative(far$sd^2, 2.773158834148e-4)
})

test_that("nothing cancels between nearly equal distributions", {
  expect_relative(kl_normal(0, 1 + 2^-30, 0, 1), 2^-60 * (1 - 2^-30 / 3), 1e-14)
  expect_relative(kl_normal(0, 1 + 2^-30, 0, 1, lower = 0), 2^-60 * (1 - 2^-30 / 3), 1e-13)
  expect_identical(kl_normal(0.3, 0.7, 0.3, 0.7, c(-Inf, -1, 50), c(Inf, 1, 51)), c(0, 0, 0))
  expect_identical(kl_prior(1, Inf), 0)
  expect_identical(kl_posterior(1, Inf, 0, 2, lower = c(-Inf, 0)), c(0, 0))
  expect_relative(kl_prior(0, 3e6), 1e-24 / 90, 1e-11)
  expect_identical(kl_prior_grad(0, c(0.5, 1, 100), wrt = "prior_mean"), c(0, 0, 0))
})

test_that("scales may differ by more than a double can hold", {
  expect_relative(kl_normal(0, 1e-170, 0, 1e170), 340 * log(10) - 0.5)
  expect_identical(kl_normal(0, 1e170, 0, 1e-170), Inf)
  expect_relative(kl_normal_grad(0, 1e170, 0, 1, wrt = "sd1"), 1e170)
  expect_relative(posterior_moments(1, 1e-170, 2, 1e170), c(1, 1e-170))
  expect_relative(kl_posterior(0, 1e-170, 0, 1e170), 340 * log(10) - 0.5)
  # Far from the range a normal is an exponential, whose rate is distance / sd^2.
  expect_relative(kl_prior(5, 1e-170), log(12) + 340 * log(10) - 1)
  expect_relative(kl_normal(0, 1e-170, 0, 2e-170, 1, 2), log(4) + 1 / 4 - 1)
  expect_relative(posterior_moments(0, Inf, 0, 1e170, -3, 3)$sd, sqrt(3))
  expect_relative(posterior_moments(2e70, 1, -2e70, 1, 0, 1e-9), c(5e-10, 1e-9 / sqrt(12)))
  expect_relative(posterior_pdf(4e-169, 0, Inf, 0, 1e-170), exp(170 * log(10) - 800) / sqrt(2 * pi))
})

test_that("divergences are never negative, and rates add up to 1", {
  set.seed(1)
  size <- function() 10^sample(c(-170, -20, -3, 0, 0, 3, 20, 170), 2e4, TRUE) * runif(2e4)
  place <- function() size() * sample(-1:1, 2e4, TRUE)
  lower <- place()
  upper <- lower + pmax(size(), abs(lower) * 1e-9)
  expect_gte(min(kl_normal(place(), size(), place(), size())), 0)
  expect_gte(min(kl_normal(place(), size(), place(), size(), lower, upper)), 0)
  expect_gte(min(kl_prior(place(), size(), lower, upper)), 0)
  expect_gte(min(kl_posterior(place(), size(), place(), size(), place(), NULL, lower, upper)), 0)
  rates <- suppressWarnings(error_rates(place(), size(), place(), size(), size(), place(), size()))
  expect_gte(min(rates), 0)
  expect_relative(rowSums(rates), 1, 1e-14)
})

test_that("the uncut posterior agrees with R's normal distribution", {
  x <- c(-Inf, -1e5, -30, -2, 0, 0.3, 9, Inf)
  p <- c(0, 1e-300, 1e-9, 0.2, 0.49, 0.7, 1 - 1e-12, 1)
  expect_same <- function(found, wanted) {
    expect_true(all(found == wanted | abs(found / wanted - 1) < 1e-12))
  }
  # A vector of bounds takes the path for cut ranges.
  for (upper in list(Inf, rep(Inf, 8))) {
    for (logs in c(FALSE, TRUE)) {
      at <- function(f, given, ...) f(given, 0, Inf, 0, 2, -Inf, upper, ..., logs)
      expect_same(at(posterior_pdf, x), dnorm(x, 0, 2, logs))
      given <- if (logs) log(p) else p
      for (tail in c(FALSE, TRUE)) {
        expect_same(at(posterior_cdf, x, tail), pnorm(x, 0, 2, tail, logs))
        expect_same(at(posterior_quantile, given, tail), qnorm(given, 0, 2, tail, logs))
      }
    }
  }
})

test_that("a cut posterior ends at its bounds, and its quantiles invert it", {
  expect_identical(posterior_pdf(c(-1.1, 2.1, Inf), 0, 1, 1, 1, -1, 2), c(0, 0, 0))
  expect_identical(posterior_cdf(c(-Inf, -2, -1, 2, 3, Inf), 0, 1, 1, 1, -1, 2), (1:6 > 3) + 0)
  expect_identical(posterior_quantile(0:1, 0, 1, 1, 1, -1, 2), c(-1, 2))
  p <- c(10^-(200:1), ppoints(2000))
  for (mean in c(-1e5, -40, -3, 0.4, 3)) {
    x <- posterior_quantile(p, 0, Inf, mean, 1, 0, 1)
    expect_relative(posterior_cdf(x, 0, Inf, mean, 1, 0, 1), p, 1e-11)
  }
})

test_that("the published prior expression is not the divergence", {
  expect_relative(kl_prior(0, c(3, 1)), c(0.010361, 0.38886), 5e-5)
  expect_relative(kl_prior(0, c(3, 1), published = TRUE), c(-1.2943, 0.36798), 5e-5)
  expect_relative(kl_prior(0, 0.2, published = TRUE), kl_prior(0, 0.2))
})

test_that("the cut posterior is normalised, and has the published shape", {
  density <- function(x) posterior_pdf(x, 0, Inf, 2.5, 1, -3, 3)
  expect_relative(integrate(density, -3, 3, rel.tol = 1e-12)$value, 1)
  expect_relative(density(-2:2) / dnorm(-2:2, 2.5), 1 / (pnorm(0.5) - pnorm(-5.5)))
})

test_that("a curve below the threshold has an empty region, and warns once", {
  empty <- "gausskl_warning_threshold"
  expect_warning(points <- threshold_points(0, c(0.79788, 0.79789, 2)), class = empty)
  expect_identical(is.nan(points$left), c(FALSE, TRUE, TRUE))
  expect_relative(dnorm(points$right[1], 0, 0.79788), 0.5)
  expect_length(capture_warnings(rates <- error_rates(0, rep(2, 1e5), 0.3)), 1)
  expect_identical(unlist(unique(rates)), c(fp = 0, fn = 0, tp = 0, tn = 1))
})

test_that("error rates come from the sets, and match the published form for small shifts", {
  half <- threshold_points(0, 0.5)$right
  expect_relative(error_rates(0, 0.5, 2)$fp, 0.66636, 1e-5)
  expect_relative(error_rates(0, 0.5, 0.3)$fp, diff(pnorm(half + c(0, 0.3), 0.3, 0.5)))
  expect_relative(error_rates_grad(0, 0.5, 0.3), c(0.74597, 0.23381), 2e-5)
  expect_relative(error_rates_grad(0, 0.5, 0), 0.5)
  expect_identical(unlist(error_rates(1, 0.5, 0)[1:2]), c(fp = 0, fn = 0))
})

test_that("a shift keeps its sign, and the published derivatives hold", {
  expect_relative(kl_posterior(0, 1, 1, 0.5, c(0.3, -0.3)), c(0.51157, 0.031572), 2e-5)
  expect_relative(kl_posterior_grad(0, 1, 1, 0.5, 0.3, wrt = "shift"), (1.3 - 0.8) / 0.25)
  sd <- 10^(-2:8)
  total <- sd^2 + 0.25
  expect_relative(
    kl_posterior_grad(0, sd, 1, 0.5, wrt = "prior_sd"), -0.5^4 / (sd * total^2) - 0.5 * sd / total^3
  )
})

test_that("a derivative that overflows to NaN says so, and no other does", {
  set.seed(1)
  scale <- function() 10^runif(400, -170, 170)
  cases <- cbind(scale(), scale(), -scale(), scale())
  for (bounds in list(c(-Inf, Inf), c(-1, 1e100))) {
    for (slopes in c(kl_normal_grad, kl_posterior_grad)) {
      outcomes <- apply(cases, 1, function(x) {
        warned <- FALSE
        result <- withCallingHandlers(
          slopes(x[1], x[2], x[3], x[4], lower = bounds[1], upper = bounds[2]),
          gausskl_warning_overflow = function(w) {
            warned <<- TRUE
            invokeRestart("muffleWarning")
          }
        )
        c(warned, anyNA(result))
      })
      expect_identical(outcomes[1, ], outcomes[2, ])
    }
  }
  expect_warning(
    kl_posterior_grad(cases[, 1], cases[, 2], cases[, 3], cases[, 4]),
    class = "gausskl_warning_overflow"
  )
})

test_that("one-row results are ordinary data frames that share nothing changeable", {
  first <- posterior_moments(0, 3, 0, 4)
  names(first)[1] <- "centre"
  class(first)[1] <- "other"
  second <- posterior_moments(0, 3, 0, 4)
  expect_equal(second, data.frame(mean = 0, sd = 2.4))
})
