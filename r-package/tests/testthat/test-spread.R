test_that("one node gives the noise its exact interval, however far the search had to go", {
  for (rows in c(5000, 20000)) {
    for (noise in c(1, 0.01)) {
      set.seed(rows)
      x <- rnorm(rows)
      y <- x + rnorm(rows, 0, noise)
      # The priors count for nothing beside so many rows.
      exact <- sqrt(deviance(lm(y ~ x)) / qchisq(c(0.975, 0.025), rows - 2))
      found <- unname(gkl_glm(y ~ x)$aux_interval)
      expect_lt(max(abs(found - exact)) / diff(exact), 0.01)
    }
  }
})
