# New rows are read as the fitted ones were.

rows <- data.frame(x = c(3, 8, 1, 6, 2, 7, 4, 5), k = c(6, 16, 2, 12, 5, 15, 8, 9), m = 20)
rows$y <- rows$x + 1 + sin(rows$x) / 4
with_x <- function(x) replace(rows, "x", list(x))
same_as_fitted <- function(fit, new) expect_equal(unname(predict(fit, new)), unname(predict(fit)))

test_that("times are converted or refused", {
  days <- with_x(as.difftime(rows$x, units = "days"))
  hours <- with_x(as.difftime(24 * rows$x, units = "hours"))
  for (fit in list(gkl_glm(y ~ as.numeric(x), data = days), gkl_gp(y ~ x, days))) {
    same_as_fitted(fit, hours)
    expect_error(predict(fit, rows), "time difference", class = "gausskl_error_type")
  }
  dated <- gkl_glm(y ~ x, data = with_x(as.Date("2024-01-01") + rows$x))
  expect_error(predict(dated, data.frame(x = Sys.time())), "date", class = "gausskl_error_type")
  start <- as.POSIXct("2024-01-01", tz = "UTC")
  timed <- with_x(start + 3600 * rows$x^2)
  fit <- gkl_glm(y ~ as.numeric(x - start), data = timed)
  expect_equal(predict(fit, timed[2, ]), predict(fit)[2])
})

test_that("units are converted or refused", {
  skip_if_not_installed("units")
  measured <- function(x, unit) with_x(units::set_units(x, unit, mode = "standard"))
  metres <- measured(rows$x, "m")
  fits <- list(
    gkl_glm(y ~ x, data = metres), gkl_fit(metres["x"], rows$y, gaussian, prior_normal(0, 9))
  )
  for (fit in fits) {
    same_as_fitted(fit, measured(100 * rows$x, "cm"))
    expect_error(predict(fit, measured(rows$x, "kg")), "kg", class = "gausskl_error_type")
  }
})

test_that("declared missing values are missing", {
  skip_if_not_installed("haven")
  coded <- with_x(haven::labelled_spss(replace(rows$x, 2, 99), c(refused = 99), na_values = 99))
  for (model in c(y ~ x, y ~ log(x))) {
    fit <- gkl_glm(model, data = coded)
    expect_equal(coef(fit), coef(gkl_glm(model, data = rows[-2, ])))
    expect_identical(unname(is.na(predict(fit, data.frame(x = c(3, 99))))), c(FALSE, TRUE))
    expect_identical(unname(is.na(predict(gkl_glm(model, data = rows), coded))), 1:8 == 2)
  }
})

test_that("one row alone gets its fitted value", {
  rows$z <- scale(rows$x)
  rows$g <- factor(rep(c("b", "a"), 4), c("b", "a"))
  for (model in c(y ~ I((x - mean(x)) / sd(x)), y ~ z, y ~ as.integer(g), y ~ . - g - z - k - m)) {
    fit <- gkl_glm(model, data = rows)
    expect_equal(predict(fit, data.frame(x = 3, z = rows$z[1], g = "b")), predict(fit)[1])
  }
})

test_that("what lay outside the data is not reused", {
  t <- 1:8
  fits <- list(
    gkl_glm(k ~ x + offset(log(t)), poisson, rows), gkl_glm(k ~ x, poisson, rows, offset = log(t))
  )
  for (fit in fits) {
    expect_error(predict(fit, rows[8:1, ]), "`t`", class = "gausskl_error_argument")
    expect_equal(predict(fit, rows[8:1, ], offset = log(8:1)), rev(predict(fit)))
  }
  expect_error(predict(gkl_glm(y ~ rows$x, data = rows), rows), class = "gausskl_error_argument")
})

test_that("trials are found, or asked for", {
  total <- 20
  fits <- list(
    gkl_glm(cbind(k, m - k) ~ x, binomial, rows), gkl_glm(k / m ~ x, binomial, rows, weights = m),
    gkl_glm(cbind(k, total - k) ~ x, binomial, rows)
  )
  new <- data.frame(x = 8, m = 20)
  for (fit in fits) {
    expect_equal(predict(fit, new, "observation"), 20 * predict(fit, new, "response"))
    seeded <- function(type) c(with_seed(1, gkl_draws(fit, 5, type, cbind(new, k = 0))))
    expect_equal(seeded("log_lik"), dbinom(0, 20, seeded("response"), log = TRUE))
  }
  expect_error(predict(fits[[1]], new["x"], "observation"), "`m`", class = "gausskl_error_argument")
})

test_that("precisions are found, or asked for", {
  new <- data.frame(x = 4, k = c(2, 8), y = 5)
  fits <- list(
    gkl_glm(y ~ x, data = rows, weights = k, aux = 1), gkl_glm(y ~ x, data = rows, se = k^-0.5)
  )
  for (fit in fits) {
    variance <- function(type) unname(predict(fit, new, type, se.fit = TRUE)$se.fit^2)
    expect_equal(variance("observation") - variance("link"), 1 / new$k)
    seeded <- function(type) c(with_seed(1, gkl_draws(fit, 1, type, new)))
    expect_equal(seeded("log_lik"), dnorm(5, seeded("link"), new$k^-0.5, log = TRUE))
    expect_error(predict(fit, new["x"], interval = "prediction"), "`k`")
    expect_identical(sigma(fit), 1)
  }
})
