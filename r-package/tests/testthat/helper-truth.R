# Independent answers for the fitting tests, in plain R.

pima_design <- function(columns = c("npreg", "glu", "bmi", "ped")) {
  records <- rbind(MASS::Pima.tr, MASS::Pima.te)
  list(x = cbind(1, scale(records[columns])), y = records$type)
}

conjugate_posterior <- function(x, y, noise, mean, cov) {
  precision <- solve(cov) + crossprod(x) / noise^2
  marginal <- chol(x %*% cov %*% t(x) + diag(noise^2, length(y)))
  whitened <- backsolve(marginal, y - x %*% mean, transpose = TRUE)
  list(
    mean = drop(solve(precision, solve(cov, mean) + crossprod(x, y) / noise^2)),
    sd = sqrt(diag(solve(precision))),
    log_evidence = sum(dnorm(whitened, log = TRUE)) - sum(log(diag(marginal)))
  )
}

# E f(eta) for eta ~ N(mean, sd), row by row, by the trapezoid rule.
smooth_site <- function(log_density) {
  z <- seq(-9, 9, by = 0.05)
  function(mean, sd) drop(log_density(mean + outer(sd, z)) %*% dnorm(z)) * 0.05
}

laplace_site <- function(location, scale) {
  function(mean, sd) {
    gap <- mean - location
    -(2 * sd * dnorm(gap / sd) + gap * (2 * pnorm(gap / sd) - 1)) / scale - log(2 * scale)
  }
}

normal_site <- function(location, scale) {
  function(mean, sd) dnorm(mean, location, scale, log = TRUE) - sd^2 / (2 * scale^2)
}

# `blocks` holds pairs of a matrix and its site's expectation, the prior included.
direct_bound <- function(blocks, mean, root) {
  terms <- vapply(blocks, function(block) {
    sum(block[[2]](drop(block[[1]] %*% mean), sqrt(rowSums((block[[1]] %*% root)^2))))
  }, 0)
  sum(terms) + sum(log(abs(diag(root)))) + length(mean) * log(2 * pi * exp(1)) / 2
}

# `free` marks the entries of the Cholesky factor that may be other than zero.
maximise_bound <- function(blocks, free = TRUE) {
  p <- ncol(blocks[[1]][[1]])
  lower <- lower.tri(diag(p), diag = TRUE) & free
  root_of <- function(v) replace(matrix(0, p, p), lower, v[-seq_len(p)])
  best <- optim(
    c(numeric(p), 0.2 * diag(p)[lower]), function(v) -direct_bound(blocks, v[1:p], root_of(v)),
    method = "BFGS", control = list(reltol = 1e-14, maxit = 500, ndeps = rep(1e-5, p + sum(lower)))
  )
  list(mean = best$par[1:p], sd = sqrt(rowSums(root_of(best$par)^2)), log_evidence = -best$value)
}

expect_posterior <- function(fit, truth, tolerance) {
  expect_true(fit$converged)
  expect_lt(max(abs(fit$mean - truth$mean) / truth$sd), tolerance)
  expect_lt(max(abs(fit$sd / truth$sd - 1)), tolerance)
  expect_lt(abs(fit$log_evidence - truth$log_evidence), tolerance)
}

fit_methods <- c("kl", "ep", "laplace")
