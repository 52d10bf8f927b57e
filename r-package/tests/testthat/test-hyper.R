cut_student <- function(df, location, scale) {
  function(s) dt((s - location) / scale, df, log = TRUE) - log(scale * pt(location / scale, df))
}
cut_laplace <- function(location, scale) {
  area <- if (location < 0) exp(location / scale) else 2 - exp(-location / scale)
  function(s) -abs(s - location) / scale - log(scale * area)
}
flat <- function(s) 0

test_that("every prior on the noise is integrated exactly, however few the rows", {
  priors <- list(
    list(prior_normal(0, 2), cut_student(Inf, 0, 2)),
    list(prior_normal(3, 0.2), cut_student(Inf, 3, 0.2)),
    list(prior_normal(-2, 1), cut_student(Inf, -2, 1)),
    list(prior_cauchy(0, 2.5), cut_student(1, 0, 2.5)),
    list(prior_cauchy(0, 0.001), cut_student(1, 0, 0.001)),
    list(prior_cauchy(4, 0.02), cut_student(1, 4, 0.02)),
    list(prior_student(3, 1, 0.5), cut_student(3, 1, 0.5)),
    list(prior_laplace(0, 2), cut_laplace(0, 2)),
    list(prior_laplace(-1, 2), cut_laplace(-1, 2)),
    list(prior_laplace(1.1, 0.1), cut_laplace(1.1, 0.1)),
    list(prior_flat(), flat),
    list(prior_exponential(2), function(s) dexp(s, 2, log = TRUE))
  )
  for (rows in c(3, 8, 200)) {
    set.seed(rows)
    x <- matrix(1, rows)
    y <- rnorm(rows, 2)
    for (prior in priors) {
      fit <- gkl_fit(x, y, gaussian(), prior_normal(0, 10), prior_spread = prior[[1]])
      expect_exact_linear(fit, exact_linear(x, y, 10, prior[[2]], seq(-8, 10, 0.002)))
      expect_identical(is.na(fit$log_evidence), prior[[1]]$distribution == "flat")
      expect_identical(fit$prior_spread, unclass(prior[[1]]))
    }
  }
})

test_that("the usual priors of published linear models can be written exactly", {
  models <- list(
    list(dist ~ speed, cars, Inf, prior_cauchy(0, 2.5), cut_student(1, 0, 2.5)),
    list(mpg ~ wt * hp, mtcars, Inf, prior_cauchy(0, 2.5), cut_student(1, 0, 2.5)),
    list(log(Volume) ~ log(Girth) + log(Height), trees, Inf, prior_flat(), flat),
    list(weight ~ group, PlantGrowth, Inf, prior_flat(), flat),
    list(stack.loss ~ ., stackloss, 10, prior_normal(0, 10), cut_student(Inf, 0, 10)),
    list(extra ~ group, sleep, 1, prior_normal(0, 1), cut_student(Inf, 0, 1)),
    list(weight ~ height, women, 100, prior_student(3, 0, 10), cut_student(3, 0, 10)),
    list(demand ~ Time, BOD, Inf, prior_cauchy(0, 5), cut_student(1, 0, 5))
  )
  for (model in models) {
    x <- model.matrix(model[[1]], model[[2]])
    y <- model.response(model.frame(model[[1]], model[[2]]))
    fit <- gkl_fit(x, y, gaussian(), prior_normal(0, model[[3]]), prior_spread = model[[4]])
    exact <- exact_linear(x, y, model[[3]], model[[5]])
    expect_exact_linear(fit, exact)
    expect_equal(unlist(gkl_hyper(fit)[c("mean", "sd")], use.names = FALSE), exact$noise,
      tolerance = 0.005
    )
  }
})

