# The default method, which integrates out a process's mean and hyperparameters.

# A regression under the default priors, on a product grid. Returns the evidence, and the mixture at
# the new inputs.
grid_posterior <- function(x, y, new, log_sd = seq(-5, 4, 0.6), log_length = seq(-5.6, 4, 0.4)) {
  unit <- sd(y)
  log_noise <- seq(-6, 1.5, 0.06)
  noise <- unit * exp(log_noise)
  parts <- apply(expand.grid(log_sd, log_length), 1, simplify = FALSE, function(t) {
    kernel <- function(a, b) {
      unit^2 * (6.25 + exp(2 * t[1] - outer(a, b, "-")^2 / (2 * (sd(x) * exp(t[2]))^2)))
    }
    split <- eigen(kernel(x, x), symmetric = TRUE)
    z <- drop(crossprod(split$vectors, y - mean(y)))
    total <- outer(split$values, noise^2, "+")
    cross <- kernel(new, x) %*% split$vectors
    list(
      height = sum(dnorm(t, 0, 1.5, log = TRUE)) + log_noise - exp(log_noise) -
        colSums(z^2 / total + log(2 * pi * total)) / 2,
      mean = mean(y) + cross %*% (z / total), sd = sqrt(c(kernel(0, 0)) - cross^2 %*% (1 / total))
    )
  })
  joined <- function(name) do.call(cbind, lapply(parts, `[[`, name))
  height <- c(joined("height"))
  weight <- exp(height - max(height))
  list(
    evidence = max(height) + log(sum(weight) * diff(log_sd)[1] * diff(log_length)[1] * 0.06),
    weight = weight / sum(weight), mean = joined("mean"), sd = joined("sd"), noise = noise
  )
}

set.seed(1)
x <- runif(12, 0, 6)
y <- sin(x) + rnorm(12, 0, 0.3)
new <- c(0.7, 2, 3.3, 5)
mixed <- gkl_gp(x, y)

test_that("the default is close to the integral over a fine grid", {
  for (case in list(c(8, 1), c(15, 1), c(30, 1), c(30, 0))) {
    set.seed(sum(case))
    x <- runif(case[1], 0, 6)
    y <- case[2] * sin(x) + rnorm(case[1], 0, 0.3)
    exact <- grid_posterior(x, y, new)
    fit <- expect_silent(gkl_gp(x, y))
    mean <- drop(exact$mean %*% exact$weight)
    sd <- sqrt(drop((exact$sd^2 + (exact$mean - mean)^2) %*% exact$weight))
    ours <- predict(fit, new, se.fit = TRUE)
    expect_lt(abs(fit$log_evidence - exact$evidence), 0.1)
    expect_lt(max(abs(ours$fit - mean) / sd), 0.1)
    expect_lt(max(abs(ours$se.fit / sd - 1)), 0.15)
    ends <- predict(fit, new, interval = "prediction")
    wide <- sqrt(exact$sd^2 + rep(exact$noise^2, each = 4))
    inside <- (pnorm(ends[, 3], exact$mean, wide) - pnorm(ends[, 2], exact$mean, wide))
    expect_lt(max(abs(inside %*% exact$weight - 0.95)), 0.01)
  }
})

test_that("an unknown mean alone is integrated exactly", {
  fit <- gkl_gp(x, y, kernel = kernel_se(1, 0.8), aux = 0.3)
  prior <- 6.25 * sd(y)^2 + 0.64 * exp(-outer(x, x, "-")^2 / 2)
  gain <- solve(prior + diag(0.09, 12))
  gap <- y - mean(y)
  twice <- c(determinant(gain)$modulus) - sum(gap * gain %*% gap) - 12 * log(2 * pi)
  expect_equal(fit$log_evidence, twice / 2)
  expect_equal(fit$sd^2, diag(prior - prior %*% gain %*% prior))
  expect_equal(gkl_gp(x, y, kernel = fit$kernel, mean = fit$prior_mean, aux = 0.3)$mean, fit$mean)
  expect_output(print(fit), "mean is integrated out exactly")
})

