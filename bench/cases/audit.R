# The peers are what users do otherwise: refit once per prior, and weigh draws in R.

audit_setup <- function(rows, cols) {
  x <- cbind(1, matrix(rnorm(rows * (cols - 1)), rows))
  y <- rbinom(rows, 1, plogis(x %*% rnorm(cols, 0, 1 / sqrt(cols))))
  refit <- function(sd = 2.5) gkl_fit(x, y, binomial(), prior_normal(0, sd))
  list(x = x, y = y, refit = refit, fit = refit(), sd = rep(2.5, cols))
}

audit_log_ratios <- function(model, draws = 4000) {
  z <- matrix(rnorm(ncol(model$x) * draws), ncol = draws)
  w <- model$fit$mean + crossprod(chol(vcov(model$fit)), z)
  signed <- model$x * (2 * model$y - 1)
  colSums(z^2 - (w / 2.5)^2) / 2 - colSums(log1p(exp(-signed %*% w)))
}

bench("audit", "gkl_sensitivity", "1e4 x 50",
  setup = model <- audit_setup(1e4, 50),
  ours = gkl_sensitivity(model$fit),
  peers = alist(refits = for (j in 1:50) model$refit(replace(model$sd, j, 2.6))),
  limit = model$refit(),
  target = 5
)

bench("audit", "gkl_check", "532 x 8",
  setup = model <- audit_setup(532, 8),
  ours = gkl_check(model$fit),
  peers = alist(psis = loo::psis(audit_log_ratios(model), r_eff = 1)),
  target = 2
)

bench("audit", "gkl_check", "1e4 x 50",
  setup = model <- audit_setup(1e4, 50),
  ours = gkl_check(model$fit),
  peers = alist(psis = loo::psis(audit_log_ratios(model), r_eff = 1)),
  target = 2
)
