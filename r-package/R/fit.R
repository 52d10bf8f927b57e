# Fitting a model from matrices.

gkl_fit <- function(x, y, family, prior, weights = NULL, offset = NULL, aux = NULL,
                    prior_spread = NULL, method = "auto", covariance = "full", width = NULL,
                    control = list(), frequency = NULL, se = NULL) {
  absent <- c(x = missing(x), y = missing(y), family = missing(family), prior = missing(prior))
  require_arguments(absent)
  design <- own_copy(core_matrix(x, "x"))
  family <- fitted_family(family)
  fit <- call_core("fit", c(core_rows(y, family, weights, frequency, se, offset), list(
    x = design, family = family, prior = prior, aux = aux, prior_spread = prior_spread,
    method = method, covariance = covariance, width = width, control = control,
    names = dimnames(design)[[2]]
  )))
  fit$data$x <- design
  fit$reading <- matrix_reading(x, y)
  new_fit(fit, portable_call(match.call(), "gkl_fit", list(x = design)))
}

gkl_site <- function(h, y, family, weights = NULL, offset = NULL, aux = NULL, frequency = NULL,
                     se = NULL) {
  require_arguments(c(h = missing(h), y = missing(y), family = missing(family)))
  family <- fitted_family(family)
  site <- call_core("site", c(core_rows(y, family, weights, frequency, se, offset), list(
    h = own_copy(core_matrix(h, "h")), family = family, aux = own_copy(aux)
  )))
  class(site) <- "gkl_site"
  site
}

gkl_penalty <- function(h, family = gaussian(), aux = NULL, prior_spread = NULL, rank = NULL) {
  require_arguments(c(h = missing(h)))
  site <- call_core("penalty", list(
    h = own_copy(core_matrix(h, "h")), family = fitted_family(family), aux = own_copy(aux),
    prior_spread = prior_spread, rank = rank
  ))
  class(site) <- "gkl_site"
  site
}

print.gkl_site <- function(x, ...) {
  is_rank <- function(rank) is.numeric(rank) && length(rank) == 1 && is.finite(rank)
  check_fields(x, list(family = is.list, rank = is_rank), optional = "rank")
  family <- if (is.character(x$family$family)) x$family$family else "custom"
  is_penalty <- is.numeric(x[["rank"]])
  cat(if (is_penalty) "Penalty: " else "Sites: ", NROW(x$h), " ", family, ", on ", NCOL(x$h),
    " coefficients", if (is_penalty) paste(", of rank", x$rank), "\n",
    sep = ""
  )
  invisible(x)
}

gkl_latent <- function(sites, prior, prior_spread = NULL, method = "auto", covariance = "full",
                       width = NULL, control = list()) {
  require_arguments(c(sites = missing(sites), prior = missing(prior)))
  if (inherits(sites, "gkl_site")) sites <- list(sites)
  first <- if (is.list(sites) && length(sites) > 0) sites[[1]]
  fit <- call_core("latent", list(
    sites = sites, prior = prior, prior_spread = prior_spread, method = method,
    covariance = covariance, width = width, control = control,
    names = if (inherits(first, "gkl_site")) colnames(first$h)
  ))
  fit$data <- list(sites = sites)
  new_fit(fit, portable_call(match.call(), "gkl_latent", list(sites = sites)))
}

gkl_bound <- function(fit, mean, cov, aux = NULL) {
  require_arguments(c(fit = missing(fit), mean = missing(mean), cov = missing(cov)))
  bound <- call_core("bound", list(fit = fit, mean = mean, cov = core_dense(cov), aux = aux))
  names(bound$d_mean) <- fit$names
  dimnames(bound$d_cov) <- list(fit$names, fit$names)
  bound
}

new_fit <- function(fit, call, subclass = NULL) {
  names(fit$mean) <- names(fit$sd) <- fit$names
  fit$call <- call
  # ggeffects drops a list that holds a NULL from the arguments that it passes on.
  fit <- fit[!vapply(fit, is.null, NA)]
  class(fit) <- c(subclass, "gkl_fit")
  fit
}
