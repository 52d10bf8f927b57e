# The numbers behind the plots of predictions, residuals and terms.

drawn <- function(...) {
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  plot(...)
}

test_that("data are moved to where a band holds the other variables", {
  fit <- gkl_glm(mpg ~ log(wt) + hp + factor(cyl), data = mtcars)
  band <- drawn(fit, "prediction", "wt")
  expect_identical(band$held, "At hp = 146.7, cyl = 8")
  held <- predict(fit, transform(mtcars, hp = mean(hp), cyl = 8))
  expect_equal(band$y, unname(held + residuals(fit, "response")))
  x <- as.matrix(mtcars[c("wt", "hp")])
  columns <- gkl_fit(x, mtcars$mpg, gaussian(), prior_normal(0, 10))
  moved <- mtcars$mpg - coef(columns)[["hp"]] * (mtcars$hp - mean(mtcars$hp))
  expect_equal(drawn(columns, "prediction", "wt")$y, moved)
  expect_identical(drawn(gkl_glm(mpg ~ poly(wt, 2), data = mtcars), "prediction")$y, mtcars$mpg)
})

test_that("responses that cannot be moved are not set against a band", {
  band <- drawn(gkl_glm(am ~ wt + hp, binomial, mtcars), "prediction", "wt")
  expect_true(all(is.na(band$y)))
  expect_identical(drawn(gkl_glm(am ~ wt, binomial, mtcars), "prediction")$y, mtcars$am)
  counts <- gkl_glm(breaks ~ wool + tension, poisson, warpbreaks)
  band <- drawn(counts, "prediction", "tension")
  expect_equal(band$y, warpbreaks$breaks / exp(coef(counts)[[2]] * (warpbreaks$wool == "B")))
  expect_null(band$predictive)
})

test_that("`by` draws a curve for each level, or at three quantiles", {
  fit <- gkl_glm(breaks ~ wool * tension, poisson, warpbreaks)
  band <- drawn(fit, "prediction", "tension", by = "wool")
  grid <- expand.grid(tension = c("L", "M", "H"), wool = c("A", "B"))
  expect_equal(band$fit, unname(predict(fit, grid, "response")))
  expect_identical(band$y, warpbreaks$breaks)
  slopes <- gkl_glm(mpg ~ wt * hp, data = mtcars)
  expect_identical(drawn(slopes, "prediction", "wt", by = "hp")$curves, c("66", "123", "245"))
  expect_error(drawn(slopes, "prediction", "wt", by = "wt"), "`by`", class = "gausskl_error_domain")
})

test_that("ratios are drawn about 1", {
  fit <- gkl_glm(am ~ wt + hp, binomial, mtcars)
  ratios <- drawn(fit, exponentiate = TRUE)
  expect_equal(ratios$outer, unname(exp(confint(fit)[-1, ])))
  expect_match(ratios$label, "^Odds ratio")
})

test_that("a residual plot has a point for each copy of a row, and shows a missed curve", {
  set.seed(1)
  people <- gkl_glm(Survived ~ Sex, binomial, as.data.frame(Titanic), frequency = Freq)
  points <- drawn(people, "residuals")
  expect_equal(tabulate(points$row, 32), c(Titanic))
  expect_gt(mean(points$sorted > points$band[, 1] & points$sorted < points$band[, 2]), 0.9)
  x <- seq(0, 2, length.out = 200)
  trend <- drawn(gkl_glm(x^2 + rnorm(200, 0, 0.1) ~ x), "residuals")$trend
  expect_identical(sign(trend[c(1, 10, 20), 2]), c(1, -1, 1))
  expect_true(all(abs(trend[c(1, 10, 20), 2]) > trend[c(1, 10, 20), 3]))
})

test_that("a latent signal is drawn as a curve over its data", {
  y <- as.numeric(Nile)[1:30]
  steps <- gkl_site(diff(diag(30)), numeric(29), gaussian(), aux = 40)
  flows <- gkl_site(diag(30), y, gaussian(), aux = 120)
  fit <- gkl_latent(list(flows, steps), prior_normal(1000, 500))
  curve <- drawn(fit, "signal", level = 0.9)
  expect_equal(curve$credible, unname(confint(fit, level = 0.9)))
  expect_equal(cbind(curve$x, curve$y), unname(cbind(1:30, y)))
})
