# The element-wise closed forms. Each is one call, so that a scalar costs little more than pnorm().

posterior_moments <- function(prior_mean, prior_sd, lik_mean, lik_sd, lower = -Inf, upper = Inf) {
  .Call(
    C_closed_form, "posterior_moments", prior_mean, prior_sd, lik_mean, lik_sd, lower, upper, NULL,
    NULL, NULL
  )
}

posterior_pdf <- function(x, prior_mean, prior_sd, lik_mean, lik_sd, lower = -Inf, upper = Inf,
                          log = FALSE) {
  .Call(
    C_closed_form, "posterior_pdf", x, prior_mean, prior_sd, lik_mean, lik_sd, lower, upper, log,
    NULL
  )
}

# nolint start: object_name_linter. These options keep the names that pnorm() gives them.
posterior_cdf <- function(x, prior_mean, prior_sd, lik_mean, lik_sd, lower = -Inf, upper = Inf,
                          lower.tail = TRUE, log.p = FALSE) {
  .Call(
    C_closed_form, "posterior_cdf", x, prior_mean, prior_sd, lik_mean, lik_sd, lower, upper,
    lower.tail, log.p
  )
}

posterior_quantile <- function(p, prior_mean, prior_sd, lik_mean, lik_sd, lower = -Inf, upper = Inf,
                               lower.tail = TRUE, log.p = FALSE) {
  .Call(
    C_closed_form, "posterior_quantile", p, prior_mean, prior_sd, lik_mean, lik_sd, lower, upper,
    lower.tail, log.p
  )
}
# nolint end

kl_normal <- function(mean1, sd1, mean2, sd2, lower = -Inf, upper = Inf) {
  .Call(C_closed_form, "kl_normal", mean1, sd1, mean2, sd2, lower, upper, NULL, NULL, NULL)
}

kl_normal_grad <- function(mean1, sd1, mean2, sd2, lower = -Inf, upper = Inf, wrt = NULL) {
  .Call(C_closed_form, "kl_normal_grad", mean1, sd1, mean2, sd2, lower, upper, wrt, NULL, NULL)
}

kl_prior <- function(prior_mean, prior_sd, lower = -3, upper = 3, published = FALSE) {
  .Call(
    C_closed_form, "kl_prior", prior_mean, prior_sd, lower, upper, published, NULL, NULL, NULL, NULL
  )
}

kl_prior_grad <- function(prior_mean, prior_sd, lower = -3, upper = 3, published = FALSE,
                          wrt = NULL) {
  .Call(
    C_closed_form, "kl_prior_grad", prior_mean, prior_sd, lower, upper, published, wrt, NULL, NULL,
    NULL
  )
}

kl_posterior <- function(prior_mean, prior_sd, lik_mean, lik_sd, shift = 0, assumed_sd = NULL,
                         lower = -Inf, upper = Inf) {
  .Call(
    C_closed_form, "kl_posterior", prior_mean, prior_sd, lik_mean, lik_sd, shift, assumed_sd, lower,
    upper, NULL
  )
}

kl_posterior_grad <- function(prior_mean, prior_sd, lik_mean, lik_sd, shift = 0, assumed_sd = NULL,
                              lower = -Inf, upper = Inf, wrt = NULL) {
  .Call(
    C_closed_form, "kl_posterior_grad", prior_mean, prior_sd, lik_mean, lik_sd, shift, assumed_sd,
    lower, upper, wrt
  )
}

normal_cdf_grad <- function(x, mean, sd, wrt = NULL) {
  .Call(C_closed_form, "normal_cdf_grad", x, mean, sd, wrt, NULL, NULL, NULL, NULL, NULL)
}

threshold_points <- function(lik_mean, lik_sd, threshold = 0.5) {
  .Call(
    C_closed_form, "threshold_points", lik_mean, lik_sd, threshold, NULL, NULL, NULL, NULL, NULL,
    NULL
  )
}

error_rates <- function(lik_mean, lik_sd, shift, threshold = 0.5, assumed_sd = NULL,
                        population_mean = NULL, population_sd = NULL) {
  .Call(
    C_closed_form, "error_rates", lik_mean, lik_sd, shift, threshold, assumed_sd, population_mean,
    population_sd, NULL, NULL
  )
}

error_rates_grad <- function(lik_mean, lik_sd, shift, threshold = 0.5, assumed_sd = NULL,
                             population_mean = NULL, population_sd = NULL, wrt = "shift") {
  .Call(
    C_closed_form, "error_rates_grad", lik_mean, lik_sd, shift, threshold, assumed_sd,
    population_mean, population_sd, wrt, NULL
  )
}
