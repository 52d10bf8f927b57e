# Group terms and smooths, against exact answers.

grouped <- local({
  set.seed(11)
  data <- data.frame(g = gl(10, 6), x = rnorm(60))
  data$x <- data$x - mean(data$x)
  data$y <- rnorm(10)[data$g] + (0.5 + 0.7 * rnorm(10)[data$g]) * data$x + rnorm(60, 0, 0.6)
  data
})
indicators <- unname(model.matrix(~ 0 + g, grouped))
fit_grouped <- function(formula, data = grouped, ...) {
  prior <- prior_normal(0, 3)
  gkl_glm(formula, gaussian(), data, prior = prior, prior_intercept = prior, ...)
}

test_that("varying intercepts equal quadrature, in the fit and in its predictions", {
  fit <- fit_grouped(y ~ x + (1 | g))
  x <- cbind(1, grouped$x, indicators)
  axes <- list(seq(-1, 0.8, 0.06), seq(-4, 2.2, 0.12))
  truth <- exact_normal(x, grouped$y, axes, function(t) {
    list(
      noise = exp(t[1]), precision = diag(rep(c(1 / 9, exp(-2 * t[2])), c(2, 10))),
      log_prior = log_scale_prior(t, sd(grouped$y))
    )
  })
  effects <- gkl_effects(fit)
  expect_moments(c(fit$mean, effects$mean), c(fit$sd, effects$sd), truth$mean, truth$sd)
  expect_lt(abs(fit$log_evidence - truth$log_evidence), 0.05)
  expect_equal(sqrt(diag(vcov(fit))), fit$sd)
  for (k in 1:2) expect_hyper(fit, k, exp(truth$ends(k)))

  own <- predict(fit, se.fit = TRUE)
  expect_moments(own$fit, own$se.fit, x %*% truth$mean, sqrt(rowSums(x %*% truth$cov * x)))
  new <- predict(fit, data.frame(x = 0, g = "new"), se.fit = TRUE, allow.new.levels = TRUE)
  spread <- sqrt(truth$cov[1, 1] + truth$average(function(t) exp(2 * t[2])))
  expect_moments(new$fit, new$se.fit, truth$mean[1], spread)
})

test_that("correlated slopes equal quadrature, under the priors that were given", {
  fit <- fit_grouped(y ~ x + (x | g),
    aux = 0.6, prior_group = prior_normal(0, 1), prior_cor = prior_lkj(3)
  )
  x <- cbind(1, grouped$x, indicators, indicators * grouped$x)
  axes <- list(seq(-1.8, 1.4, 0.2), seq(-2.2, 1.2, 0.2), seq(-1.8, 1.8, 0.2))
  truth <- exact_normal(x, grouped$y, axes, function(t) {
    r <- tanh(t[3])
    precision <- diag(1 / 9, 22)
    cov <- matrix(c(1, r, r, 1), 2) * tcrossprod(exp(t[1:2]))
    precision[-(1:2), -(1:2)] <- solve(cov) %x% diag(10)
    log_prior <- sum(log(2 * dnorm(exp(t[1:2]))) + t[1:2]) +
      log(dbeta((r + 1) / 2, 3, 3) * (1 - r^2) / 2)
    list(noise = 0.6, precision = precision, log_prior = log_prior)
  })
  effects <- gkl_effects(fit)
  expect_moments(c(fit$mean, effects$mean), c(fit$sd, effects$sd), truth$mean, truth$sd)
  expect_lt(abs(fit$log_evidence - truth$log_evidence), 0.05)
  for (k in 1:2) expect_hyper(fit, k, exp(truth$ends(k)))
  expect_hyper(fit, 3, tanh(truth$ends(3)))
})

