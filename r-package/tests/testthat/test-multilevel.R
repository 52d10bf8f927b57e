# Multilevel models and smooths as an analyst meets them.

chicks <- as.data.frame(ChickWeight)
growth <- gkl_glmer(weight ~ Time + (Time | Chick), chicks)

nested <- local({
  set.seed(1)
  data <- expand.grid(row = 1:4, b = c("x", "y", "z"), a = c(30, 4, 100, 7, 12, 9))
  data$x <- rnorm(72)
  data$y <- data$x + rnorm(6, 0, 2)[factor(data$a)] + rep(rnorm(18), each = 4) + rnorm(72, 0, 0.5)
  data
})
schools <- gkl_glm(y ~ x + (1 | a / b), data = nested)

test_that("a group variance that collapses gives no warning, and keeps an upper bound", {
  data <- data.frame(y = c(1, 3, 1, 3, 1, 3), g = gl(3, 2))
  fit <- expect_silent(gkl_glm(y ~ (1 | g), data = data))
  sd <- subset(gkl_hyper(fit), group == "g")
  expect_gt(sd$upper, 0.5)
  expect_true(sd$lower >= 0 && is.finite(sd$upper))
  expect_equal(gkl_effects(fit)$mean, c(0, 0, 0), tolerance = 1e-6)
})

test_that("uncorrelated slopes are one model, however they are written", {
  apart <- gkl_glmer(weight ~ Time + (1 | Chick) + (0 + Time | Chick), chicks)
  barred <- gkl_glmer(weight ~ Time + (Time || Chick), chicks)
  expect_equal(gkl_hyper(apart), gkl_hyper(barred))
  expect_equal(gkl_effects(apart), gkl_effects(barred))
  expect_identical(dim(ranef(barred)$Chick), c(50L, 2L))
  expect_false("cor" %in% gkl_hyper(barred)$parameter)
})

test_that("the population's prediction needs no groups", {
  new <- data.frame(x = c(-1, 2))
  wanted <- cbind(1, new$x) %*% coef(schools)
  for (none in list(NA, ~0)) {
    predicted <- expect_silent(predict(schools, new, re.form = none))
    expect_equal(predicted, wanted, ignore_attr = TRUE, tolerance = 1e-6)
  }
  expect_equal(fitted(schools, re.form = NA), predict(schools, nested, re.form = NA))
  expect_error(predict(schools, new), "re.form = NA", class = "gausskl_error_argument")
})

test_that("predictions add the effects that `re.form` names", {
  effects <- ranef(schools)
  population <- predict(schools, re.form = NA)
  outer <- effects$a[as.character(nested$a), 1]
  inner <- effects$`b:a`[paste(nested$b, nested$a, sep = ":"), 1]
  expect_equal(predict(schools), population + outer + inner, tolerance = 1e-4)
  without_b <- predict(schools, nested[c("x", "a")], re.form = ~ (1 | a))
  expect_equal(without_b, population + outer, tolerance = 1e-4)
  expect_equal(predict(schools, re.form = ~ (1 | b:a)), population + inner, tolerance = 1e-4)
  expect_equal(predict(schools, nested[72:1, ]), rev(predict(schools)), tolerance = 1e-6)
  expect_equal(
    predict(growth, re.form = ~ (1 | Chick)),
    predict(growth, re.form = NA) + ranef(growth)$Chick[as.character(chicks$Chick), 1],
    tolerance = 1e-4
  )
  for (bad in list(~ (1 | b), ~ (x | a), ~x, TRUE, "a")) {
    expect_error(predict(schools, re.form = bad), "re.form", class = "gausskl_error")
  }
})

test_that("rows of one new level share a draw, and another has its own", {
  new <- data.frame(Time = 10, Chick = c("new", "new", "other", "1"))
  expect_error(predict(growth, new), "\"new\".*allow.new.levels", class = "gausskl_error_domain")
  set.seed(1)
  draws <- gkl_draws(growth, 2000, "link", new, allow.new.levels = TRUE)
  expect_identical(draws[, 1], draws[, 2])
  expect_lt(abs(cor(draws[, 1], draws[, 3])), 0.1)
  predicted <- predict(growth, new, se.fit = TRUE, allow.new.levels = TRUE)
  expect_equal(apply(draws, 2, sd), predicted$se.fit, tolerance = 0.06)
  expect_equal(predicted$fit[1], predict(growth, new[1, ], re.form = NA), tolerance = 1e-6)
})

