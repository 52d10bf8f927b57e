# The exact posterior of y ~ N(x w, noise^2), w ~ N(0, precision^-1), by the trapezoid rule over a
# grid with a column for each unknown. `at` gives a row's `noise`, `precision` and `log_prior`, and
# may give the prior's `log_constant` in place of the normal's own.
exact_normal <- function(x, y, axes, at) {
  grid <- as.matrix(expand.grid(axes))
  gram <- crossprod(x)
  score <- drop(crossprod(x, y))
  fits <- apply(grid, 1, function(theta) {
    given <- at(theta)
    root <- chol(gram / given$noise^2 + given$precision)
    cov <- chol2inv(root)
    mean <- drop(cov %*% score) / given$noise^2
    constant <- given$log_constant
    if (is.null(constant)) constant <- sum(log(diag(chol(given$precision))))
    height <- given$log_prior + constant - sum(log(diag(root))) +
      sum(dnorm(y, 0, given$noise, log = TRUE)) + sum(score * mean) / (2 * given$noise^2)
    c(height, mean, cov + tcrossprod(mean))
  })
  weight <- exp(fits[1, ] - max(fits[1, ]))
  cell <- prod(vapply(axes, function(axis) axis[2] - axis[1], 0))
  moments <- drop(fits[-1, ] %*% weight) / sum(weight)
  mean <- moments[seq_len(ncol(x))]
  cov <- matrix(moments[-seq_len(ncol(x))], ncol(x)) - tcrossprod(mean)
  list(
    log_evidence = max(fits[1, ]) + log(sum(weight) * cell), mean = mean, cov = cov,
    sd = sqrt(diag(cov)), average = function(f) sum(weight * apply(grid, 1, f)) / sum(weight),
    ends = function(k) {
      mass <- tapply(weight, grid[, k], sum) / sum(weight)
      fine <- spline(axes[[k]], log(mass + 1e-300), n = 4000)
      cdf <- cumsum(exp(fine$y)) / sum(exp(fine$y))
      fine$x[findInterval(c(0.025, 0.5, 0.975), cdf) + 1]
    }
  )
}

# The density of log(s), for an exponential s of that mean.
log_scale_prior <- function(t, mean) sum(dexp(exp(t), 1 / mean, log = TRUE) + t)

expect_moments <- function(mean, sd, true_mean, true_sd) {
  testthat::expect_lt(max(abs(mean - true_mean) / true_sd), 0.05)
  testthat::expect_lt(max(abs(sd / true_sd - 1)), 0.04)
}

# In sds, taken as a quarter of the interval.
expect_hyper <- function(fit, row, truth) {
  found <- unlist(gkl_hyper(fit)[row, c("lower", "median", "upper")])
  testthat::expect_lt(max(abs(found - truth)) / (truth[3] - truth[1]) * 4, 0.2)
}
