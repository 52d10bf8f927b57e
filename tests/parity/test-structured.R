test_that("both hosts give the same fit to sparse rows, for every covariance", {
  set.seed(1)
  x <- cbind(1, matrix(rnorm(200 * 39) * rbinom(200 * 39, 1, 0.05), 200))
  y <- rnbinom(200, size = 2, mu = exp(x[, 2] / 2))
  fields <- c("mean", "sd", "log_evidence", "aux")
  for (covariance in c("full", "diagonal", "banded", "chevron")) {
    width <- if (covariance %in% c("banded", "chevron")) 4
    fit <- gkl_fit(Matrix::Matrix(x, sparse = TRUE), y, family_negbin(), prior_laplace(0, 1),
      covariance = covariance, width = width
    )
    other <- in_octave(paste(
      "fit = gkl_fit(sparse(X), y, 'negbin', 'prior', prior_laplace(0, 1),",
      "'covariance', covariance, 'width', [", width, "]); fit = rmfield(fit, 'data');"
    ), X = x, y = y, covariance = covariance)$fit
    expect_equal(unlist(other[fields]), unlist(fit[fields]), tolerance = 1e-9, ignore_attr = TRUE)
  }
})
