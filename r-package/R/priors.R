# Priors. The core checks them and gives them their form.

prior_normal <- function(mean = 0, sd = NULL, cov = NULL) {
  new_prior("prior_normal", c(
    list(mean = mean, cov = if (!is.null(cov)) core_dense(cov)), if (!missing(sd)) list(sd = sd)
  ))
}

prior_laplace <- function(location = 0, scale = NULL) {
  new_prior("prior_laplace", c(list(location = location), if (!missing(scale)) list(scale = scale)))
}

prior_student <- function(df, location = 0, scale = NULL) {
  new_prior("prior_student", list(df = if (!missing(df)) df, location = location, scale = scale))
}

prior_cauchy <- function(location = 0, scale = NULL) prior_student(1, location, scale)

prior_flat <- function() new_prior("prior_flat", list())

prior_exponential <- function(rate) {
  new_prior("prior_exponential", list(rate = if (!missing(rate)) rate))
}

prior_lkj <- function(eta = 2) new_prior("prior_lkj", list(eta = unname(eta)))

new_prior <- function(operation, arguments) {
  prior <- call_core(operation, aligned_by_name(arguments))
  class(prior) <- "gkl_prior"
  prior
}

# Puts the named vectors and a named `cov` in one order, and adds that order as `names`. A number
# that is recycled beside longer vectors names no coefficient, and nor does a rate.
aligned_by_name <- function(arguments) {
  labels <- lapply(arguments, function(x) if (is.matrix(x)) matrix_names(x) else names(x))
  labels <- labels[lengths(labels) > 0 & names(labels) != "rate"]
  labels <- labels[lengths(labels) > 1 | max(0, lengths(arguments)) == 1]
  if (length(labels) == 0) {
    return(arguments)
  }
  order <- labels[[1]]
  for (name in names(labels)) {
    own <- labels[[name]]
    if (anyNA(own) || !all(nzchar(own)) || anyDuplicated(own)) {
      abort("domain", name, paste0("`", name, "` needs a different name on every entry, or none."))
    }
    if (!setequal(own, order)) {
      abort("domain", name, sprintf("`%s` and `%s` have different names.", name, names(labels)[1]))
    }
    at <- match(order, own)
    value <- arguments[[name]]
    is_square <- is.matrix(value) && nrow(value) == ncol(value)
    arguments[[name]] <- if (is_square) value[at, at, drop = FALSE] else value[at]
  }
  c(arguments, list(names = order))
}

matrix_names <- function(x) {
  if (ncol(x) == 1) rownames(x) else if (is.null(colnames(x))) rownames(x) else colnames(x)
}

print.gkl_prior <- function(x, ...) {
  settings <- unclass(x)[!names(x) %in% c("distribution", "names")]
  check_fields(x, c(distribution = is.character, lapply(settings, function(value) is.numeric)))
  if (identical(x$distribution, "normal")) {
    names(settings) <- sub("location", "mean", sub("scale", "sd", names(settings)))
  }
  cat("Prior: ", toString(unique(x$distribution)), "\n", sep = "")
  if (is.character(x[["names"]])) cat("  for: ", toString(x$names, width = 70), "\n", sep = "")
  for (name in names(settings)) {
    value <- settings[[name]]
    shown <- if (is.matrix(value)) paste(dim(value), collapse = " by ") else signif(value, 4)
    if (startsWith(name, "unknown_") && length(value) == 1) {
      name <- sub("unknown_", "", name)
      shown <- "unknown"
    }
    cat("  ", name, ": ", toString(shown, width = 70), "\n", sep = "")
  }
  invisible(x)
}