test_that("every reader follows the mixture", {
  expect_equal(predict(mixed, x, se.fit = TRUE), list(fit = mixed$mean, se.fit = mixed$sd))
  expect_equal(predict(mixed, interval = "prediction"), predict(mixed, x, interval = "prediction"))
  expect_equal(residuals(mixed, "response"), y - mixed$mean)
  for (type in c("link", "observation")) {
    ends <- predict(mixed, new, interval = if (type == "link") "credible" else "prediction")
    draws <- t(gkl_draws(mixed, 20000, type, new))
    expect_lt(max(abs(rowMeans(draws < ends[, 2]) - 0.025)), 0.005)
    expect_lt(max(abs(rowMeans(draws > ends[, 3]) - 0.025)), 0.005)
  }
  nodes <- mixed$posterior$nodes
  densities <- vapply(seq_along(nodes$weight), function(k) {
    kernel <- nodes$kernel[1, k]^2 * exp(-outer(x, x, "-")^2 / (2 * nodes$kernel[2, k]^2))
    gain <- solve(6.25 * sd(y)^2 + kernel + diag(nodes$aux[k]^2, 12))
    dnorm(drop(gain %*% (y - mean(y))) / diag(gain), 0, diag(gain)^-0.5)
  }, y)
  expect_equal(gkl_loo(mixed)$pointwise, -log(drop((1 / densities) %*% nodes$weight)))
  expect_output(print(mixed), "integrated out at [0-9]+ nodes.*Weak priors")
  expect_length(gkl_compare(mixed, gkl_glm(y ~ x))$log_evidence, 2)
})

test_that("gkl_hyper gives each unknown's posterior", {
  exact <- grid_posterior(x, y, new)
  noise <- rep_len(exact$noise, length(exact$weight))
  table <- gkl_hyper(mixed, 0.8)
  expect_identical(table$parameter, c("sd", "lengthscale", "mean", "sd"))
  expect_identical(table$group, c("process", "process", "process", ""))
  expect_equal(table$mean[4], sum(exact$weight * noise), tolerance = 0.03)
  ends <- unlist(table[4, c("lower", "median", "upper")])
  expect_lt(max(abs(exact$weight %*% outer(noise, ends, "<") - c(0.1, 0.5, 0.9))), 0.04)
  two <- gkl_gp(cbind(a = x, b = rev(x)), rpois(12, 4), family_negbin(), mean = 1)
  expect_identical(gkl_hyper(two)$term, c("", "a", "b", ""))
  expect_identical(nrow(gkl_hyper(gkl_gp(x, y, kernel = mixed$kernel, mean = 0, aux = 1))), 0L)
  expect_error(gkl_hyper(gkl_gp(x, y, method = "kl")), class = "gausskl_error_unsupported")
})

test_that("a wiggle along one of many inputs is found", {
  set.seed(8)
  x <- matrix(runif(1200, -3, 3), 120)
  f <- sin(2 * x[, 4])
  expect_lt(sd(fitted(gkl_gp(x, f + rnorm(120, 0, 0.3))) - f), 0.2)
})

test_that("damaged nodes are refused", {
  damages <- list(list(weight = 1), list(kernel = 1), list(aux = NULL), list(sd = NULL))
  for (damage in damages) {
    damaged <- modifyList(mixed, list(posterior = list(nodes = damage)))
    expect_error(predict(damaged, new), "damaged", class = "gausskl_error")
  }
})

test_that("a band on pure noise is no narrower than that of its mean", {
  set.seed(2)
  for (rows in c(30, 100, 100, 300)) {
    y <- rnorm(rows)
    ends <- predict(expect_silent(gkl_gp(runif(rows, 0, 6), y)), 3, interval = "credible")
    expect_gt(ends[3] - ends[2], 2 * 1.96 * sd(y) / sqrt(rows))
  }
})

test_that("prediction intervals from 8 rows cover", {
  set.seed(3)
  covered <- replicate(60, {
    x <- runif(48, 0, 6)
    y <- sin(x) + rnorm(48, 0, 0.3)
    ends <- predict(gkl_gp(x[1:8], y[1:8]), x[-(1:8)], interval = "prediction")
    mean(ends[, 2] < y[-(1:8)] & y[-(1:8)] < ends[, 3])
  })
  expect_gt(mean(covered), 0.92)
})

