# Models with more columns than rows, against the full form and the conjugate posterior.

# Rows of weight 0 change nothing, but make the design long enough for the full form.
in_full_form <- function(fitter, x, y, ...) {
  extra <- rep_len(seq_along(y), ncol(x) + 1)
  fitter(x[c(seq_along(y), extra), ], y[c(seq_along(y), extra)],
    weights = rep(1:0, c(length(y), length(extra))), ...
  )
}

glm_of <- function(x, y, family, ...) {
  fit <- call_core("glm", list(x = x, y = y, family = core_family(family), ...))
  fit$data$x <- x
  structure(fit, class = "gkl_fit")
}

link_of <- function(fit, new) predict(fit, new, se.fit = TRUE)

form_of <- function(fit) fit$posterior$factor[[1]]$kind

expect_same_posterior <- function(wide, full, tolerance = 1e-5) {
  expect_identical(c(form_of(wide), form_of(full)), c("wide", "full"))
  expect_true(wide$converged)
  expect_lt(max(abs(wide$mean - full$mean) / full$sd), tolerance)
  expect_lt(max(abs(wide$sd / full$sd - 1)), tolerance)
  expect_lt(abs(wide$log_evidence - full$log_evidence), tolerance)
}

set.seed(1)
x <- matrix(rnorm(30 * 120), 30)
eta <- x[, 1] - x[, 2]
prior <- prior_normal(rnorm(120, 0, 0.02), runif(120, 0.05, 0.3))

test_that("the dual form equals the full form under every method", {
  cases <- list(
    list(binomial(), eta + rnorm(30) > 0), list(poisson(), rpois(30, exp(eta))),
    list(gaussian(), eta + rnorm(30), 0.5), list(family_negbin(), rpois(30, exp(eta)), 2)
  )
  for (case in cases) {
    for (method in c("kl", "ep", "laplace")) {
      arguments <- list(x, case[[2]], family = case[[1]], prior = prior, method = method)
      arguments$aux <- case[3][[1]]
      full <- do.call(in_full_form, c(gkl_fit, arguments))
      expect_same_posterior(do.call(gkl_fit, arguments), full)
    }
  }
})

test_that("negative curvatures give the full form's covariance, predictions and draws", {
  y <- c(9, -8, 7, eta[-(1:3)] / 4)
  narrow <- prior_normal(0, 0.05)
  wide <- gkl_fit(x, y, family_student(3), narrow, aux = 0.7, method = "kl")
  full <- in_full_form(gkl_fit, x, y,
    family = family_student(3), prior = narrow, aux = 0.7, method = "kl"
  )
  expect_gt(sum(wide$posterior$factor[[1]]$curvature < 0), 2)
  expect_same_posterior(wide, full)
  new <- rbind(x[1:4, ], matrix(rnorm(240), 2))
  expect_equal(link_of(wide, new), link_of(full, new), tolerance = 1e-5)
  expect_equal(vcov(wide), vcov(full), tolerance = 1e-5)
})

test_that("an unknown spread, an added intercept and sparse columns carry over", {
  skip_if_not_installed("Matrix")
  thin <- x * (runif(3600) < 0.2)
  thin[, 3] <- 1.7e9 + runif(30, 0, 60)
  thin[, 4] <- 0
  thin[, 5] <- x[, 5]
  y <- eta + rnorm(30)
  full <- in_full_form(glm_of, thin, y, family = gaussian())
  new <- thin[1:3, ] + 0.1
  for (design in list(thin, Matrix::Matrix(thin, sparse = TRUE))) {
    wide <- glm_of(design, y, gaussian())
    expect_same_posterior(wide, full, 1e-3)
    expect_equal(wide$aux, full$aux, tolerance = 1e-3)
    expect_equal(link_of(wide, new), link_of(full, new), tolerance = 1e-3)
    mixed <- thin[1:3, ] * (col(new) != 5)
    expect_equal(link_of(wide, Matrix::Matrix(mixed, sparse = TRUE)), link_of(wide, mixed))
    expect_equal(gkl_loo(wide)$pointwise, gkl_loo(full)$pointwise[1:30], tolerance = 1e-3)
  }
})

test_that("a badly scaled column is fitted as accurately as any other", {
  y <- eta + rnorm(30)
  for (sd in c(1e2, 1e5, 1e9)) {
    scales <- c(sd, rep(0.2, 119))
    fit <- gkl_fit(x, y, gaussian(), prior_normal(0, scales), aux = 0.5)
    cov <- solve(crossprod(x) / 0.25 + diag(1 / scales^2))
    expect_equal(unname(fit$sd), sqrt(diag(cov)), tolerance = 1e-7)
    expect_equal(unname(fit$mean), drop(cov %*% crossprod(x, y)) / 0.25, tolerance = 1e-7)
  }
})

test_that("50,000 columns give the conjugate posterior without a square of that size", {
  huge <- matrix(rnorm(20 * 50000), 20)
  y <- rnorm(20)
  fit <- gkl_fit(huge, y, gaussian(), prior_normal(0, 0.01), aux = 0.5)
  gain <- solve(tcrossprod(huge) * 1e-4 + diag(0.25, 20), huge)
  expect_equal(unname(fit$mean), 1e-4 * drop(y %*% gain))
  expect_equal(1 - unname(fit$sd)^2 / 1e-4, 1e-4 * colSums(huge * gain))
  expect_lt(object.size(fit$posterior), 1.5 * object.size(huge))
})

test_that("a damaged wide fit is refused", {
  skip_if_not_installed("Matrix")
  fit <- gkl_fit(Matrix::Matrix(x * (x > 1), sparse = TRUE), eta, gaussian(), prior, aux = 1)
  for (field in c("row", "start", "rows")) {
    damaged <- fit
    damaged$posterior$columns[[field]][1] <- if (field == "rows") 29 else 1e9
    expect_error(predict(damaged), "damaged", class = "gausskl_error")
  }
  fit$posterior$columns <- NULL
  expect_error(predict(fit), "damaged", class = "gausskl_error")
})

test_that("leave-one-out is exact when the noise is far below the prior's scale", {
  fit <- gkl_fit(x, eta, gaussian(), prior_normal(0, 10), aux = 0.01)
  gain <- solve(100 * tcrossprod(x) + diag(1e-4, 30))
  expect_identical(form_of(fit), "wide")
  expect_equal(
    gkl_loo(fit)$pointwise, dnorm(drop(gain %*% eta) / diag(gain), 0, diag(gain)^-0.5, log = TRUE),
    tolerance = 1e-6
  )
})

test_that("a wide model that needs the full form, and is too large for it, says why", {
  expect_error(
    gkl_fit(matrix(1, 2, 5e5), 1:2, gaussian(), prior_laplace(0, 1), aux = 1), "normal priors",
    class = "gausskl_error_size"
  )
})

test_that("EP's wild steps on a design of low rank leave no error in the evidence", {
  for (seed in c(88, 94, 95, 127)) {
    set.seed(seed)
    low <- matrix(rnorm(15), 5) %*% matrix(rnorm(303), 3)
    y <- low[, 1] + rt(5, 3) / 10
    fits <- lapply(c("ep", "kl"), function(method) {
      suppressWarnings(gkl_fit(low, y, family_student(), prior_normal(0, 2), method = method))
    })
    expect_lt(abs(fits[[1]]$log_evidence - fits[[2]]$log_evidence), 0.5)
  }
})
