# Simulation-based calibration. If the coefficients are drawn from the prior and the data from the
# model, an exact posterior's central intervals cover them at exactly their level.

calibration_priors <- list(
  normal = list(prior_normal(0, 2), function(count) rnorm(count, 0, 2)),
  laplace = list(prior_laplace(0, 1), function(count) rexp(count) - rexp(count)),
  student = list(prior_student(4, 0, 1), function(count) rt(count, 4)),
  cauchy = list(prior_cauchy(0, 1), rcauchy)
)

# Each family, with a draw of y given the linear predictor and a spread from the exponential prior.
calibration_families <- list(
  gaussian = list(gaussian(), function(eta, s) rnorm(eta, eta, s)),
  logit = list(binomial(), function(eta, s) rbinom(eta, 1, plogis(eta))),
  probit = list(binomial("probit"), function(eta, s) rbinom(eta, 1, pnorm(eta))),
  cloglog = list(binomial("cloglog"), function(eta, s) rbinom(eta, 1, -expm1(-exp(eta)))),
  poisson = list(poisson(), function(eta, s) rpois(eta, exp(eta))),
  negbin = list(family_negbin(), function(eta, s) rnbinom(eta, s^-2, mu = exp(eta))),
  gamma = list(Gamma("log"), function(eta, s) rgamma(eta, s^-2, s^-2 / exp(eta))),
  student = list(family_student(4), function(eta, s) eta + s * rt(eta, 4)),
  laplace = list(family_laplace(), function(eta, s) eta + s * (rexp(eta) - rexp(eta))),
  beta = list(family_beta(), function(eta, s) rbeta(eta, plogis(eta) / s^2, plogis(-eta) / s^2))
)

# Data that doubles cannot hold are drawn again. That depends on y alone, so it biases nothing.
calibration_problem <- function(family, prior) {
  repeat {
    x <- cbind(1, rnorm(round(5 * 20^runif(1))))
    w <- calibration_priors[[prior]][[2]](2)
    y <- suppressWarnings(calibration_families[[family]][[2]](drop(x %*% w), rexp(1, 2)))
    is_inside <- !family %in% c("gamma", "beta") || all(y > 1e-100 & abs(y - 1) > 1e-12)
    if (all(is.finite(y) & abs(y) < 1e9) && is_inside) {
      return(list(x = x, y = y, w = w))
    }
  }
}

# A row for each seed: the shares of the two coefficients that each interval covers.
run_calibration <- function(seeds, method = "auto") {
  cells <- expand.grid(
    family = names(calibration_families), prior = names(calibration_priors),
    stringsAsFactors = FALSE
  )[seeds %% 40 + 1, ]
  has_spread <- !cells$family %in% c("logit", "probit", "cloglog", "poisson")
  found <- vapply(seq_along(seeds), function(k) {
    set.seed(seeds[k])
    problem <- calibration_problem(cells$family[k], cells$prior[k])
    warned <- FALSE
    fit <- withCallingHandlers(
      gkl_fit(
        problem$x, problem$y, calibration_families[[cells$family[k]]][[1]],
        calibration_priors[[cells$prior[k]]][[1]],
        prior_spread = if (has_spread[k]) prior_exponential(2), method = method
      ),
      gausskl_warning = function(condition) {
        warned <<- TRUE
        invokeRestart("muffleWarning")
      }
    )
    covers <- function(level) {
      ends <- confint(fit, level = level)
      mean(ends[, 1] < problem$w & problem$w < ends[, 2])
    }
    c(half = covers(0.5), most = covers(0.95), warned = warned)
  }, numeric(3))
  cbind(cells, t(found))
}