test_that("sharp hyperparameters take one node, whose evidence is still an integral", {
  set.seed(4)
  x <- runif(300, 0, 6)
  y <- sin(5 * x) + rnorm(300, 0, 0.3)
  fit <- gkl_gp(x, y)
  expect_null(fit$posterior$nodes)
  expect_output(print(fit), "held at their mode")
  mode <- log(c(fit$kernel$sd / sd(y), fit$kernel$lengthscale / sd(x)))
  exact <- grid_posterior(x, y, new, mode[1] + 0.4 * (-2:4), mode[2] + 0.12 * (-3:3))
  expect_lt(abs(fit$log_evidence - exact$evidence), 0.5)
})

test_that("the default kernel does not depend on the units of any input", {
  set.seed(5)
  d <- data.frame(x = runif(60, 0, 1000), z = rnorm(60), g = gl(2, 30))
  d$y <- sin(d$x / 200) + 2 * (d$g == 2) + rnorm(60, 0, 0.1)
  rescaled <- function(rows) transform(rows, x = x / 1e5, z = 7 + 1000 * z)
  at <- data.frame(x = 500, z = 0, g = gl(2, 1))
  fit <- gkl_gp(y ~ x + z + g, d)
  other <- gkl_gp(y ~ x + z + g, rescaled(d))
  expect_lt(max(abs(predict(fit, at) - c(0.6, 2.6))), 0.15)
  expect_equal(other$log_evidence, fit$log_evidence, tolerance = 1e-6)
  expect_equal(
    predict(other, rescaled(at), se.fit = TRUE), predict(fit, at, se.fit = TRUE),
    tolerance = 1e-6
  )
})

test_that("a common factor in the weights changes nothing", {
  expect_equal(gkl_gp(x, y, weights = rep(2, 12))[c("mean", "sd")], mixed[c("mean", "sd")])
})

test_that("a daily cycle is found in data taken in bursts", {
  set.seed(6)
  patterns <- list(
    outer(0:71, c(0, 31, 97, 365) * 24, "+"), outer(runif(30, 0, 60), runif(6, 0, 20000), "+"),
    outer(seq(0, 114, 6), c(0, 700, 3011, 8000, 30000), "+")
  )
  for (t in lapply(patterns, c)) {
    y <- sin(2 * pi * t / 24) + rnorm(length(t), 0, 0.3)
    for (method in c("auto", "kl")) {
      fit <- expect_silent(gkl_gp(t, y, kernel = kernel_periodic(), method = method))
      expect_lt(abs(predict(fit, 4806) - 1), 0.2)
    }
  }
  t <- c(patterns[[1]])
  events <- gkl_gp(t, runif(288) < plogis(3 * sin(2 * pi * t / 24)), binomial(), kernel_periodic())
  expect_gt(predict(events, 4806, "response"), 0.8)
})

test_that("a binary response is integrated over fits by EP", {
  set.seed(7)
  x <- runif(25, 0, 6)
  y <- rnorm(25) < 1.5 * sin(x)
  at_sd <- function(sd, ...) gkl_gp(x, y, binomial("probit"), kernel_se(1.2, sd), mean = 0, ...)
  fit <- at_sd(NULL)
  unit <- sqrt(4 + mean(qnorm((y + 0.5) / 2))^2)
  t <- seq(-8, 3, 0.25)
  parts <- lapply(unit * exp(t), at_sd, method = "ep")
  weight <- exp(vapply(parts, `[[`, 0, "log_evidence")) * exp(t - exp(t)) / 4
  expect_lt(abs(fit$log_evidence - log(sum(weight))), 0.02)
  mean <- vapply(parts, `[[`, x, "mean") %*% weight / sum(weight)
  expect_lt(max(abs(fit$mean - mean) / fit$sd), 0.03)
  expect_output(print(fit), "expectation propagation")
})
