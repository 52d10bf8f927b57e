exponential <- function(s) -s
log_student <- function(x, df, scale) dt(x / scale, df, log = TRUE) - log(scale)

leverage_data <- function(rows, bad, columns = 1) {
  x <- matrix(rnorm(rows * columns), rows)
  x[seq_len(bad), 1] <- rnorm(bad, 30, 0.3)
  list(x = x, y = ifelse(seq_len(rows) <= bad, -3, 2 * x[, 1]) + rnorm(rows, 0, 0.3))
}

test_that("noise and signal are both found, and weighed exactly", {
  cases <- rbind(
    cbind(30, c(10, 30, 38, 42, 44, 45, 46, 48, 52, 60, 70, 1e4)), cbind(5, c(10, 14, 18, 25)),
    cbind(1000, c(200, 330, 400))
  )
  for (k in seq_len(nrow(cases))) {
    set.seed(1)
    x <- matrix(1, cases[k, 1])
    y <- cases[k, 2] + rnorm(nrow(x))
    fit <- gkl_fit(x, y, gaussian(), prior_normal(0, 2.5), prior_spread = prior_exponential(1))
    expect_exact_linear(fit, exact_linear(x, y, 2.5, exponential, seq(-3, 8, 0.004)), 0.015)
    expect_null(fit$posterior$mode)
    expect_false(is.unsorted(fit$posterior$aux, strictly = TRUE))
  }
})

test_that("conflicts in several directions at once are integrated exactly", {
  for (seed in c(1:40, 411, 575)) {
    set.seed(seed)
    rows <- sample(c(4, 8, 30, 100, 400, 4000), 1)
    size <- sample(1:3, 1)
    x <- matrix(rnorm(rows * size), rows) %*% diag(10^runif(size, -1, 1), size)
    y <- drop(x %*% (rnorm(size) * sqrt(rows) * 10^runif(size, -0.3, 0.8))) +
      rnorm(rows) * 10^runif(1, -3, 1)
    kind <- sample(3, 1)
    scale <- 10^runif(1, -1, 1)
    spread <- list(prior_exponential(1 / scale), prior_cauchy(0, scale), prior_normal(0, scale))
    log_prior <- function(s) {
      if (kind == 1) -s / scale - log(scale) else log(2) + log_student(s, c(0, 1, Inf)[kind], scale)
    }
    fit <- gkl_fit(x, y, gaussian(), prior_normal(0, 1), prior_spread = spread[[kind]])
    exact <- exact_linear(x, y, 1, log_prior, seq(-11, 8, 0.004))
    expect_lt(abs(fit$log_evidence - exact$log_evidence), 0.01)
    expect_lt(max(abs(fit$mean - exact$mean) / exact$sd), 0.01)
  }
})

test_that("the signal is found from the noise, in shards and among other sites too", {
  set.seed(2)
  x <- cbind(rnorm(30))
  for (slope in c(30, 36, 40, 44, 60)) {
    y <- slope * x[, 1] + rnorm(30)
    exact <- exact_linear(x, y, 2.5, exponential, seq(-3, 6, 0.004))
    spread <- prior_exponential(1)
    prior <- prior_normal(0, 2.5)
    expect_exact_linear(gkl_fit(x, y, gaussian(), prior, prior_spread = spread), exact)
    read <- function(i) list(x = x[i, , drop = FALSE], y = y[i])
    expect_exact_linear(
      gkl_fit_shards(split(1:30, 1:3), read, gaussian(), prior, prior_spread = spread), exact
    )
    sites <- list(gkl_site(x, y, gaussian()), gkl_site(matrix(1), 0, gaussian(), aux = 2.5))
    expect_exact_linear(gkl_latent(sites, prior_flat(), prior_spread = spread), exact)
  }
})