test_that("a prior on the spread of a gamma is one on 1 / sqrt(shape)", {
  set.seed(1)
  y <- rgamma(30, 4, 2)
  fit <- gkl_fit(matrix(1, 30), y, Gamma("log"), prior_normal(0, 2),
    prior_spread = prior_cauchy(0, 1)
  )
  exact <- on_grid(list(seq(-0.5, 2, 0.01), seq(0.2, 1.5, 0.005)), function(grid) {
    shape <- grid[, 2]^-2
    rowSums(sapply(y, dgamma, shape, shape / exp(grid[, 1]), log = TRUE)) +
      dnorm(grid[, 1], 0, 2, log = TRUE) + cut_student(1, 0, 1)(grid[, 2])
  })
  expect_lt(abs(fit$log_evidence - exact$log_evidence), 0.01)
  shape <- gkl_hyper(fit)
  expect_equal(sum(exact$weight[exact$grid[, 2]^-2 < shape$median]), 0.5, tolerance = 0.05)
  expect_identical(c(shape$mean, shape$sd), c(NA_real_, NA_real_))
})

test_that("a flat prior on the spread needs rows to spare", {
  x <- cbind(1, 1:5)
  y <- c(1, 3, 2, 5, 4)
  fit <- function(rows) {
    gkl_fit(x[1:rows, ], y[1:rows], gaussian(), prior_flat(), prior_spread = prior_flat())
  }
  expect_error(fit(3), "improper under a flat `prior_spread`")
  # The density of the noise falls as its square with 4 rows, and as its cube with 5.
  expect_identical(is.na(unlist(gkl_hyper(fit(4))[4:6], use.names = FALSE)), c(TRUE, TRUE, FALSE))
  expect_identical(is.na(unlist(gkl_hyper(fit(5))[4:6], use.names = FALSE)), c(FALSE, TRUE, FALSE))
  sites <- list(gkl_site(x[1:3, ], y[1:3], gaussian()), gkl_site(t(c(0, 0)), 1, poisson()))
  expect_error(gkl_latent(sites, prior_flat(), prior_spread = prior_flat()), "improper")
  expect_error(
    gkl_fit(x, 0 * y, family_negbin(), prior_normal(0, 1), prior_spread = prior_flat()),
    "improper"
  )
})

test_that("a prior that cannot serve for a spread is refused", {
  fit <- function(prior) gkl_glm(dist ~ speed, data = cars, prior_spread = prior)
  expect_error(fit(2), "`prior_spread` must come from")
  expect_error(fit(prior_normal(0, 1:2)), "a prior on one number")
  expect_error(fit(prior_normal(-1e9, 1)), "no mass above 0")
  expect_error(gkl_glm(am ~ wt, binomial(), mtcars, prior_spread = prior_flat()), "no unknown")
})

test_that("gkl_hyper has a row for each unknown", {
  fit <- gkl_glm(dist ~ speed, data = cars)
  table <- gkl_hyper(fit)
  expect_identical(table[1:3], data.frame(group = "", parameter = "sd", term = ""))
  expect_equal(c(table$median, table$lower, table$upper), unname(c(fit$aux, fit$aux_interval)))
  expect_gt(gkl_hyper(fit, 0.5)$lower, table$lower)
  expect_identical(gkl_hyper(gkl_glm(am ~ wt, binomial(), mtcars)), table[0, ])
  expect_error(gkl_hyper(fit, 95), "`level`")
  expect_error(gkl_hyper(lm(dist ~ speed, cars)), "`fit` must come from")
  for (rows in c(3, 5, 50, 5000)) {
    set.seed(rows)
    y <- rnorm(rows)
    fit <- gkl_fit(matrix(1, rows), y, gaussian(), prior_normal(0, 3),
      prior_spread = prior_exponential(1)
    )
    exact <- exact_linear(matrix(1, rows), y, 3, function(s) -s, seq(-4, 4, 0.004))
    expect_equal(unlist(gkl_hyper(fit)[4:5], use.names = FALSE) / exact$noise, c(1, 1),
      tolerance = 0.01
    )
  }
  for (saved in readRDS(test_path("fixtures", "format-1.rds"))) {
    if (!inherits(saved$fit, "gkl_fit")) next
    has_spread <- !is.null(saved$fit$prior_spread)
    expect_equal(gkl_hyper(saved$fit)$median, unname(c(numeric(), saved$fit$aux[has_spread])))
  }
})
