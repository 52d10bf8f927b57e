# Data as people hold it, and what a fit keeps of it.

clean <- data.frame(x = c(3, 8, 1, 6, 2, 7, 4, 5), w = c(1, 2, 1, 3, 2, 1, 1, 2))
clean$y <- clean$x + 1 + sin(clean$x) / 4
wide_prior <- prior_normal(0, 10)
bytes <- function(x) serialize(x, NULL)
holds <- function(fit, text) length(grepRaw(text, bytes(fit), fixed = TRUE)) > 0

test_that("integer64 is read by its value", {
  skip_if_not_installed("bit64")
  big <- transform(clean, x = bit64::as.integer64(x), w = bit64::as.integer64(w))
  for (model in c(y ~ x, y ~ I(x * 0.5), x ~ y)) {
    fit <- gkl_glm(model, data = big, weights = w)
    truth <- gkl_glm(model, data = clean, weights = w)
    expect_equal(predict(fit, big), predict(truth, clean))
  }
  expect_equal(
    gkl_fit(big["x"], big$w, poisson, wide_prior)$mean,
    gkl_fit(clean["x"], clean$w, poisson, wide_prior)$mean
  )
  expect_equal(gkl_gp(y ~ x, big)$mean, gkl_gp(y ~ x, clean)$mean)
})

test_that("a table changed by reference changes no fit", {
  skip_if_not_installed("data.table")
  for (copies in c(1, 5000)) {
    table <- data.table::as.data.table(clean[rep(1:8, copies), ])
    fits <- list(
      gkl_glm(y ~ x + log(w), data = table, weights = w, offset = x),
      gkl_fit(table$x, table$y, gaussian, wide_prior, table$w, table$x),
      gkl_latent(gkl_site(table$x, table$y, gaussian, table$w), wide_prior),
      gkl_gp(y ~ x, table, kernel = kernel_se(1, 1), aux = 1)
    )
    before <- bytes(fits)
    data.table::setorderv(table, "x")
    expect_true(identical(bytes(fits), before))
  }
})

test_that("a large model frame is the data, and writing to it spares the design", {
  large <- data.frame(g = gl(4, 1e4), a = sin(1:4e4), b = cos(1:4e4), y = 1:4e4 %% 7)
  fit <- gkl_glm(y ~ g + a * b, data = large)
  expect_equal(model.frame(fit), large[c("y", "g", "a", "b")], ignore_attr = "terms")
  fit$model$a[1] <- 99
  expect_identical(unname(model.matrix(fit)[, "a"]), large$a)
})

test_that("a binomial response is never guessed", {
  answers <- data.frame(y = factor(rep("yes", 8), c("no", "yes")))
  expect_equal(coef(gkl_glm(y ~ 1, binomial, answers)), coef(gkl_glm(rep(1, 8) ~ 1, binomial)))
  expect_error(gkl_glm(y ~ 1, binomial, droplevels(answers)), "one level")
  expect_error(gkl_glm(c("no", "yes", "") ~ 1, binomial), "two values")
  two <- iris[51:150, ]
  expect_equal(
    gkl_fit(two[1:2], two$Species, binomial, wide_prior)$mean,
    gkl_fit(two[1:2], two$Species == "virginica", binomial, wide_prior)$mean
  )
  read <- function(levels) list(x = 1:2, y = factor(c("a", "b"), levels))
  expect_error(gkl_fit_shards(list(c("a", "b"), c("b", "a")), read, binomial, wide_prior), "level")
})

test_that("a fit holds its model's variables, and nothing else", {
  make <- function() {
    people <- cbind(clean, name = toupper("private"))
    attr(people$x, "note") <- people$name
    power <- 2
    bend <- function(v) v^power
    density <- function(eta, y) -abs(y - eta)^power
    list(
      gkl_glm(y ~ . - name, data = people), gkl_glm(y ~ bend(x), data = people),
      gkl_glm(people$y ~ people$x), gkl_gp(y ~ x, people),
      do.call(gkl_glm, list(y ~ bend(x), family_custom(density), people)),
      gkl_fit(people$x, people$y, density, wide_prior)
    )
  }
  fits <- make()
  for (fit in fits) expect_false(holds(fit, "PRIVATE"))
  opened <- unserialize(bytes(fits[[2]]))
  expect_equal(unname(predict(opened, list(x = 3))), sum(coef(opened) * c(1, 9)))
  expect_equal(coef(update(fits[[5]])), coef(fits[[5]]))
})

test_that("a fit ignores later changes to the workspace, and can still be updated", {
  shift <- 2
  fit <- gkl_glm(y ~ log(x + shift), data = clean)
  shift <- 50
  expect_equal(predict(fit, clean), predict(fit))
  extra <- cos(1:8)
  expect_length(coef(update(fit, . ~ . + extra)), 3)
})

test_that("emmeans reads the fit as it reads a glm", {
  skip_if_not_installed("emmeans")
  rows <- transform(warpbreaks, n = rep(c(1, 5, 2), c(20, 14, 20)))
  means <- function(...) summary(suppressMessages(emmeans::emmeans(...)))
  fit <- gkl_glm(breaks ~ wool + tension, poisson, rows,
    weights = n, prior = prior_flat(), prior_intercept = prior_flat(), method = "laplace"
  )
  copied <- glm(breaks ~ wool + tension, poisson, rows[rep(1:54, rows$n), ])
  rows$wool <- rev(rows$wool)
  expect_equal(
    means(fit, "wool", weights = "proportional")$emmean,
    means(copied, "wool", weights = "proportional")$emmean,
    tolerance = 1e-6
  )
  expect_equal(means(fit, "wool", vcov. = 4 * vcov(fit))$SE, 2 * means(fit, "wool")$SE)
  gappy <- gkl_glm(breaks ~ wool * tension, poisson, warpbreaks[-(1:9), ])
  expect_identical(is.na(means(gappy, ~ wool * tension)$emmean), 1:6 == 1)
})

test_that("loo warns of fits to different responses", {
  skip_if_not_installed("loo")
  estimate <- function(model) suppressWarnings(loo::loo(gkl_glm(model, data = clean)))
  expect_warning(loo::loo_compare(estimate(y ~ x), estimate(log(y) ~ x)), "same y")
})