test_that("other families find the heavier of noise and signal, by every method", {
  set.seed(3)
  noise <- rnorm(30)
  gammas <- rgamma(30, 20, 20)
  shifted <- function(level) level + noise
  scaled <- function(level) exp(level) * gammas
  student <- function(y, w, s) log_student(y - w, 4, s)
  laplace <- function(y, w, s) -abs(y - w) / s - log(2 * s)
  gamma <- function(y, w, s) dgamma(y, s^-2, s^-2 / exp(w), log = TRUE)
  negbin <- function(y, w, s) dnbinom(y, s^-2, mu = exp(w), log = TRUE)
  # The family, the prior's sd, the levels, the response at a level, and its log density.
  families <- list(
    list(family_student(4), 2.5, c(30, 45, 70), shifted, student),
    list(family_laplace(), 2.5, c(30, 45, 70), shifted, laplace),
    list(Gamma("log"), 0.25, c(-3, -4.5, 3, 6), scaled, gamma),
    list(family_negbin(), 0.25, c(3, 5, 7), function(level) round(scaled(level)), negbin)
  )
  for (family in families) {
    for (level in family[[3]]) {
      y <- family[[4]](level)
      ends <- range(0, level) + c(-1, 1) * family[[2]] * 4
      axes <- list(seq(ends[1], ends[2], family[[2]] / 16), seq(-6, 5, 0.08))
      exact <- on_grid(axes, function(grid) {
        s <- exp(grid[, 2])
        rowSums(sapply(y, family[[5]], grid[, 1], s)) + log(s) - s +
          dnorm(grid[, 1], 0, family[[2]], log = TRUE)
      })
      for (method in c("kl", "ep", if (family[[1]]$family != "laplace") "laplace")) {
        fit <- gkl_fit(matrix(1, 30), y, family[[1]], prior_normal(0, family[[2]]),
          prior_spread = prior_exponential(1), method = method
        )
        expect_lt(abs(fit$log_evidence - exact$log_evidence), 0.15)
        expect_lt(abs(fit$mean - exact$mean[1]) / exact$sd[1], 0.15)
      }
    }
  }
})

test_that("Student regression resists bad leverage points", {
  for (shape in list(c(100, 5, 1), c(100, 8, 3), c(600, 30, 20), c(30000, 1500, 2))) {
    set.seed(shape[1])
    d <- leverage_data(shape[1], shape[2], shape[3])
    for (method in c("kl", "ep", "laplace")) {
      for (aux in list(NULL, 0.3)) {
        fit <- gkl_glm(d$y ~ d$x, family_student(2), method = method, aux = aux)
        expect_equal(coef(fit)[[2]], 2, tolerance = 0.06)
      }
    }
  }
})

test_that("the robust fit does not depend on how the columns are coded", {
  set.seed(4)
  d <- leverage_data(100, 5, 3)
  mixed <- d$x %*% matrix(rnorm(9), 3) %*% diag(c(1e3, 1, 1e-2)) + 50
  fit <- gkl_glm(d$y ~ d$x, family_student())
  expect_equal(fitted(gkl_glm(d$y ~ mixed, family_student())), fitted(fit), tolerance = 1e-4)
  custom <- family_custom(function(y, eta) log_student(y - eta, 4, 0.3))
  expect_equal(coef(gkl_glm(d$y ~ d$x, custom))[[2]], 2, tolerance = 0.06)
})

test_that("two modes of a Student likelihood are mixed, and counted once where they merge", {
  set.seed(6)
  y <- c(rnorm(10, -3, 0.3), rnorm(10, 3, 0.3))
  for (method in c("kl", "ep", "laplace")) {
    fit <- gkl_fit(matrix(1, 20), y, family_student(1), prior_normal(0, 5),
      aux = 0.5, method = method
    )
    exact <- on_grid(list(seq(-8, 8, 0.002)), function(w) {
      rowSums(log_student(outer(w[, 1], y, "-"), 1, 0.5)) + dnorm(w[, 1], 0, 5, log = TRUE)
    })
    expect_gt(min(fit$posterior$weight[match(1:2, fit$posterior$mode)]), 0.2)
    expect_lt(abs(fit$log_evidence - exact$log_evidence), 0.15)
    expect_lt(max(abs(c(fit$mean - exact$mean, fit$sd - exact$sd))) / exact$sd, 0.1)
  }
  fit <- gkl_fit(matrix(1, 20), y, family_student(0.7), prior_normal(0, 5),
    prior_spread = prior_exponential(1), method = "kl"
  )
  exact <- on_grid(list(seq(-10, 10, 0.04), seq(-4, 3, 0.1)), function(grid) {
    s <- exp(grid[, 2])
    rowSums(log_student(outer(grid[, 1], y, "-"), 0.7, s)) + dnorm(grid[, 1], 0, 5, log = TRUE) +
      log(s) - s
  })
  expect_setequal(fit$posterior$mode, c(1, 2, 3))
  expect_false(is.unsorted(fit$posterior$aux))
  expect_lt(abs(fit$log_evidence - exact$log_evidence), 0.05)
  expect_lt(max(abs(c(fit$mean - exact$mean[1], fit$sd - exact$sd[1]))) / exact$sd[1], 0.02)
})