test_that("a missing group or slope in a new row gives a missing prediction", {
  new <- data.frame(Time = c(1, 2, 3), Chick = c("1", NA, "2"))
  expect_identical(unname(is.na(predict(growth, new))), c(FALSE, TRUE, FALSE))
  expect_named(predict(growth, new, na.action = na.omit), c("1", "3"))
  expect_false(anyNA(predict(growth, new, allow.new.levels = TRUE)))
  expect_length(predict(growth, new[0, ]), 0)
})

test_that("effects keep their labels in any order of the rows", {
  set.seed(1)
  data <- data.frame(g = rep(c("z", "a", "m"), each = 6))
  data$y <- rep(c(9, 0, -9), each = 6) + rnorm(18)
  effects <- gkl_effects(gkl_glm(y ~ (1 | g), data = data))
  expect_identical(effects$level[order(effects$mean)], c("m", "a", "z"))
  shuffled <- gkl_glm(y ~ (1 | g), data = data[sample(18), ])
  expect_equal(gkl_effects(shuffled), effects, tolerance = 1e-4)
})

test_that("simulation keeps the fitted groups, or draws new ones", {
  same <- simulate(schools, 200, seed = 1)
  anew <- simulate(schools, 200, seed = 1, re.form = NA)
  expect_lt(sd(rowMeans(same) - fitted(schools)), 0.1)
  expect_lt(sd(rowMeans(anew) - fitted(schools, re.form = NA)), 0.4)
  expect_gt(cor(t(anew))[1, 2], 0.8)
  expect_lt(cor(t(anew))[1, 72], 0.5)
  expect_identical(dim(simulate(schools, 3, newdata = nested[1:5, ])), c(5L, 3L))
})

test_that("the accessors have lme4's names and shapes, and nearly its values", {
  skip_if_not_installed("lme4")
  cases <- list(
    list(Reaction ~ Days + (Days | Subject), lme4::sleepstudy),
    list(Reaction ~ Days + (Days || Subject), lme4::sleepstudy), list(y ~ x + (1 | a / b), nested)
  )
  for (case in cases) {
    ours <- gkl_glmer(case[[1]], case[[2]])
    theirs <- lme4::lmer(case[[1]], case[[2]])
    expect_equal(ngrps(ours), ngrps(theirs))
    expect_equal(fixef(ours), fixef(theirs), tolerance = 0.05)
    expect_equal(lapply(ranef(ours), as.matrix), lapply(ranef(theirs), as.matrix), tolerance = 0.15)
    tables <- lapply(list(ours, theirs), function(fit) as.data.frame(VarCorr(fit)))
    expect_identical(tables[[1]][1:3], tables[[2]][1:3])
    expect_equal(tables[[1]]$sdcor, tables[[2]]$sdcor, tolerance = 0.1)
    expect_identical(names(as.data.frame(ranef(ours))), names(as.data.frame(ranef(theirs))))
    expect_identical(lme4::ranef(ours), ranef(ours))
    expect_identical(lme4::ngrps(ours), ngrps(ours))
    expect_identical(nlme::VarCorr(ours), VarCorr(ours))
  }
})

test_that("VarCorr puts each correlation in its place", {
  set.seed(3)
  cor <- matrix(c(1, 0.8, -0.5, 0.8, 1, 0, -0.5, 0, 1), 3)
  effects <- matrix(rnorm(240), 80) %*% chol(cor) %*% diag(1:3)
  data <- data.frame(g = gl(80, 8), u = rnorm(640), v = rnorm(640), h = gl(8, 1, 640))
  data$y <- rowSums(effects[data$g, ] * cbind(1, data$u, data$v)) + rnorm(640, 0, 0.2)
  found <- VarCorr(gkl_glm(y ~ u + v + (u | h) + (u + v | g), data = data))
  expect_equal(attr(found$g, "correlation"), cor(effects), ignore_attr = TRUE, tolerance = 0.1)
  expect_equal(attr(found$g, "stddev"), apply(effects, 2, sd), ignore_attr = TRUE, tolerance = 0.1)
  expect_output(print(found, comp = c("Variance", "Std.Dev.")), "Name +Variance +Std.Dev. +Corr")
})

