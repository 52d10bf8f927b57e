ordinal_cdfs <- list(logit = plogis, probit = pnorm, cloglog = function(x) -expm1(-exp(x)))

test_that("an ordinal posterior is the exact one, for each link", {
  d <- data.frame(x = seq(-1, 1, length.out = 14), y = c(1, 1, 2, 1, 3, 2, 1, 2, 3, 2, 3, 3, 2, 3))
  for (link in names(ordinal_cdfs)) {
    fit <- gkl_glm(y ~ x, family_ordinal(link), d,
      prior = prior_normal(0, 2), prior_intercept = prior_normal(0, 2)
    )
    chance <- function(w, x, y) {
      cuts <- cbind(-Inf, w[, 1:2], Inf) - w[, 3] * x
      pmax(ordinal_cdfs[[link]](cuts[, y + 1]) - ordinal_cdfs[[link]](cuts[, y]), 0)
    }
    exact <- grid_posterior(fit, function(w) {
      log(2) + log_normals(w, 2) + over_rows(14, function(i) log(chance(w, d$x[i], d$y[i])))
    })
    expect_exact_posterior(fit, exact)
    expected <- vapply(1:3, function(y) sum(exact$weight * chance(exact$w, 0.8, y)), 0)
    expect_lt(max(abs(predict(fit, data.frame(x = 0.8), "response") - expected)), 0.005)
  }
})

test_that("a multinomial posterior, its intervals and its leave-one-out are the exact ones", {
  d <- data.frame(y = rep(c("a", "b", "c"), c(4, 9, 6)))
  fit <- gkl_glm(y ~ 1, family_multinomial(), d, prior_intercept = prior_normal(0, 3))
  chances <- function(w) exp(cbind(0, w)) / (1 + rowSums(exp(w)))
  exact <- grid_posterior(fit, function(w) log_normals(w, 3) + drop(log(chances(w)) %*% c(4, 9, 6)))
  expect_exact_posterior(fit, exact)
  p <- chances(exact$w)
  ends <- apply(p, 2, function(x) {
    sort(x)[findInterval(c(0.05, 0.95), cumsum(exact$weight[order(x)]))]
  })
  found <- predict(fit, d[1, , drop = FALSE], "response", interval = "credible", level = 0.9)
  expect_lt(max(abs(t(found[1, , ]) - rbind(colSums(exact$weight * p), ends))), 0.008)
  expect_lt(max(abs(gkl_loo(fit)$pointwise[c(1, 5, 19)] + log(colSums(exact$weight / p)))), 0.02)
})

test_that("an empty level keeps its threshold and a positive probability", {
  d <- data.frame(y = factor(c(1, 2, 4, 4), 1:4))
  fit <- expect_no_warning(gkl_glm(y ~ 1, family_ordinal(), d))
  expect_named(coef(fit), c("1|2", "2|3", "3|4"))
  chances <- function(w) t(diff(t(plogis(cbind(-Inf, w, Inf)))))
  exact <- grid_posterior(fit, points = 75, function(w) {
    p <- chances(w)
    log(6 * (p[, 2] > 0 & p[, 3] > 0) * abs(p[, 1] * p[, 2]) * p[, 4]^2) + log_normals(w, 2.5)
  })
  expect_exact_posterior(fit, exact)
  expect_lt(max(abs(fitted(fit)[1, ] - colSums(exact$weight * chances(exact$w)))), 0.006)
  expect_true(all(fitted(update(fit, method = "kl")) > 0))
})

test_that("rare and empty levels among many rows are corrected", {
  set.seed(1)
  d <- data.frame(x = rnorm(6000))
  d$y <- factor(c(1, 3, 5)[findInterval(d$x / 2 + rlogis(6000), c(-1, 1)) + 1], 1:5)
  d$y[1:2] <- 4
  fit <- expect_no_warning(gkl_glm(y ~ x, family_ordinal(), d))
  # Under a flat prior, a level of k rows among n has a share that is about Gamma(k + 1, n).
  expect_equal(6000 * unname(colMeans(fitted(fit)[1:500, c(2, 4)])), c(1, 3), tolerance = 0.1)
})

test_that("numbers are ordered as numbers, and odd names are kept", {
  d <- data.frame(y = rep(c(-2, -1, 0, 10, 2), 12), x = sin(1:60))
  for (y in list(d$y, as.character(d$y))) {
    fit <- gkl_glm(y ~ x, family_ordinal(), data.frame(y, x = d$x), method = "kl")
    expect_identical(colnames(fitted(fit)), c("-2", "-1", "0", "2", "10"))
  }
  d$y <- rep(c("a b", "c_d", "e"), 20)
  fit <- gkl_glm(y ~ x, family_multinomial(), d, method = "kl")
  expect_named(coef(fit), c("c_d:(Intercept)", "c_d:x", "e:(Intercept)", "e:x"))
  expect_identical(colnames(fitted(fit)), c("a b", "c_d", "e"))
  expect_equal(unname(rowSums(fitted(fit))), rep(1, 60))
  expect_identical(levels(predict(fit, type = "class")), c("a b", "c_d", "e"))
})