test_that("a heavy-tailed prior gives way, one coefficient at a time", {
  exact_one <- function(y) {
    on_grid(list(seq(-6, 14, 0.001)), function(w) {
      dnorm(y, w[, 1], log = TRUE) + log_student(w[, 1], 1, 0.01)
    })
  }
  for (method in c("kl", "ep", "laplace")) {
    fit <- gkl_fit(matrix(1), 8, gaussian(), prior_cauchy(0, 0.01), aux = 1, method = method)
    expect_lt(max(abs(c(fit$mean - exact_one(8)$mean, fit$sd - exact_one(8)$sd))), 0.02)
    expect_lt(abs(fit$log_evidence - exact_one(8)$log_evidence), 0.01)
  }
  # The coefficients are independent, so the modes are all the combinations of their own.
  y <- c(8, 0.5, 4, -4.2, 9, 0)
  fit_to <- function(y) {
    gkl_fit(diag(length(y)), y, gaussian(), prior_cauchy(0, 0.01), aux = 1, method = "kl")
  }
  alone <- lapply(y, fit_to)
  fit <- fit_to(y)
  expect_identical(fit$posterior$mode, c(1, 2, 3, 4))
  expect_equal(unname(fit$mean), sapply(alone, `[[`, "mean"), tolerance = 1e-3, ignore_attr = TRUE)
  expect_equal(fit$log_evidence, sum(sapply(alone, `[[`, "log_evidence")), tolerance = 1e-4)
  exact <- lapply(y, exact_one)
  expect_lt(max(abs(fit$mean - sapply(exact, `[[`, "mean")) / sapply(exact, `[[`, "sd")), 0.2)
})

test_that("a heavy-tailed prior gives way when the noise is unknown, and in a logistic model", {
  set.seed(6)
  x <- matrix(rnorm(120), 40)
  y <- drop(x %*% c(3, 0, -2)) + rnorm(40)
  fit <- gkl_fit(x, y, gaussian(), prior_cauchy(0, 0.001))
  expect_lt(max(abs(fit$mean - c(coef(lm(y ~ 0 + x[, -2])), 0)[c(1, 3, 2)])), 0.05)
  x <- matrix(rnorm(600), 200)
  y <- rbinom(200, 1, plogis(x %*% c(2, 0, -2)))
  fit <- gkl_fit(x, y, binomial(), prior_cauchy(0, 0.001))
  expect_lt(max(abs(fit$mean - c(coef(glm(y ~ 0 + x[, -2], binomial())), 0)[c(1, 3, 2)])), 0.1)
})

test_that("intervals, predictions, draws and leave-one-out follow a mixture of modes", {
  set.seed(6)
  y <- c(rnorm(10, -3, 0.3), rnorm(10, 3, 0.3))
  fit_to <- function(y, family, ...) {
    gkl_fit(matrix(1, length(y)), y, family, prior_normal(0, 5), method = "kl", ...)
  }
  fit <- fit_to(y, family_student(1), aux = 0.5)
  exact <- on_grid(list(seq(-8, 8, 0.002)), function(w) {
    rowSums(log_student(outer(w[, 1], y, "-"), 1, 0.5)) + dnorm(w[, 1], 0, 5, log = TRUE)
  })
  ends <- exact$grid[findInterval(c(0.025, 0.975), cumsum(exact$weight))]
  expect_lt(max(abs(confint(fit) - ends)), 0.02)
  expect_equal(c(predict(fit, matrix(1), interval = "credible"))[2:3], c(confint(fit)),
    ignore_attr = TRUE
  )
  left_out <- sapply(1:20, function(i) fit_to(y[-i], family_student(1), aux = 0.5)$log_evidence)
  expect_lt(max(abs(gkl_loo(fit)$pointwise - (fit$log_evidence - left_out))), 0.02)

  fit <- fit_to(y, family_student(0.7), prior_spread = prior_exponential(1))
  draws <- gkl_draws(fit, 20000)
  expect_lt(max(abs(c(mean(draws[, 1]) - fit$mean, sd(draws[, 1]) - fit$sd))), 0.03 * fit$sd)
  # The mode between the clusters is the one with the large scales.
  expect_gt(median(draws[abs(draws[, 1]) < 1, 2]), 2 * median(draws[abs(draws[, 1]) > 2, 2]))
})

test_that("a fit with one mode has no labels, and keeps its trace", {
  fit <- gkl_glm(am ~ wt, binomial(), mtcars, prior = prior_cauchy(0, 10), method = "kl")
  expect_null(fit$posterior$mode)
  expect_equal(fit$trace[length(fit$trace)], fit$log_evidence, tolerance = 1e-6)
})

test_that("a damaged `mode` is refused", {
  fit <- gkl_fit(matrix(1), 4, gaussian(), prior_cauchy(0, 0.01), aux = 1)
  fit$posterior$mode[2] <- 3
  expect_error(vcov(fit), "`mode` must hold whole numbers")
})