test_that("the accessors refuse what has no groups", {
  expect_error(ranef(gkl_glm(dist ~ speed, data = cars)), "no group terms")
  damaged <- ranef(schools)
  damaged$a[[1]] <- "text"
  expect_error(print(damaged), class = "gausskl_error_type")
  expect_error(as.data.frame(damaged), class = "gausskl_error_type")
  expect_error(fixef(1), class = "gausskl_error_type")
  expect_error(gkl_effects(lm(dist ~ speed, cars)), class = "gausskl_error_type")
})

test_that("update, formula, model.frame, subset and missing values cover every part", {
  expect_equal(formula(growth), weight ~ Time + (Time | Chick), ignore_attr = TRUE)
  expect_equal(formula(growth, fixed.only = TRUE), weight ~ Time, ignore_attr = TRUE)
  expect_named(model.frame(growth), c("weight", "Time", "Chick"))
  simpler <- update(growth, . ~ . - (Time | Chick) + (1 | Chick), subset = Diet == 2)
  expect_identical(ngrps(simpler), c(Chick = 10))
  expect_identical(simpler$call[[1]], quote(gkl_glmer))
  nested$b[2] <- NA
  holed <- gkl_glm(y ~ x + (1 | a / b), data = nested, na.action = na.exclude)
  expect_equal(coef(holed), coef(update(holed, data = nested[-2, ])))
  expect_identical(unname(which(is.na(fitted(holed, re.form = NA)))), 2L)
  called <- do.call(gkl_glmer, list(y ~ x + (1 | a), cbind(nested, secret = 1)))
  expect_named(called$call$data, c("a", "x", "y"))
  expect_equal(coef(update(called)), coef(called))
})

test_that("a prior goes to its group by either name", {
  tight <- prior_exponential(1000)
  fit <- update(schools, prior_group = list("b:a" = tight))
  expect_equal(gkl_hyper(fit), gkl_hyper(update(schools, prior_group = list("a:b" = tight))))
  expect_lt(attr(VarCorr(fit)$`b:a`, "stddev"), 0.05)
  expect_error(update(schools, prior_group = list(c = tight)), class = "gausskl_error")
})

test_that("smooths agree with mgcv", {
  skip_if_not_installed("mgcv")
  set.seed(1)
  data <- data.frame(x = runif(400), f = gl(2, 200), w = rnorm(400), t = runif(400))
  data$y <- with(data, ifelse(f == 1, sin(6 * x), 2 + x^2) + w * cos(3 * t) + rnorm(400, 0, 0.3))
  formula <- y ~ f + s(x, by = f) + s(t, by = w)
  ours <- gkl_glm(formula, data = data)
  theirs <- predict(mgcv::gam(formula, data = data, method = "REML"), se.fit = TRUE)
  expect_lt(sqrt(mean(((predict(ours) - theirs$fit) / theirs$se.fit)^2)), 0.5)
  expect_equal(predict(ours, se.fit = TRUE)$se.fit, c(theirs$se.fit), tolerance = 0.15)
})

test_that("a smooth predicts one fitted row alone, in a new process", {
  fit <- gkl_glm(log(Ozone) ~ s(scale(Temp), k = 8) + (1 | Month), data = airquality)
  files <- c(tempfile(), tempfile())
  on.exit(unlink(files))
  saveRDS(fit, files[1])
  writeLines(c(
    deparse1(call(".libPaths", .libPaths())), "library(gausskl)",
    deparse1(bquote(cat(predict(readRDS(.(files[1])), airquality[30, ]), "\n")))
  ), files[2])
  output <- system2(file.path(R.home("bin"), "Rscript"), shQuote(files[2]), stdout = TRUE)
  expect_equal(as.numeric(output[length(output)]), fitted(fit)[["30"]], tolerance = 1e-5)
})