test_that("moving a column or the baseline changes no probability and no evidence", {
  d <- simulated_categories()
  for (family in list(family_ordinal(), family_multinomial())) {
    fit <- gkl_glm(y ~ x + f, family, d, method = "kl")
    for (formula in list(y ~ I(x + 100) + f, y ~ x + I(x + 1e-6 * (f == 2)))) {
      moved <- gkl_glm(formula, family, d, method = "kl")
      expect_equal(fitted(moved), fitted(fit), tolerance = 1e-4)
      expect_equal(moved$log_evidence, fit$log_evidence, tolerance = 1e-5)
    }
  }
  other <- gkl_glm(relevel(y, "high") ~ x + f, family_multinomial(), d, method = "kl")
  expect_equal(fitted(other)[, levels(d$y)], fitted(fit), tolerance = 1e-4)
  expect_equal(other$log_evidence, fit$log_evidence, tolerance = 1e-5)
})

test_that("two categories give the binomial model, with group terms and smooths too", {
  d <- transform(simulated_categories(), y = y == "high")
  for (formula in list(y ~ x + f + offset(x / 2), y ~ x + (1 | g), y ~ s(x, k = 6))) {
    binary <- gkl_glm(formula, binomial(), d, method = "kl")
    for (family in list(family_ordinal(), family_multinomial())) {
      fit <- gkl_glm(formula, family, d, method = "kl")
      expect_equal(fitted(fit)[, "TRUE"], fitted(binary), tolerance = 2e-3)
      expect_equal(fit$log_evidence, binary$log_evidence, tolerance = 1e-4)
      expect_equal(gkl_loo(fit)$pointwise, gkl_loo(binary)$pointwise, tolerance = 2e-3)
    }
  }
})

test_that("under flat priors the modes and curvatures are polr's and multinom's", {
  skip_if_not_installed("MASS")
  skip_if_not_installed("nnet")
  fit_of <- function(family) {
    gkl_glm(Sat ~ Infl + Cont, family, MASS::housing, weights = Freq, method = "laplace",
      prior = prior_flat(), prior_intercept = prior_flat()
    )
  }
  for (link in names(ordinal_cdfs)) {
    fit <- fit_of(family_ordinal(link))
    peer <- MASS::polr(Sat ~ Infl + Cont, MASS::housing, weights = Freq, Hess = TRUE,
      method = sub("logit", "logistic", link)
    )
    expect_equal(coef(fit), c(peer$zeta, coef(peer)), tolerance = 1e-3)
    expect_equal(vcov(fit), vcov(peer)[names(coef(fit)), names(coef(fit))], tolerance = 1e-3)
    expect_equal(predict(fit), peer$lp, tolerance = 1e-3)
  }
  fit <- fit_of(family_multinomial())
  peer <- nnet::multinom(Sat ~ Infl + Cont, MASS::housing, weights = Freq, trace = FALSE)
  expect_equal(unname(coef(fit)), c(t(coef(peer))), tolerance = 1e-3)
  expect_equal(vcov(fit), vcov(peer), tolerance = 1e-3)
})

test_that("weights are copies, and a sparse design is the dense one", {
  d <- transform(simulated_categories(90), w = 0:2)
  for (family in list(family_ordinal(), family_multinomial())) {
    weighted <- gkl_glm(y ~ x + f, family, d, weights = w, method = "kl")
    copied <- gkl_glm(y ~ x + f, family, d[rep(1:90, d$w), ], method = "kl")
    expect_equal(weighted[c("mean", "sd", "log_evidence")], copied[c("mean", "sd", "log_evidence")],
      tolerance = 1e-4
    )
    expect_equal(gkl_loo(weighted)$elpd, gkl_loo(copied)$elpd, tolerance = 1e-4)
    skip_if_not_installed("Matrix")
    expect_equal(coef(update(weighted, sparse = TRUE)), coef(weighted), tolerance = 1e-5)
  }
})

test_that("a multinomial offset may have a column for each category", {
  d <- simulated_categories(90)
  d$o <- outer(d$x, c(1, 2, -1))
  plain <- gkl_glm(y ~ x, family_multinomial(), d, prior = prior_flat(), method = "kl",
    prior_intercept = prior_flat()
  )
  moved <- update(plain, y ~ x + offset(o))
  expect_equal(coef(moved), coef(plain) - c(0, 1, 0, -2), tolerance = 1e-4)
  expect_equal(predict(moved, d[1:2, ], "response"), fitted(plain)[1:2, ], tolerance = 1e-4)
})

