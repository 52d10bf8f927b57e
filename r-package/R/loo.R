# Leave-one-out estimates, and comparing fits.

gkl_loo <- function(fit, ...) UseMethod("gkl_loo")

gkl_loo.default <- function(fit, ...) refuse_other_object()

refuse_other_object <- function() {
  abort("type", "fit", "`fit` must come from gkl_glm, gkl_fit, gkl_latent or gkl_gp.")
}

gkl_loo.gkl_fit <- function(fit, group = NULL, ...) {
  refuse_dots(...)
  check_fit(fit)
  estimate <- call_core("loo", list(fit = fit, group = group))
  new_loo(estimate, if (is.null(group)) own_row_names(fit) else estimate$levels)
}

new_loo <- function(estimate, rows = NULL) {
  names(estimate$pointwise) <- rows
  names(estimate$unreliable) <- rows[estimate$unreliable]
  class(estimate) <- "gkl_loo"
  estimate
}

print.gkl_loo <- function(x, ...) {
  check_result(x, "loo")
  print_lines(x$report)
  labels <- names(x$unreliable)
  if (is.null(x[["group"]]) && any(labels != x$unreliable)) {
    print_lines(paste("Their names:", toString(labels, width = 200)))
  }
  invisible(x)
}

gkl_compare <- function(..., group = NULL) {
  fits <- list(...)
  labels <- vapply(as.list(substitute(list(...)))[-1], function(given) {
    if (is.language(given)) deparse1(given) else ""
  }, "")
  if (length(fits) == 1 && is.list(fits[[1]]) && !is.object(fits[[1]])) {
    fits <- fits[[1]]
    labels <- character(length(fits))
  }
  if (!is.null(names(fits))) labels <- ifelse(nzchar(names(fits)), names(fits), labels)
  arguments <- list(fits = unname(fits), names = unname(labels))
  has_loo <- call_core("comparable", arguments)
  estimate <- function(fit) if (is.null(group)) gkl_loo(fit) else gkl_loo(fit, group = group)
  result <- call_core("compare", c(arguments, if (has_loo) list(loos = lapply(fits, estimate))))
  table <- as.data.frame(result$table, row.names = make.unique(result$names))
  structure(table, notes = result$notes, class = c("gkl_compare", "data.frame"))
}

print.gkl_compare <- function(x, digits = 4, ...) {
  check_digits(digits)
  check_table(x)
  print(as.data.frame(x), digits = digits, ...)
  print_lines(attr(x, "notes"))
  invisible(x)
}
