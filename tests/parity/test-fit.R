test_that("both hosts give the same fit for every family and method", {
  set.seed(1)
  x <- cbind(1, rnorm(40), runif(40))
  counts <- rnbinom(40, size = 2, mu = exp(x[, 2] / 2))
  cases <- list(
    list(binomial("cloglog"), "'binomial', 'link', 'cloglog'", as.numeric(counts > 0)),
    list(poisson(), "'poisson'", counts),
    list(family_negbin(), "'negbin'", counts),
    list(Gamma("log"), "'gamma', 'link', 'log'", counts + 0.5),
    list(gaussian(), "'normal'", counts),
    list(family_student(3), "'student', 'df', 3", counts + x[, 3]),
    list(family_laplace(0.8), "'laplace', 'quantile', 0.8", counts + x[, 3])
  )
  fields <- c("mean", "sd", "log_evidence")
  for (case in cases) {
    for (method in c("kl", "ep", if (case[[1]]$family != "laplace") "laplace")) {
      fit <- gkl_fit(x, case[[3]], case[[1]], prior_student(5, 0, 2), rep(1:2, 20), x[, 3] / 3,
        method = method
      )
      other <- in_octave(paste(
        "fit = gkl_fit(X, y,", case[[2]], ", 'prior', prior_student(5, 0, 2), 'weights', w,",
        "'offset', X(:, 3) / 3, 'method', method);"
      ), X = x, y = case[[3]], w = rep(1:2, 20), method = method)$fit
      expect_equal(unlist(other[fields]), unlist(fit[fields]), tolerance = 1e-9, ignore_attr = TRUE)
    }
  }
})
