# Exact posteriors of two or three coefficients, by sums over a grid.

# The grid covers nine sds of the fit. `log_joint` takes a matrix with a row for each point.
grid_posterior <- function(fit, log_joint, points = c(0, 161, 55)[length(coef(fit))]) {
  axis <- seq(-9, 9, length.out = points)
  root <- chol(vcov(fit))
  w <- as.matrix(expand.grid(rep(list(axis), ncol(root)))) %*% root
  w <- sweep(w, 2, coef(fit), "+")
  height <- log_joint(w)
  height[is.na(height)] <- -Inf
  weight <- exp(height - max(height))
  volume <- prod(diag(root)) * diff(axis[1:2])^ncol(root)
  evidence <- max(height) + log(sum(weight) * volume)
  kept <- weight > 1e-14
  w <- w[kept, ]
  weight <- weight[kept] / sum(weight)
  mean <- colSums(weight * w)
  sd <- sqrt(colSums(weight * sweep(w, 2, mean)^2))
  list(w = w, weight = weight, evidence = evidence, mean = mean, sd = sd)
}

expect_exact_posterior <- function(fit, exact) {
  expect_lt(max(abs(fit$mean - exact$mean) / exact$sd), 0.04)
  expect_lt(max(abs(fit$sd / exact$sd - 1)), 0.03)
  expect_lt(abs(fit$log_evidence - exact$evidence), 0.03)
}

log_normals <- function(w, sd) rowSums(stats::dnorm(w, 0, sd, log = TRUE))

# The sum over the rows of a function of a row's number, which gives a value for each point.
over_rows <- function(count, of_row) Reduce(`+`, lapply(seq_len(count), of_row))

simulated_categories <- function(count = 300) {
  set.seed(15)
  d <- data.frame(x = stats::rnorm(count), f = gl(2, 1, count), g = gl(15, count / 15))
  latent <- d$x - 0.5 * (d$f == 2) + stats::rnorm(15, 0, 0.7)[d$g] + stats::rlogis(count)
  d$y <- cut(latent, c(-Inf, -1, 0.7, Inf), c("low", "mid", "high"))
  d
}

simulated_zeros <- function(count = 400) {
  set.seed(16)
  d <- data.frame(x = stats::rnorm(count), z = stats::rnorm(count), g = gl(20, count / 20))
  counts <- stats::rpois(count, exp(1.5 + 0.3 * d$x))
  d$y <- counts * (stats::runif(count) > stats::plogis(d$z - 0.5))
  d
}
