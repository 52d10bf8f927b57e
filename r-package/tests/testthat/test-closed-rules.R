# Shapes, missing and invalid elements, options and threads of the element-wise closed forms.

# A call to each form. The cut ones have both easy elements and ones that are redone with care.
every_form <- function(x, p, m, s) {
  list(
    posterior_moments(m, s, x, 1), posterior_moments(m, s, x, 1, -3, 3),
    posterior_pdf(x, m, s, 1, 2), posterior_pdf(x, 0, 1, 1, 2, -3, 3),
    posterior_cdf(x, 0, 1, 1, 2), posterior_cdf(x, m, s, 1, 2, -3, 3, log.p = TRUE),
    posterior_quantile(p, m, s, 1, 2), posterior_quantile(p^9, 0, 1, 1, 2, -3, 3),
    kl_normal(m, s, x, 1), kl_normal(m, s, x, 9, -3, 3), kl_normal_grad(m, s, x, 9, -3, 3),
    kl_prior(m, s), kl_prior(m, s, published = TRUE), kl_prior_grad(m, s),
    kl_posterior(m, s, x, 1), kl_posterior(m, s, x, 1, lower = 0), kl_posterior_grad(m, s, x, 1),
    kl_posterior_grad(m, s, x, 1, lower = 0), normal_cdf_grad(x, m, s),
    threshold_points(m, p / 2), error_rates(m, p / 2, x), error_rates_grad(m, p / 2, x)
  )
}

random_input <- function(n) {
  set.seed(2)
  list(x = rnorm(n), p = runif(n), m = rnorm(n), s = exp(rnorm(n, 1, 2)))
}

pick <- function(results, i) {
  lapply(results, function(r) if (is.list(r)) lapply(r, `[`, i) else r[i])
}

test_that("an element's result depends on neither its neighbours nor the thread count", {
  input <- random_input(70001)
  input$m[c(5, 300, 70001)] <- NA
  before <- gkl_threads(1)
  on.exit(gkl_threads(before))
  alone <- do.call(every_form, input)
  gkl_threads(2)
  expect_identical(do.call(every_form, input), alone)
  for (i in list(1, 2:12, 69000:70001)) {
    expect_identical(pick(do.call(every_form, pick(input, i)), TRUE), pick(alone, i))
  }
})

test_that("a threaded call works in a forked child", {
  skip_on_os("windows")
  sd <- random_input(2e5)$s
  wanted <- kl_prior(0, sd)
  found <- parallel::mclapply(1:2, function(i) kl_prior(0, sd), mc.cores = 2)
  expect_identical(found, list(wanted, wanted))
})

test_that("lengths are 1 or common, and empty input gives empty output", {
  expect_error(kl_normal(1:2, 1, 1:4, 1), "`mean2`.*`mean1`", class = "gausskl_error_shape")
  expect_error(kl_normal(numeric(), 1:2, 0, 1), class = "gausskl_error_shape")
  expect_error(kl_prior(matrix(1, 2, 3), matrix(1, 3, 2)), "3 by 2", class = "gausskl_error_shape")
  expect_identical(kl_prior(numeric(), 1), numeric())
  expect_identical(threshold_points(0, integer()), data.frame(left = numeric(), right = numeric()))
  expect_identical(dim(kl_prior(matrix(0, 0, 3), 1)), c(0L, 3L))
})

test_that("dim and names are kept", {
  grid <- matrix(1:6, 2, dimnames = list(c("a", "b"), NULL))
  expect_identical(attributes(kl_prior(c(only = 0), grid)), attributes(grid))
  moments <- posterior_moments(0, grid, 1:6, 1)
  expect_identical(class(moments), "list")
  for (moment in moments) expect_identical(attributes(moment), attributes(grid))
  expect_named(kl_prior(0, c(a = 1, b = 2)), c("a", "b"))
  expect_identical(rownames(kl_prior_grad(c(a = 0, a = 1, b = 2), 1)), c("a", "a.1", "b"))
  expect_identical(posterior_moments(0, Inf, 1, 2), data.frame(mean = 1, sd = 2))
})

