# The generics of stats that judge a fit, for linear models and Gaussian processes alike.
# nolint start: object_name_linter.

logLik.gkl_fit <- function(object, ...) {
  found <- call_core("loglik", list(fit = object))
  structure(found$loglik, df = found$df, nobs = found$nobs, class = "logLik")
}

BIC.gkl_fit <- function(object, ...) {
  for (fit in list(object, ...)) {
    if (inherits(fit, c("gkl_fit", "gkl_gp")) && is.na(call_core("loglik", list(fit = fit))$bic)) {
      abort("unsupported", "object", paste(
        "BIC has no meaning for a fit that learns its prior, as group terms, smooths and kernels",
        "do. It stands in for the evidence, which gkl_compare() gives."
      ))
    }
  }
  NextMethod()
}

deviance.gkl_fit <- function(object, ...) {
  if (is.function(checked_fit(object)[["likelihood"]][["family"]])) {
    abort("unsupported", "object", "A custom family has no deviance. Use -2 * logLik().")
  }
  sum(residuals(object, "deviance")^2, na.rm = TRUE)
}

df.residual.gkl_fit <- function(object, ...) call_core("loglik", list(fit = object))$df_residual

weights.gkl_fit <- function(object, type = "prior", ...) {
  is_prior <- pick_option(type, c("prior", "working"), "type") == "prior"
  values <- if (is_prior) row_shares(object) else call_core("scores", list(fit = object))$curvature
  by_own_row(object, values)
}

row_shares <- function(object) {
  observed <- call_core("observed", list(fit = object))
  observed[["weights"]] * observed[["frequency"]]
}

# With the rows' names, and a gap for each row that na.exclude() dropped.
by_own_row <- function(object, values) {
  force(values)
  check_fit(object)
  stats::naresid(object[["na.action"]], stats::setNames(values, own_row_names(object)))
}

hatvalues.gkl_fit <- function(model, ...) {
  by_own_row(model, call_core("influence", list(fit = model))$leverage)
}

cooks.distance.gkl_fit <- function(model, ...) {
  by_own_row(model, call_core("influence", list(fit = model))$cooks)
}

rstandard.gkl_fit <- function(model, type = "deviance", ...) {
  refuse_dots(...)
  type <- pick_option(type, c("deviance", "pearson"), "type")
  by_own_row(model, call_core("standard_residuals", list(fit = model, type = type)))
}

residual_types <- c("deviance", "pearson", "response", "quantile")

quantile_residuals <- function(object) {
  by_own_row(object, call_core("quantile_residuals", list(fit = object)))
}

logLik.gkl_gp <- logLik.gkl_fit
BIC.gkl_gp <- BIC.gkl_fit
deviance.gkl_gp <- deviance.gkl_fit
df.residual.gkl_gp <- df.residual.gkl_fit
weights.gkl_gp <- weights.gkl_fit
hatvalues.gkl_gp <- hatvalues.gkl_fit
cooks.distance.gkl_gp <- cooks.distance.gkl_fit
rstandard.gkl_gp <- rstandard.gkl_fit
# nolint end

pick_option <- function(word, choices, name) {
  word <- in_full(word, choices)
  if (!is.character(word) || !isTRUE(word %in% choices)) {
    abort("domain", name, paste0(
      "`", name, "` must be one of ", toString(dQuote(choices, FALSE)), "."
    ))
  }
  word
}