test_that("without information, every correlation of a wide term has LKJ's marginal", {
  data <- transform(grouped, u = x^2, v = x^3)
  fit <- fit_grouped(y ~ (x + u + v | g), data, aux = 1e5, prior_group = prior_normal(0, 1))
  hyper <- gkl_hyper(fit)
  correlations <- hyper[hyper$parameter == "cor", ]
  expect_equal(correlations$term[c(1, 4, 6)], c("(Intercept), x", "x, u", "u, v"))
  expect_lt(max(abs(correlations$upper - (2 * qbeta(0.975, 3, 3) - 1))), 0.04)
})

test_that("the default prior of the population is the same beside groups", {
  data <- transform(grouped, u = x + seq(0, 5, length.out = 60))
  narrow <- prior_exponential(1e6)
  with_groups <- gkl_glm(y ~ x + u + (1 | g), data = data, aux = 1, prior_group = narrow)
  without <- gkl_glm(y ~ x + u, data = data, aux = 1)
  expect_equal(coef(with_groups), coef(without), tolerance = 1e-6)
  expect_equal(vcov(with_groups), vcov(without), tolerance = 1e-6)
  expect_equal(with_groups$log_evidence, without$log_evidence, tolerance = 1e-3)
})

curved <- local({
  set.seed(12)
  data <- data.frame(x = c(runif(70)^2, 1.5))
  transform(data, y = sin(5 * x) + rnorm(71, 0, 0.3), z = runif(71, 1, 3))
})

# The prior of the splines' coefficients, as the manual defines it.
exact_smooth <- function(k, by = NULL) {
  step <- diff(range(curved$x)) / (k - 3)
  knots <- min(curved$x) + step * (-3:k)
  splines <- splines::splineDesign(knots, curved$x, outer.ok = TRUE)
  scale <- sd(curved$y) / if (is.null(by)) 1 else sqrt(mean(by^2))
  bend <- crossprod(diff(diag(k), differences = 2))
  bend <- bend * sum(1 / eigen(bend)$values[1:(k - 2)]) / k
  index <- seq_len(k) - (k + 1) / 2
  straight <- cbind(index / sum(index^2) * sd(curved$x) / step, if (!is.null(by)) 1 / k)
  free <- if (is.null(by)) qr.Q(qr(colSums(splines)), complete = TRUE)[, -1] else diag(k)
  x <- cbind(1, splines %*% free * if (is.null(by)) 1 else by)
  truth <- exact_normal(x, curved$y, list(seq(-1.8, -0.2, 0.05), seq(-4, 3.5, 0.15)), function(t) {
    precision <- diag(1 / 9, ncol(x))
    of_splines <- bend * exp(-2 * t[2]) + tcrossprod(straight) / (2.5 * scale)^2
    precision[-1, -1] <- crossprod(free, of_splines %*% free)
    relative <- exp(t[2]) / (5 * scale)
    log_prior <- log_scale_prior(t[1], sd(curved$y)) + log(2 * dt(relative, 3) * relative)
    list(noise = exp(t[1]), precision = precision, log_prior = log_prior)
  })
  c(truth, list(fit = drop(x %*% truth$mean), se = sqrt(rowSums(x %*% truth$cov * x))))
}

test_that("a smooth equals quadrature, centred or with a `by`, and across a gap in its data", {
  fits <- list(
    gkl_glm(y ~ s(x), data = curved, prior_intercept = prior_normal(0, 3)),
    gkl_glm(y ~ s(x, k = 8, by = z), data = curved, prior_intercept = prior_normal(0, 3))
  )
  truths <- list(exact_smooth(20), exact_smooth(8, curved$z))
  for (k in 1:2) {
    found <- predict(fits[[k]], se.fit = TRUE)
    expect_moments(found$fit, found$se.fit, truths[[k]]$fit, truths[[k]]$se)
    expect_lt(abs(fits[[k]]$log_evidence - truths[[k]]$log_evidence), 0.05)
    expect_hyper(fits[[k]], 2, exp(truths[[k]]$ends(2)))
  }
})