test_that("integers, logicals and plain classes are numbers, and other types are refused", {
  wanted <- kl_normal(c(1, 0, NA), c(1, 2, 3), 0, 1)
  expect_identical(kl_normal(c(TRUE, FALSE, NA), 1:3, 0L, 1L), wanted)
  expect_identical(kl_normal(ts(c(1, 0, NA)), I(1:3), 0, 1), wanted)
  for (junk in list("1", factor(1), list(1), 1i, data.frame(1), Sys.Date(), sum, raw(1), NULL)) {
    expect_error(kl_normal(0, junk, 0, 1), "`sd1` must be numeric", class = "gausskl_error_type")
  }
  expect_error(posterior_cdf(0, 0, 1, 0, 1, FALSE), "lower.tail", class = "gausskl_error_type")
  expect_error(kl_prior(0, 1, upper = TRUE), "`upper`", class = "gausskl_error_type")
  for (junk in list(NA, 2, "yes", c(TRUE, FALSE))) {
    expect_error(posterior_cdf(0, 0, 1, 0, 1, log.p = junk), "`log.p`", class = "gausskl_error")
  }
})

test_that("missing elements propagate in silence", {
  expect_silent(found <- kl_normal(c(NA, NaN, NaN, 0), c(-1, 1, NA, 1), 0, 1))
  expect_identical(is.na(found), c(TRUE, TRUE, TRUE, FALSE))
  expect_identical(is.nan(found), c(FALSE, TRUE, FALSE, FALSE))
  expect_silent(rates <- error_rates(NA, 5, 1:200))
  expect_true(all(is.na(rates)))
  expect_identical(kl_prior(0, 1, lower = NA), NA_real_)
})

test_that("an invalid element gives NaN and one warning that names its argument", {
  expect_invalid <- function(call, argument) {
    expect_warning(found <- call, argument, class = "gausskl_warning_domain")
    expect_identical(is.nan(as.matrix(found)[, 1]), c(FALSE, TRUE))
  }
  for (sd in c(-1, 0, Inf)) expect_invalid(kl_normal(0, c(1, sd), 0, 1), "`sd1`")
  expect_invalid(kl_posterior(c(0, Inf), 1, 0, 1), "`prior_mean`")
  expect_invalid(kl_prior_grad(0, 1, upper = c(3, Inf)), "`upper` must be finite")
  expect_invalid(posterior_moments(0, 1, 0, 1, 1, 2:1), "`lower` must be below `upper`")
  expect_invalid(posterior_quantile(1:2, 0, 1, 0, 1), "`p`")
  expect_invalid(posterior_quantile(0:1, 0, 1, 0, 1, log.p = TRUE), "`p`")
  expect_invalid(error_rates(0, 0.5, 1, c(0.5, 0)), "`threshold`")
  warnings <- capture_warnings(kl_normal(0, rep(c(1, -1), 1e5), 0, -1))
  expect_length(warnings, 1)
  expect_match(warnings, "`sd1`.*`sd2`")
  expect_warning(expect_identical(kl_normal(0, 1, 0, 1, Inf, Inf), NaN), "`lower`")
})

test_that("wrt picks derivatives", {
  for (lower in c(-Inf, 0)) {
    slopes <- function(...) kl_posterior_grad(0, c(1, 1e3), 1, 2, 0, 2, lower, ...)
    all <- slopes()
    expect_named(all, c("prior_mean", "prior_sd", "lik_mean", "lik_sd", "shift", "assumed_sd"))
    for (name in names(all)) expect_identical(slopes(wrt = toupper(name)), all[[name]])
    expect_identical(slopes(wrt = c("shift", "prior_sd")), all[c("shift", "prior_sd")])
  }
  expect_length(kl_posterior_grad(0, 1, 1, 2), 5)
  for (junk in list("lower", "assumed_sd", c("shift", "shift"), character(), NA_character_, 1)) {
    expect_error(kl_posterior_grad(0, 1, 1, 2, wrt = junk), "`wrt`", class = "gausskl_error")
  }
  expect_error(error_rates_grad(0, 0.5, 1, wrt = c("shift", "lik_sd")), "one name")
})
