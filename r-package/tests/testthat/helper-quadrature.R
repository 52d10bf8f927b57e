# The exact posterior of a Gaussian linear model under independent normal priors (flat where `sd` is
# Inf): conjugate in the coefficients, and by the trapezoid rule in the log of the noise.
exact_linear <- function(x, y, sd, log_prior, t = seq(-8, 14, 0.004)) {
  precision <- rep_len(1 / sd^2, ncol(x))
  # In this basis x'x is the identity, and the prior's precision is diagonal.
  root <- chol(crossprod(x))
  inverse <- solve(root)
  prior <- eigen(crossprod(inverse * sqrt(precision)), symmetric = TRUE)
  basis <- inverse %*% prior$vectors
  estimate <- drop(crossprod(x %*% basis, y))
  kept <- 1 / (1 + outer(prior$values, exp(2 * t)))
  height <- (ncol(x) - nrow(x)) * t - sum(lm.fit(x, y)$residuals^2) / (2 * exp(2 * t)) +
    colSums(log(kept) - prior$values * estimate^2 * kept) / 2 + log_prior(exp(t)) + t +
    sum(log(precision[precision > 0])) / 2 - sum(log(diag(root))) - nrow(x) * log(2 * pi) / 2
  weight <- exp(height - max(height))
  log_evidence <- max(height) + log(sum(weight) * (t[2] - t[1]))
  weight <- weight / sum(weight)
  means <- basis %*% (estimate * kept)
  mean <- drop(means %*% weight)
  variances <- basis^2 %*% sweep(kept, 2, exp(2 * t), "*")
  noise_mean <- sum(weight * exp(t))
  cdf <- cumsum(weight) - weight / 2
  list(
    log_evidence = log_evidence, mean = mean,
    sd = sqrt(drop((variances + (means - mean)^2) %*% weight)),
    noise = c(noise_mean, sqrt(sum(weight * (exp(t) - noise_mean)^2))),
    cdf = function(s) approx(t, cdf, log(s))$y
  )
}

# Means are held in sds, sds as ratios, and the noise's quantiles by their probabilities.
expect_exact_linear <- function(fit, exact, tolerance = 0.01) {
  expect_true(fit$converged)
  if (!is.na(fit$log_evidence)) expect_lt(abs(fit$log_evidence - exact$log_evidence), tolerance)
  expect_lt(max(abs(fit$mean - exact$mean) / exact$sd, abs(fit$sd / exact$sd - 1)), tolerance)
  noise <- gkl_hyper(fit)
  found <- exact$cdf(c(noise$lower, noise$median, noise$upper))
  expect_lt(max(abs(found - c(0.025, 0.5, 0.975)) * c(3, 1, 3)), tolerance)
}

# The evidence, means and sds from a log density on an even grid, whose columns are the unknowns.
on_grid <- function(axes, log_density) {
  grid <- as.matrix(expand.grid(axes))
  height <- log_density(grid)
  weight <- exp(height - max(height))
  cell <- prod(vapply(axes, function(axis) axis[2] - axis[1], 0))
  log_evidence <- max(height) + log(sum(weight) * cell)
  weight <- weight / sum(weight)
  mean <- colSums(grid * weight)
  list(
    log_evidence = log_evidence, mean = unname(mean), grid = grid, weight = weight,
    sd = unname(sqrt(colSums(sweep(grid, 2, mean)^2 * weight)))
  )
}