test_that("a smooth is centred, ignores the units of x, and goes on in a straight line", {
  fit <- gkl_glm(y ~ s(x), data = curved)
  curve <- gausskl:::call_core("smooth", list(fit = fit, which = "s(x)", x = curved$x))
  expect_lt(abs(mean(curve$mean)), 1e-10)
  expect_equal(curve$mean + coef(fit), fitted(fit), ignore_attr = TRUE)
  expect_true(all(curve$lower < curve$mean & curve$mean < curve$upper))
  other <- gkl_glm(y ~ s(x), data = transform(curved, x = 1e9 - 1e6 * x))
  expect_equal(fitted(other), fitted(fit), tolerance = 1e-4)
  expect_equal(other$log_evidence, fit$log_evidence, tolerance = 1e-5)
  slopes <- diff(predict(fit, data.frame(x = c(1.5 - 1e-6, 1.5, 2, 9)))) / c(1e-6, 0.5, 7)
  expect_equal(slopes[2:3], slopes[c(1, 1)], tolerance = 1e-4, ignore_attr = TRUE)
})

test_that("a frequency is so many copies of a row", {
  copies <- rep(0:2, 20)
  formula <- y ~ s(x, k = 6) + (0 + x | g)
  counted <- gkl_glm(formula, data = grouped, frequency = copies)
  repeated <- gkl_glm(formula, data = grouped[rep(1:60, copies), ])
  expect_equal(gkl_hyper(counted), gkl_hyper(repeated), tolerance = 1e-3)
  by_level <- function(fit) gkl_loo(fit, group = "g")$pointwise
  expect_equal(by_level(counted), by_level(repeated), tolerance = 1e-3)
})

test_that("draws have the moments of the tables, with corrected effects too", {
  set.seed(3)
  binary <- transform(grouped, y = y > 0.5)
  for (fit in list(fit_grouped(y ~ x + (x | g)), gkl_glm(y ~ x + (1 | g), binomial(), binary))) {
    draws <- gausskl:::call_core("draws", list(fit = fit, n = 20000, effects = TRUE))
    effects <- gkl_effects(fit)
    alone <- gkl_draws(fit, 20000)[, 1:2]
    expect_moments(colMeans(alone), apply(alone, 2, sd), fit$mean, fit$sd)
    expect_lt(max(abs(cor(alone) - cov2cor(vcov(fit)))), 0.03)
    expect_moments(colMeans(draws$effects), apply(draws$effects, 2, sd), effects$mean, effects$sd)
    expect_lt(max(abs(colMeans(t(t(draws$effects) < effects$upper)) - 0.975)), 0.007)
    expect_lt(max(abs(colMeans(t(t(draws$hyper) < gkl_hyper(fit)$upper)) - 0.975)), 0.005)
  }
})

test_that("leaving out a level gives the ratio of two evidences", {
  set.seed(4)
  data <- data.frame(g = gl(24, 6), h = gl(6, 1, 144), x = rep(c(-1, 0, 1), 48), sub = gl(48, 3))
  eta <- data$x / 2 + rnorm(24)[data$g] + rnorm(6)[data$h] / 2 + rnorm(48)[data$sub] / 2
  data <- transform(data, y = eta + rnorm(144), count = rpois(144, exp(eta + 1)))
  fit_to <- function(formula, family, rows) {
    gkl_glm(formula, family, data[rows, ], prior = prior_normal(0, 2),
      prior_intercept = prior_normal(0, 2), prior_group = prior_exponential(1),
      prior_spread = if (family == "gaussian") prior_exponential(1)
    )
  }
  models <- list(gaussian = y ~ x + (x | g) + (1 | h), poisson = count ~ x + (1 | g) + (1 | sub))
  for (family in names(models)) {
    fit <- fit_to(models[[family]], family, TRUE)
    loo <- gkl_loo(fit, group = "g")
    expect_named(loo$pointwise, levels(data$g))
    without <- sapply(1:4, function(l) fit_to(models[[family]], family, data$g != l)$log_evidence)
    expect_lt(max(abs(loo$pointwise[1:4] - (fit$log_evidence - without))), 0.1)
  }
  other <- fit_to(count ~ (1 | g), "poisson", TRUE)
  expect_equal(gkl_compare(fit, other, group = "g")$elpd[1], loo$elpd)
  expect_error(gkl_loo(fit, group = "h"), "these groups: g, sub", class = "gausskl_error_domain")
})

