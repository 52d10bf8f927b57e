test_that("fits saved in format 1 open whole", {
  for (saved in readRDS(test_path("fixtures", "format-1.rds"))) {
    expect_identical(saved$fit$format, 1)
    predicted <- predict(saved$fit, saved$newdata, type = "response", interval = "credible")
    expect_equal(predicted, saved$predicted, tolerance = 1e-6)
    expect_output(print(summary(saved$fit)), "Log evidence")
    expect_true(all(is.finite(c(gkl_draws(saved$fit, 2), residuals(saved$fit)))))
  }
})

test_that("the weights of a format 1 fit stay frequencies", {
  for (saved in readRDS(test_path("fixtures", "format-1-weights.rds"))) {
    expect_identical(saved$fit$format, 1)
    # The process all but interpolates its unreliable rows, whose cavities then depend on rounding.
    loo <- gkl_loo(saved$fit)
    sound <- setdiff(seq_along(saved$loo), loo$unreliable)
    expect_equal(loo$pointwise[sound], saved$loo[sound], tolerance = 1e-6)
    expect_equal(residuals(saved$fit), saved$residuals, tolerance = 1e-6)
    expect_equal(predict(saved$fit, interval = "prediction"), saved$predicted, tolerance = 1e-5)
    expect_no_error(gkl_compare(saved$fit, saved$fit))
  }
})
