# Penalties, and priors whose scale is unknown.

grid_differences <- function(side) {
  steps <- diff(diag(side))
  rbind(diag(side) %x% steps, steps %x% diag(side))
}

draw_field <- function(h, scale) {
  parts <- eigen(crossprod(h), symmetric = TRUE)
  kept <- seq_len(ncol(h) - 1)
  drop(parts$vectors[, kept] %*% (rnorm(kept) * scale / sqrt(parts$values[kept])))
}

test_that("a penalty has the rank that a QR factorisation finds", {
  set.seed(1)
  for (trial in 1:40) {
    inner <- sample(12, 1)
    sparse <- function(rows, cols) matrix(rnorm(rows * cols) * rbinom(rows * cols, 1, 0.3), rows)
    h <- sparse(sample(2:15, 1), inner) %*% sparse(inner, sample(15, 1))
    expect_equal(gkl_penalty(h * 10^runif(nrow(h), -6, 6))$rank, qr(h)$rank)
  }
  expect_equal(gkl_penalty(grid_differences(12))$rank, 143)
  expect_equal(gkl_penalty(diff(diag(300), differences = 3))$rank, 297)
  expect_output(print(gkl_penalty(grid_differences(3), rank = 8)), "Penalty: 12 gaussian.*rank 8")
  expect_error(gkl_penalty(diag(3), rank = 4), "`rank`", class = "gausskl_error")
  expect_error(gkl_penalty(diag(3), aux = 1, prior_spread = prior_flat()), "no unknown spread")
})

test_that("a field prefers its true scale, and its differences are no observations", {
  set.seed(2)
  h <- grid_differences(20)
  y <- draw_field(h, 0.3) + rnorm(400, 0, 0.2)
  data <- gkl_site(diag(400), y, gaussian(), aux = 0.2)
  fit_with <- function(penalty) gkl_latent(list(penalty, data), prior_normal(0, 10))
  right <- fit_with(gkl_site(h, 0, gaussian(), aux = 0.3))
  collapsed <- fit_with(gkl_penalty(h, aux = 0.001))
  expect_gt(right$log_evidence - collapsed$log_evidence, 100)
  expect_equal(fit_with(gkl_penalty(h, aux = 0.3))$log_evidence, right$log_evidence)
  expect_equal(nobs(right), 400)
  expect_equal(fitted(right), right$mean, ignore_attr = TRUE)
  expect_length(gkl_loo(right)$pointwise, 400)
  expect_gt(gkl_compare(right, collapsed)$elpd[1], gkl_loo(collapsed)$elpd)
})

test_that("noise and smoothness are learned together, as by quadrature", {
  set.seed(3)
  h <- grid_differences(6)
  x <- rbind(diag(36), diag(36))
  y <- drop(x %*% draw_field(h, 1)) + rnorm(72, 0, 0.4)
  steps <- gkl_penalty(h, prior_spread = prior_exponential(2))
  sites <- list(steps = steps, gkl_site(x, y, gaussian()))
  fit <- gkl_latent(sites, prior_normal(0, 10), prior_spread = prior_exponential(1))
  truth <- exact_normal(x, y, list(seq(-1.8, 0, 0.06), seq(-1.6, 1, 0.08)), function(t) {
    list(
      noise = exp(t[1]), precision = diag(0.01, 36) + crossprod(h) * exp(-2 * t[2]),
      log_prior = log_scale_prior(t, c(1, 0.5)),
      log_constant = -36 * log(10) - 35 * (t[2] + log(2 * pi) / 2)
    )
  })
  expect_equal(gkl_hyper(fit)$group, c("", "steps"))
  expect_moments(fit$mean, fit$sd, truth$mean, truth$sd)
  expect_lt(abs(fit$log_evidence - truth$log_evidence), 0.05)
  for (k in 1:2) expect_hyper(fit, k, exp(truth$ends(k)))
})

test_that("each block of observations can have its own unknown noise", {
  set.seed(4)
  x <- cbind(1, rnorm(200))
  y <- drop(x %*% 1:2) + rnorm(200, 0, rep(c(0.1, 3), each = 100))
  sites <- lapply(list(1:100, 101:200), function(rows) gkl_site(x[rows, ], y[rows], gaussian()))
  fit <- gkl_latent(sites, prior_normal(0, 10))
  noise <- tapply(y - x %*% 1:2, gl(2, 100), sd)
  expect_equal(gkl_hyper(fit)$group, c("", "site 2"))
  expect_equal(gkl_hyper(fit)$median / noise, c(1, 1), tolerance = 0.03, ignore_attr = TRUE)
  spread <- predict(fit, type = "observation", se.fit = TRUE)$se.fit[c(1, 200)]
  expect_equal(spread / noise, c(1, 1), tolerance = 0.05, ignore_attr = TRUE)
  drawn <- apply(gkl_draws(fit, 4000, "observation")[, c(1, 200)], 2, sd)
  expect_equal(drawn / spread, c(1, 1), tolerance = 0.05, ignore_attr = TRUE)
})

