# Methods for sandwich, which are registered when it is loaded.
# nolint start: object_name_linter.

estfun.gkl_fit <- function(x, ...) {
  scores <- call_core("scores", list(fit = x))$scores
  dimnames(scores) <- list(own_row_names(check_fit(x)), x[["names"]])
  stats::naresid(x[["na.action"]], scores)
}

bread.gkl_fit <- function(x, ...) {
  parts <- call_core("scores", list(fit = x))
  structure(nrow(parts$scores) * parts$bread, dimnames = list(x[["names"]], x[["names"]]))
}

estfun.gkl_gp <- estfun.gkl_fit
bread.gkl_gp <- bread.gkl_fit
# nolint end
