# Precisions, frequencies and known sds, against the densities that define them.

set.seed(1)
rows <- 40
x <- cbind(1, rnorm(rows))
w <- exp(rnorm(rows, 1, 1.5))
noise <- list(
  gaussian = list(
    family = gaussian(), y = x[, 2] + rnorm(rows) / sqrt(w),
    density = function(y, eta, aux, w) dnorm(y, eta, aux / sqrt(w), log = TRUE),
    cdf = function(y, eta, aux, w) pnorm(y, eta, aux / sqrt(w))
  ),
  student = list(
    family = family_student(5), y = x[, 2] + rt(rows, 5) / sqrt(w),
    density = function(y, eta, aux, w) {
      dt((y - eta) * sqrt(w) / aux, 5, log = TRUE) + log(sqrt(w) / aux)
    },
    cdf = function(y, eta, aux, w) pt((y - eta) * sqrt(w) / aux, 5)
  ),
  laplace = list(
    family = family_laplace(), y = x[, 2] + (rexp(rows) - rexp(rows)) / sqrt(w),
    density = function(y, eta, aux, w) log(sqrt(w) / (2 * aux)) - abs(y - eta) * sqrt(w) / aux,
    cdf = function(y, eta, aux, w) {
      0.5 - 0.5 * sign(y - eta) * expm1(-abs(y - eta) * sqrt(w) / aux)
    }
  ),
  gamma = list(
    family = Gamma("log"), y = rgamma(rows, 2 * w, 2 * w / exp(x[, 2] / 2)),
    density = function(y, eta, aux, w) dgamma(y, aux * w, aux * w / exp(eta), log = TRUE),
    cdf = function(y, eta, aux, w) pgamma(y, aux * w, aux * w / exp(eta))
  )
)

test_that("with one coefficient, the posterior and the spread's match quadrature", {
  for (case in noise) {
    slope <- x[, 2]
    fit <- gkl_fit(slope, case$y, case$family, prior_normal(0, 2), w,
      prior_spread = prior_exponential(1), method = "ep"
    )
    grid <- expand.grid(b = fit$mean + fit$sd * seq(-7, 7, 0.1), t = seq(-2, 1.5, 0.02))
    aux <- exp(if (fit$aux_name == "shape") -2 * grid$t else grid$t)
    height <- dnorm(grid$b, 0, 2, log = TRUE) + grid$t - exp(grid$t)
    for (i in 1:rows) height <- height + case$density(case$y[i], slope[i] * grid$b, aux, w[i])
    exact <- cov.wt(cbind(grid$b), exp(height), method = "ML")
    evidence <- log(sum(exp(height)) * 0.1 * fit$sd * 0.02)
    truth <- list(mean = exact$center, sd = sqrt(exact$cov), log_evidence = evidence)
    # Kinks leave a posterior that no Gaussian matches so closely.
    if (case$family$family != "laplace") expect_posterior(fit, truth, 0.02)
    expect_posterior(c(gkl_check(fit, 1e5), converged = TRUE), truth, 0.02)
  }
})

test_that("additive noise of precision w is that of a row scaled by sqrt(w)", {
  for (case in noise[1:3]) {
    fit <- function(...) gkl_fit(..., family = case$family, prior = prior_normal(0, 2), aux = 1.5)
    scaled <- fit(x * sqrt(w), case$y * sqrt(w))
    scaled$log_evidence <- scaled$log_evidence + sum(log(w)) / 2
    expect_posterior(fit(x, case$y, weights = w), scaled, 1e-5)
  }
})

test_that("a constant factor on the precisions changes only an unknown spread", {
  for (case in noise) {
    fit <- function(times) gkl_glm(case$y ~ x[, 2], case$family, weights = times * w)
    curve <- function(times) gkl_gp(x[, 2], case$y, case$family, weights = times * w)
    one <- fit(1)
    process <- curve(1)
    for (times in c(1e-9, 1e9)) {
      other <- fit(times)
      expect_posterior(other, one, 1e-5)
      expect_equal(other$aux / one$aux, if (one$aux_name == "shape") 1 / times else sqrt(times))
      expect_equal(gkl_loo(other)$pointwise, gkl_loo(one)$pointwise, tolerance = 1e-4)
      expect_equal(gkl_sensitivity(other)$d_mean, gkl_sensitivity(one)$d_mean, tolerance = 1e-3)
      expect_equal(curve(times)$log_evidence, process$log_evidence, tolerance = 1e-4)
    }
  }
})

