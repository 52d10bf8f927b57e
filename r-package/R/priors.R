# Priors. The core checks them and gives them their form.

prior_normal <- function(mean = 0, sd = NULL, cov = NULL) {
  new_prior("prior_normal", list(mean = mean, sd = sd, cov = if (!is.null(cov)) core_dense(cov)))
}

prior_laplace <- function(location = 0, scale = NULL) {
  new_prior("prior_laplace", list(location = location, scale = scale))
}

prior_student <- function(df, location = 0, scale = NULL) {
  new_prior("prior_student", list(df = if (!missing(df)) df, location = location, scale = scale))
}

prior_cauchy <- function(location = 0, scale = NULL) prior_student(1, location, scale)

prior_flat <- function() new_prior("prior_flat", list())

prior_exponential <- function(rate) {
  new_prior("prior_exponential", list(rate = if (!missing(rate)) rate))
}

new_prior <- function(operation, arguments) {
  prior <- call_core(operation, arguments)
  class(prior) <- "gkl_prior"
  prior
}

print.gkl_prior <- function(x, ...) {
  settings <- unclass(x)[names(x) != "distribution"]
  check_fields(x, c(distribution = is.character, lapply(settings, function(value) is.numeric)))
  if (identical(x$distribution, "normal")) {
    names(settings) <- c(location = "mean", scale = "sd", cov = "cov")[names(settings)]
  }
  cat("Prior: ", toString(unique(x$distribution)), "\n", sep = "")
  for (name in names(settings)) {
    value <- settings[[name]]
    shown <- if (is.matrix(value)) paste(dim(value), collapse = " by ") else signif(value, 4)
    cat("  ", name, ": ", toString(shown, width = 70), "\n", sep = "")
  }
  invisible(x)
}
