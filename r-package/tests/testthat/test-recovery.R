invert_iris <- function(unit = 1, origin = 0) {
  x <- as.matrix(iris[1:4]) * unit + origin
  model <- MASS::qda(x, iris$Species)
  set.seed(1)
  inversion <- gkl_invert(
    function(x) predict(model, x)$posterior, apply(x, 2, min), apply(x, 2, max),
    prior_normal(colMeans(x), cov = cov(x))
  )
  list(x = x, model = model, inversion = inversion)
}

test_that("a quadratic discriminant gives back the irises that it was trained on", {
  skip_if_not_installed("MASS")
  case <- invert_iris()
  inversion <- case$inversion
  # Plain sampling from the prior is a sound reference in four features.
  x <- MASS::mvrnorm(2e5, colMeans(case$x), cov(case$x))
  x <- x[colSums(t(x) < inversion$lower | t(x) > inversion$upper) == 0, ]
  p <- predict(case$model, x)$posterior
  expect_equal(inversion$share, colMeans(p), tolerance = 0.01)
  expect_lt(max(abs(inversion$mean - t(crossprod(p, x) / colSums(p))) / inversion$sd), 0.03)
  expect_equal(inversion$reason["Petal.Length", ], c(
    setosa = "monotone, falling", versicolor = "", virginica = "monotone, rising"
  ))

  recovery <- gkl_recovery(inversion, iris, iris$Species)
  expect_equal(recovery$data_mean, c(t(rowsum(scale(case$x), iris$Species) / 50)))
  expect_equal(recovery$kl, with(recovery, kl_normal(data_mean, data_sd, mean, sd)))
  expect_equal(recovery$alpha + recovery$beta, recovery$mean - recovery$data_mean)
  expect_gt(cor(recovery$mean, recovery$data_mean), 0.93)
  expect_lt(max(abs(recovery$mean - recovery$data_mean) / recovery$sd), 1.3)
  expect_output(print(inversion), "Class versicolor: share 0.58")
  expect_output(print(recovery), "Class virginica")

  other <- invert_iris(1e4, -300)
  expect_equal(gkl_recovery(other$inversion, other$x, iris$Species), recovery, tolerance = 0.01)

  pdf(NULL)
  on.exit(dev.off())
  before <- par(no.readonly = TRUE)[c("mfrow", "mar", "oma")]
  expect_silent(plot(inversion, features = "Petal.Width", classes = 2:3))
  expect_silent(plot(recovery, main = "iris"))
  expect_equal(par(names(before)), before)
  expect_error(plot(inversion, features = "stem"), "Sepal.Length", class = "gausskl_error_domain")
})

test_that("alpha is the prior's part of the error, and beta the classifier's", {
  set.seed(2)
  x <- rnorm(1e6)
  labels <- runif(1e6) < exp(-2 * (x - 1)^2)
  for (shift in c(-0.3, 0, 0.3)) {
    classifier <- function(x) exp(-2 * (x - 1 - shift)^2)
    flat <- gkl_recovery(gkl_invert(classifier, -5, 5, prior_flat()), x, labels)
    truth <- c(
      alpha = 1 - posterior_moments(0, 1, 1, 0.5)$mean, beta = shift,
      kl = kl_posterior(0, 1, 1, 0.5, shift), unlist(error_rates(1, 0.5, shift)[1:2])
    )
    expect_lt(max(abs(unlist(flat[names(truth)]) - truth)), 0.01)
    right <- gkl_recovery(gkl_invert(classifier, -5, 5, prior_normal(0, 1)), x, labels)
    expect_lt(max(abs(c(right$alpha, right$beta - 0.8 * shift))), 0.01)
  }
})

test_that("labels and data are taken as users hold them", {
  set.seed(3)
  x <- rnorm(300)
  second <- runif(300) < plogis(3 * x)
  inversion <- gkl_invert(function(x) cbind(plogis(-3 * x), plogis(3 * x)), -3, 3, prior_flat())
  expected <- gkl_recovery(inversion, x, second + 1)
  expect_equal(expected$n, c(sum(!second), sum(second)))
  expect_true(all(is.na(expected$fp)))
  for (labels in list(second, +second, factor(second, labels = c("b", "a")), paste(second + 1))) {
    expect_identical(gkl_recovery(inversion, data.frame(z = x), labels), expected)
  }
  expect_identical(gkl_recovery(inversion, c(x, NA), c(second, TRUE)), expected)
  expect_true(is.na(gkl_recovery(inversion, x, c(1, rep(2, 299)))$kl[1]))
  expect_error(gkl_recovery(inversion, x, second + 2), "\"3\" in row")
  expect_error(gkl_recovery(inversion, x, second[-1]), "`class`", class = "gausskl_error_shape")
  expect_error(gkl_recovery(inversion, cbind(x, x), second), "`x`", class = "gausskl_error_shape")
  expect_error(gkl_recovery(inversion, 0 * x, second), "must vary")
  inversion$sd <- 1
  expect_error(gkl_recovery(inversion, x, second), "`inversion` is damaged")
})