test_that("new responses have the spread of their own weights", {
  new <- cbind(1, c(-1, 0.5, 2))
  precision <- c(0.3, 1, 40)
  z <- seq(-8, 8, 0.002)
  for (case in noise) {
    fit <- gkl_fit(x, case$y, case$family, prior_normal(0, 2), w, aux = 1.5, method = "kl")
    expect_error(predict(fit, new, interval = "prediction"), "`weights`", class = "gausskl_error")
    eta <- predict(fit, new, se.fit = TRUE)
    found <- predict(fit, new, "observation", TRUE, "prediction", weights = precision)
    set.seed(2)
    drawn <- gkl_draws(fit, 2e5, "observation", new, weights = precision)
    for (i in 1:3) {
      cdf <- function(y) {
        sum(case$cdf(y, eta$fit[i] + eta$se.fit[i] * z, 1.5, precision[i]) * dnorm(z)) * 0.002
      }
      expect_equal(c(cdf(found$fit[i, 2]), cdf(found$fit[i, 3])), c(0.025, 0.975), tolerance = 1e-4)
      expect_equal(mean(drawn[, i] < found$fit[i, 3]), 0.975, tolerance = 2e-3)
      expect_equal(sd(drawn[, i]), found$se.fit[[i]], tolerance = 0.02)
    }
    seeded <- function(...) with_seed(3, gkl_draws(fit, 5, ...))
    y <- matrix(case$y[1:3], 5, 3, byrow = TRUE)
    expect_equal(
      c(seeded("log_lik", new, y = y[1, ], weights = precision)),
      c(case$density(y, seeded("link", new), 1.5, rep(precision, each = 5)))
    )
    expect_equal(predict(fit, interval = "pred"), predict(fit, x, interval = "pred", weights = w))
    gaps <- is.na(predict(fit, new, "observation", weights = c(1, NA, 0)))
    expect_identical(unname(gaps), c(FALSE, TRUE, TRUE))
  }
})

test_that("weighted regression agrees with lm, in rows of weight 0 too", {
  states <- transform(data.frame(state.x77), size = replace(Population, 1:3, 0))
  fit <- gkl_glm(Life.Exp ~ Murder, data = states, weights = size)
  best <- lm(Life.Exp ~ Murder, states, weights = size)
  expect_equal(coef(fit), coef(best), tolerance = 1e-3)
  expect_equal(fit$aux, sigma(best), tolerance = 0.02)
  expect_equal(nobs(fit), nobs(best))
  expect_equal(residuals(fit, "pearson"), residuals(best, "pearson"), tolerance = 0.01)
  expect_posterior(fit, update(fit, subset = size > 0), 1e-6)
})

test_that("known sds give the conjugate posterior, in every fitting function", {
  y <- noise$gaussian$y
  se <- 1 / sqrt(w)
  prior <- prior_normal(0, 2)
  truth <- conjugate_posterior(x / se, y / se, 1, c(0, 0), diag(4, 2))
  truth$log_evidence <- truth$log_evidence - sum(log(se))
  read <- function(part) list(x = x[part, ], y = y[part], se = se[part])
  fit <- gkl_fit(x, y, gaussian(), prior, se = se)
  fits <- list(
    fit, gkl_latent(gkl_site(x, y, gaussian(), se = se), prior),
    gkl_fit_shards(list(1:10, 11:rows), read, gaussian(), prior)
  )
  for (other in fits) {
    expect_posterior(other, truth, 1e-8)
    expect_null(other[["aux"]])
    expect_equal(
      predict(other, x, interval = "pred", weights = w), predict(fit, interval = "pred")
    )
  }
  process <- gkl_gp(x, y, kernel = kernel_linear(2, centre = 0), mean = 0, se = se)
  expect_equal(process$log_evidence, truth$log_evidence)
  expect_equal(gkl_loo(process)$pointwise, gkl_loo(fit)$pointwise)
  others <- gkl_fit(x[-1, ], y[-1], gaussian(), prior, se = se[-1])
  left <- predict(others, x[1, ], "observation", TRUE, weights = w[1])
  expect_equal(gkl_loo(fit)$pointwise[1], dnorm(y[1], left$fit, left$se.fit, log = TRUE))

  refused <- function(code, what) expect_error(code, what, class = "gausskl_error")
  refused(gkl_fit(x, y, gaussian(), prior, se = se, aux = 1), "`aux`")
  refused(gkl_fit(x, y, gaussian(), prior, se = se, weights = w), "`weights`")
  refused(gkl_fit(x, y, family_student(), prior, se = se), "gaussian")
  refused(gkl_fit(x, y, gaussian(), prior, se = se - se[1]), "row 1")
  some <- function(part) read(part)[if (part[1] == 1) 1:3 else 1:2]
  refused(gkl_fit_shards(list(1:10, 11:rows), some, gaussian(), prior), "all the rows")
})

test_that("estimates that agree by chance keep the sd that their errors give", {
  fit <- gkl_glm(y ~ 1, data = data.frame(y = c(300, 300.1, 299.9)), se = c(20, 30, 25))
  expect_equal(fit$sd[[1]], sum(c(20, 30, 25)^-2)^-0.5, tolerance = 0.03)
})

test_that("shards take precisions and frequencies, and ask new rows for an offset", {
  copies <- rep(0:3, 10)
  for (case in noise) {
    read <- function(part) {
      list(x = x[part, ], y = case$y[part], weights = w[part], frequency = copies[part], offset = 1)
    }
    fit <- gkl_fit_shards(list(1:25, 26:rows), read, case$family, prior_normal(0, 2))
    all <- rep(seq_len(rows), copies)
    whole <- gkl_fit(x[all, ], case$y[all], case$family, prior_normal(0, 2), w[all],
      offset = 1, method = "kl"
    )
    expect_posterior(fit, whole, 1e-4)
    expect_error(predict(fit, x), "`offset`", class = "gausskl_error_argument")
  }
})