test_that("terms that the data cannot inform, and priors that have no term, are refused", {
  refused <- function(formula, message, ..., data = grouped) {
    expect_error(gkl_glm(formula, data = data, ...), message, class = "gausskl_error")
  }
  data <- transform(grouped, one = "a", row = 1:60, zero = 0)
  refused(y ~ (1 | one), "only one level", data = data)
  refused(y ~ (1 | row), "one row in each level", data = data)
  refused(y ~ (0 + zero | g), "0 in every row", data = data)
  refused(y ~ s(zero), "one value", data = data)
  refused(y ~ s(x, k = 3), "`k`")
  refused(y ~ 0 + (1 | g), "population-level column")
  refused(y ~ x, "no group term", prior_group = prior_exponential(1))
  refused(y ~ (1 | g), "neither a group nor a smooth", prior_group = list(h = prior_exponential(1)))
  refused(y ~ (1 | g), "correlated effects", prior_cor = prior_lkj(1))
  refused(y ~ (x | g), "prior_lkj", prior_cor = prior_normal(0, 1))
  refused(y ~ (1 | g), "scale unknown", prior_group = prior_normal(0, NULL))
  expect_error(prior_lkj(0), "`eta`", class = "gausskl_error_domain")
  expect_true(gkl_glm(y ~ (1 | row), data = data, aux = 0.5)$converged)
})

test_that("a fit whose terms were changed is damaged", {
  fit <- fit_grouped(y ~ s(x, k = 6) + (x | g))
  changes <- expression(
    fit$groups <- NULL, fit$groups[[1]]$levels <- "a", fit$groups[[1]]$terms <- "x",
    fit$smooths[[1]]$k <- 7, fit$smooths[[1]]$upper <- -9, fit$smooths[[1]]$share <- NULL,
    fit$data$groups[[1]]$level[1] <- 11, fit$data$groups[[1]]$z <- NULL, fit$data$smooths <- NULL,
    fit$posterior$hyper[[5]] <- NULL, fit$posterior$hyper[[5]]$nodes[1] <- 2
  )
  for (change in changes) {
    local({
      eval(change)
      expect_error(gkl_loo(fit), "damaged", class = "gausskl_error")
    })
  }
})

test_that("a sparse design gives what a dense one does, to every reader", {
  skip_if_not_installed("Matrix")
  x <- cbind(grouped$x, model.matrix(~ gl(6, 1, 60))[, -1])
  group <- list(name = "g", level = as.numeric(grouped$g), levels = levels(grouped$g))
  answers <- lapply(list(x, Matrix::Matrix(x, sparse = TRUE)), function(x) {
    call <- gausskl:::call_core
    fit <- call("glm", list(x = x, y = grouped$y, family = "gaussian", groups = group))
    fit$data$x <- x
    rows <- list(fit = fit, newdata = x[1:3, ], groups = list(level = c(0, 2, 11)))
    set.seed(1)
    drawn <- call("draws", c(rows, n = 20000, type = "link"))$values
    predicted <- call("predict", c(rows, se = TRUE))
    expect_moments(colMeans(drawn), apply(drawn, 2, sd), predicted$fit, predicted$se)
    loo <- call("loo", list(fit = fit, group = "g"))
    list(predicted, call("vcov", list(fit = fit)), loo$pointwise)
  })
  expect_equal(answers[[2]], answers[[1]], tolerance = 1e-5)
})

test_that("what cannot learn a df says so", {
  expect_error(gkl_gp(y ~ x, data = grouped, family = family_student(NULL)), "cannot learn `df`")
})