test_that("sites with one y are the observations if there are no others", {
  signed <- cbind(1, mtcars$wt) * (2 * mtcars$am - 1)
  fit <- gkl_latent(gkl_site(signed, 1, binomial()), prior_normal(0, 5))
  expect_equal(nobs(fit), 32)
})

test_that("a ridge of unknown scale equals quadrature", {
  x <- scale(mtcars[-1])
  y <- mtcars$mpg - mean(mtcars$mpg)
  fit <- gkl_fit(x, y, gaussian(), prior_normal(0, NULL))
  truth <- exact_normal(x, y, list(seq(0.2, 1.9, 0.05), seq(-2, 2.4, 0.1)), function(t) {
    precision <- diag(exp(-2 * t[2]), 10)
    list(noise = exp(t[1]), precision = precision, log_prior = log_scale_prior(t, sd(y)))
  })
  expect_equal(gkl_hyper(fit)$group, c("", "prior"))
  expect_moments(fit$mean, fit$sd, truth$mean, truth$sd)
  expect_lt(abs(fit$log_evidence - truth$log_evidence), 0.05)
  for (k in 1:2) expect_hyper(fit, k, exp(truth$ends(k)))
})

test_that("a lasso of unknown scale equals quadrature on orthogonal columns", {
  set.seed(5)
  y <- c(rnorm(6, 0, 5), rnorm(24))
  fit <- gkl_fit(diag(30), y, gaussian(), prior_laplace(0, NULL), aux = 1)
  w <- seq(-20, 20, 0.02)
  t <- seq(-2, 2, 0.02)
  likelihood <- outer(y, w, dnorm) * 0.02
  prior <- outer(abs(w), exp(t), function(size, scale) exp(-size / scale) / (2 * scale))
  evidence <- likelihood %*% prior
  usual <- sd(y) / sd(diag(30)[, 1])
  weight <- exp(colSums(log(evidence)) + sapply(t, log_scale_prior, usual)) * 0.02
  moment <- function(k) drop((likelihood %*% (w^k * prior) / evidence) %*% weight) / sum(weight)
  expect_moments(fit$mean, fit$sd, moment(1), sqrt(moment(2) - moment(1)^2))
  expect_hyper(fit, 1, exp(t[findInterval(c(0.025, 0.5, 0.975), cumsum(weight) / sum(weight)) + 1]))
  expect_lt(abs(fit$log_evidence - log(sum(weight))), 0.1)
})

test_that("each prior in a list has its own unknown scale, beside defaults and groups", {
  priors <- list(`factor(gear)` = prior_normal(0, NULL), wt = prior_laplace(0, NULL))
  fit <- gkl_glm(mpg ~ factor(gear) + wt + hp + (1 | cyl), data = mtcars, prior = priors)
  expect_equal(gkl_hyper(fit)$group, c("", "prior", "prior 2", "cyl"))
  expect_equal(fit$prior$unknown_scale, c(0, 1, 1, 2, 0))
  expect_equal(fit$prior$scale[2:4], gkl_hyper(fit)$median[c(2, 2, 3)])
  expect_true(is.finite(gkl_loo(fit)$elpd))
  expect_output(print(priors$wt), "scale: unknown")
  expect_error(prior_normal(0), "`sd`", class = "gausskl_error_argument")
})

test_that("a wide column does not hold a ridge's other effects near 0", {
  fit <- gkl_glm(mpg ~ wt + hp, data = mtcars, prior = prior_normal(0, NULL))
  expect_equal(coef(fit), coef(lm(mpg ~ wt + hp, mtcars)), tolerance = 0.05)
})

test_that("penalties on the same directions count them once, and cannot each learn a scale", {
  h <- grid_differences(5)
  data <- gkl_site(diag(25), sin(1:25), gaussian(), aux = 0.5)
  halves <- function(aux) lapply(list(1:20, 21:40), function(at) gkl_penalty(h[at, ], aux = aux))
  prior <- prior_normal(0, 10)
  stacked <- gkl_latent(list(data, gkl_penalty(h, aux = 0.3)), prior)
  expect_equal(gkl_latent(c(list(data), halves(0.3)), prior)$log_evidence, stacked$log_evidence)
  expect_error(gkl_latent(c(list(data), halves(NULL)), prior), "Stack their rows")
  expect_error(gkl_latent(list(data, gkl_penalty(h)), prior_normal(0, NULL)), "cannot both")
  apart <- lapply(list(1:12, 13:25), function(rows) gkl_penalty(diff(diag(25)[rows, ])))
  expect_equal(nrow(gkl_hyper(gkl_latent(c(list(data), apart), prior))), 2)
})
