# The unknowns of a fit that are not coefficients.

gkl_hyper <- function(fit, level = 0.95, ...) UseMethod("gkl_hyper")

gkl_hyper.default <- function(fit, level = 0.95, ...) refuse_other_object()

gkl_hyper.gkl_fit <- function(fit, level = 0.95, ...) {
  refuse_dots(...)
  check_fit(fit)
  list2DF(call_core("hyper", list(fit = fit, level = level)))
}
