test_that("both hosts learn the same Gaussian process, and predict alike", {
  set.seed(1)
  x <- matrix(runif(80, 0, 4), 40)
  y <- as.double(rpois(40, exp(1 + sin(2 * x[, 1]))))
  new <- x[1:3, ] + 0.1
  for (method in c("auto", "kl", "ep", "laplace")) {
    kernel <- kernel_matern(1.5, ard = TRUE) + kernel_linear(0.1)
    fit <- gkl_gp(x, y, poisson(), kernel, method = method)
    other <- in_octave(
      "kernel = kernel_sum(kernel_matern(1.5, 'ard', true), kernel_linear(0.1));
       fit = gkl_gp(x, y, 'poisson', 'kernel', kernel, 'method', method);
       [value, bounds] = gkl_predict(fit, new); left_out = gkl_loo(fit);",
      x = x, y = y, new = new, method = method
    )
    fields <- c("mean", "sd", "log_evidence", "iterations", "prior_mean")
    expect_equal(other$fit[fields], unclass(fit)[fields], tolerance = 1e-10)
    expect_equal(
      cbind(other$value, other$bounds),
      unname(predict(fit, new, "response", interval = "credible")),
      tolerance = 1e-10
    )
    expect_equal(other$left_out$elpd, gkl_loo(fit)$elpd, tolerance = 1e-10)
  }
})
