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

test_that("a saved fit predicts in a new process, with its splines, functions and constants", {
  files <- c(script = tempfile(), saved = tempfile(), predicted = tempfile())
  on.exit(unlink(files))
  run <- function(code) {
    opening <- bquote({
      .libPaths(.(.libPaths()))
      library(gausskl)
      files <- .(files)
    })
    writeLines(c(deparse(opening), deparse(substitute(code))), files[["script"]])
    rscript <- file.path(R.home("bin"), "Rscript")
    expect_identical(system2(rscript, c("--vanilla", shQuote(files[["script"]]))), 0L)
  }
  # The first process keeps them in its global environment, which R never saves with an object.
  run({
    library(splines)
    knots <- c(2.5, 3.5)
    power <- 0.5
    shift <- 10
    bend <- function(v) v^power
    model <- carb ~ ns(wt, knots = knots) + bend(hp + shift)
    fit <- gkl_glm(model, poisson, mtcars,
      prior = prior_flat(), prior_intercept = prior_flat(), method = "laplace"
    )
    reference <- glm(model, poisson, mtcars, control = glm.control(1e-13))
    saveRDS(list(fit = fit, expected = predict(reference, mtcars[1:3, ])), files[["saved"]])
  })
  run({
    power <- shift <- 99
    saveRDS(predict(readRDS(files[["saved"]])$fit, mtcars[1:3, ]), files[["predicted"]])
  })
  expect_equal(readRDS(files[["predicted"]]), readRDS(files[["saved"]])$expected, tolerance = 1e-5)
})

test_that("levels that do not occur are dropped as in lm, with a warning if contrasts go too", {
  rows <- warpbreaks
  reference <- lm(breaks ~ tension, rows, tension != "L")
  fit <- gkl_glm(breaks ~ tension, data = rows, subset = tension != "L")
  expect_equal(model.matrix(fit), model.matrix(reference))
  contrasts(rows$tension) <- "contr.sum"
  expect_warning(fit <- update(fit), "`tension`", class = "gausskl_warning_contrasts")
  expect_equal(model.matrix(fit), model.matrix(reference))
})

fit_parts <- function(parts, ...) gkl_fit_shards(parts, identity, gaussian(), wide_prior, ...)
part_with <- function(x, y = clean$y) list(x = list2DF(list(one = rep(1, 8), x = x)), y = y)

test_that("shards must agree on units, which new rows are then converted to", {
  skip_if_not_installed("units")
  metres <- units::set_units(clean$x, "m")
  small <- units::set_units(metres, "cm")
  refused <- function(parts, message, ...) {
    expect_error(fit_parts(parts, ...), message, fixed = TRUE, class = "gausskl_error_type")
  }
  mixed <- list(part_with(metres), part_with(small))
  refused(mixed, "`x$x` is in m in shard 1, but in cm in shard 2")
  refused(list(part_with(clean$x), part_with(small)), "plain numbers in shard 1")
  refused(list(part_with(clean$x, metres), part_with(clean$x, small)), "`y` is in m")
  fit <- fit_parts(mixed[c(1, 1)])
  plain <- fit_parts(rep(list(part_with(clean$x)), 2))
  expect_equal(predict(fit, part_with(small)$x), predict(plain, part_with(clean$x)$x))

  cluster <- parallel::makeCluster(2)
  on.exit(parallel::stopCluster(cluster))
  parallel::clusterCall(cluster, function(paths) .libPaths(paths), .libPaths())
  refused(mixed, "`x$x` is in m in shard 1, but in cm in shard 2", cluster)
})

test_that("shards must agree on classes and codes, but not on how numbers are stored", {
  whole <- part_with(as.integer(clean$x))
  plain <- part_with(clean$x)
  expect_equal(coef(fit_parts(list(whole, plain))), coef(fit_parts(list(plain, plain))))
  parts <- list(part_with(clean$x, factor(rep(1:2, 4))), part_with(clean$x, rep(0:1, 4)))
  expect_error(
    gkl_fit_shards(parts, identity, binomial(), wide_prior), "`y` is a factor in shard 1",
    class = "gausskl_error_type"
  )
  skip_if_not_installed("haven")
  coded <- function(...) part_with(haven::labelled(clean$x, c(...)))
  agreeing <- list(coded(low = 1), coded(high = 8))
  expect_equal(coef(fit_parts(agreeing)), coef(fit_parts(list(plain, plain))))
  expect_error(fit_parts(c(agreeing, list(coded(high = 7)))), "high", class = "gausskl_error_type")
})