test_that("predictions agree with draws, in old and new levels", {
  d <- simulated_categories(150)
  new <- data.frame(x = c(1, -1, NA), g = c("3", "unseen", "3"))
  for (family in list(family_ordinal(), family_multinomial())) {
    fit <- gkl_glm(y ~ x + (1 | g), family, d)
    found <- predict(fit, new, "response", se.fit = TRUE, allow.new.levels = TRUE)
    draws <- gkl_draws(fit, 8000, newdata = new, allow.new.levels = TRUE)
    expect_identical(dim(draws), c(8000L, 3L, 3L))
    expect_true(all(is.na(found$fit[3, ])) && all(is.na(draws[, 3, ])))
    expect_lt(max(abs(colMeans(draws) - found$fit), na.rm = TRUE), 0.008)
    expect_equal(apply(draws, 2:3, sd), found$se.fit, tolerance = 0.04)
  }
})

test_that("simulated responses and log-likelihoods follow the probabilities", {
  d <- simulated_categories()
  for (family in list(family_ordinal(), family_multinomial())) {
    fit <- gkl_glm(y ~ x + f, family, d, method = "kl")
    simulated <- simulate(fit, 200, seed = 1)
    expect_identical(levels(simulated[[1]]), levels(d$y))
    shares <- c(table(unlist(simulated))) / (200 * 300)
    expect_lt(max(abs(shares - colMeans(fitted(fit)))), 0.01)
    density <- colMeans(exp(gkl_draws(fit, 2000, "log_lik", d[1:20, ])))
    expect_equal(unname(density), fitted(fit)[cbind(1:20, d$y[1:20])], tolerance = 0.01)
    expect_equal(residuals(fit, "response"), diag(3)[d$y, ] - fitted(fit), ignore_attr = TRUE)
  }
})

test_that("leave-one-out is that of refits, and compares the two families", {
  d <- simulated_categories(90)
  ordinal <- gkl_glm(y ~ x, family_ordinal(), d, method = "kl", prior = prior_normal(0, 2))
  for (i in c(which.min(d$x), 7, 8)) {
    refit <- update(ordinal, data = d[-i, ])
    expect_equal(gkl_loo(ordinal)$pointwise[[i]], log(predict(refit, d[i, ], "response")[[d$y[i]]]),
      tolerance = 0.01
    )
  }
  multinomial <- gkl_glm(y ~ x, family_multinomial(), d, method = "kl")
  expect_equal(sort(gkl_compare(ordinal, multinomial)$elpd),
    sort(c(gkl_loo(ordinal)$elpd, gkl_loo(multinomial)$elpd))
  )
})

test_that("a saved fit reopens and plots, and a damaged one is refused", {
  fit <- gkl_glm(y ~ x + f, family_ordinal("probit"), simulated_categories(60))
  expect_identical(fitted(unserialize(serialize(fit, NULL))), fitted(fit))
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  expect_equal(rowSums(matrix(plot(fit, "prediction")$fit, ncol = 3)), rep(1, 101))
  for (damage in list(NULL, list(categories = c("a", "b")), list(mean = list(columns = 2)))) {
    expect_error(fitted(utils::modifyList(fit, list(predictors = damage))), class = "gausskl_error")
  }
})

test_that("what cannot work is refused with its reason", {
  d <- simulated_categories(60)
  ordinal <- function(formula = y ~ x, ...) gkl_glm(formula, family_ordinal(), d, ...)
  expect_error(ordinal(method = "ep"), "several")
  expect_error(ordinal(covariance = "diagonal"), "full `covariance`")
  expect_error(ordinal(y ~ 0 + f), "thresholds take the place")
  expect_error(ordinal(ziformula = ~1), "adds zeros to counts")
  expect_error(ordinal(dispformula = ~x), "no spread")
  expect_error(ordinal(x > 99 ~ 1), "two or more categories")
  expect_error(ordinal(cbind(x, x) ~ 1), "one category in each row")
  flat <- prior_flat()
  expect_error(ordinal(x > 0 ~ x, prior = flat, prior_intercept = flat), "separation")
  expect_error(gkl_glm(x ~ 1, family_multinomial(), d), "at most 41 categories")
  expect_error(family_ordinal("log"), "`link` must be")
  expect_error(gkl_fit(cbind(d$x), as.integer(d$y), family_ordinal(), flat), "only gkl_glm")
  fit <- ordinal(method = "kl")
  expect_error(predict(fit, interval = "prediction"), "is a category")
  expect_error(gkl_draws(fit, 1, "log_lik", data.frame(x = 0, y = "other")), "must be one of")
  expect_error(gkl_check(fit), "one linear predictor")
})
