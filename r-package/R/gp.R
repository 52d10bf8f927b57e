# Fitting Gaussian processes.

gkl_gp <- function(x, ...) {
  has_formula <- "formula" %in% ...names()
  require_arguments(c(x = missing(x) && !has_formula))
  UseMethod("gkl_gp", if (has_formula) y ~ x else x)
}

gkl_gp.default <- function(x, y, family = gaussian(), kernel = kernel_se(), mean = NULL,
                           weights = NULL, offset = NULL, aux = NULL, method = "kl",
                           control = list(), ..., frequency = NULL, se = NULL) {
  require_arguments(c(y = missing(y)))
  refuse_dots(...)
  x <- core_dense(core_matrix(x, "x"))
  family <- core_family(family)
  fit <- call_core("gp", list(
    x = x, y = core_response(y, family), family = family,
    kernel = if (is.function(kernel)) kernel() else kernel, mean = mean, weights = weights,
    frequency = frequency, se = se, offset = offset, aux = aux, method = method, control = control,
    names = colnames(x)
  ))
  rownames(fit$data$x) <- if (NROW(x) == nrow(fit$data$x)) rownames(x)
  fit$kernel <- as_kernel(fit$kernel)
  fit$call <- generic_call(match.call())
  class(fit) <- "gkl_gp"
  fit
}

gkl_gp.formula <- function(formula, data = NULL, family = gaussian(), kernel = kernel_se(), ...,
                           weights, subset, na.action, offset, # nolint: object_name_linter.
                           frequency, se) {
  call <- generic_call(match.call())
  if (!is.null(data) && (inherits(data, "family") || is.function(data))) {
    abort("type", "data", "`data` is a family. Name the argument `family`.")
  }
  frame <- model_frame(call, formula, data, parent.frame())
  family <- core_family(family)
  fit <- withCallingHandlers(
    gkl_gp.default(
      gp_inputs(frame), frame_response(frame, family), family, kernel,
      weights = frame[["(weights)"]], offset = stats::model.offset(frame),
      frequency = frame[["(frequency)"]], se = frame[["(se)"]], ...
    ),
    gausskl_error_domain = function(error) name_unusable_variable(frame, call)
  )
  dropped <- attr(frame, "na.action")
  fit[c("terms", "model", "xlevels", "na.action", "dropped", "columns", "call")] <- list(
    attr(frame, "terms"), frame, frame_levels(frame), dropped, as.vector(dropped), names(data), call
  )
  fit
}

generic_call <- function(call) {
  call[[1]] <- quote(gkl_gp)
  call
}

# Every level of a factor gets a column, so that distances do not depend on a reference level.
gp_inputs <- function(frame) {
  terms <- attr(frame, "terms")
  variables <- frame[setdiff(seq_along(attr(terms, "variables")[-1]), attr(terms, "response"))]
  discrete <- Filter(function(x) is.factor(x) || is.character(x), variables)
  x <- design_matrix(terms, frame, lapply(discrete, function(values) {
    stats::contr.treatment(levels(as.factor(values)), contrasts = FALSE)
  }))
  x[, attr(x, "assign") > 0, drop = FALSE]
}

# The core's `arguments` for the fit's own rows or for new ones, with their `names`.
gp_rows <- function(object, newdata, offset, trials = NULL) {
  if (is.null(newdata) || is.null(object[["terms"]])) {
    rows <- rows_for(object, newdata, offset, trials)
    rows$arguments$newdata <- core_dense(rows$arguments$newdata)
    return(rows)
  }
  frame <- new_frame(check_fit(object), newdata)
  if (is.null(offset)) offset <- new_offset(object, frame, newdata)
  if (is.null(trials)) trials <- new_trials(object, newdata, nrow(frame))
  list(
    arguments = list(fit = object, newdata = gp_inputs(frame), offset = offset, trials = trials),
    names = row.names(frame)
  )
}

predict.gkl_gp <- function(object, newdata = NULL, type = NULL,
                           se.fit = FALSE, # nolint: object_name_linter.
                           interval = "none", level = 0.95, offset = NULL, trials = NULL,
                           weights = NULL, ...) {
  refuse_dots(...)
  rows <- gp_rows(object, newdata, offset, trials)
  rows$arguments$weights <- weights
  request <- prediction_request(type, interval, level, se.fit)
  result <- call_core("gp_predict", c(rows$arguments, request))
  as_prediction(result, rows$names, rows$omitted)
}

fitted.gkl_gp <- function(object, ...) predict.gkl_gp(object, type = "response")

residuals.gkl_gp <- function(object, type = "deviance", ...) {
  refuse_dots(...)
  residuals <- call_core("gp_residuals", list(fit = check_fit(object), type = type))
  as_prediction(list(fit = residuals), own_row_names(object), object[["na.action"]])
}

gkl_loo.gkl_gp <- function(fit, ...) { # nolint: object_name_linter.
  refuse_dots(...)
  check_fit(fit)
  new_loo(call_core("gp_loo", list(fit = fit)), own_row_names(fit))
}

gkl_draws.gkl_gp <- function(fit, n = 4000, type = "link", # nolint: object_name_linter.
                             newdata = NULL, offset = NULL, trials = NULL, weights = NULL, ...) {
  refuse_dots(...)
  rows <- gp_rows(fit, newdata, offset, trials)
  rows$arguments$weights <- weights
  draws <- call_core("gp_draws", c(rows$arguments, list(n = n, type = type)))
  colnames(draws) <- rows$names
  draws
}

coef.gkl_gp <- function(object, ...) {
  about <- call_core("gp_summary", list(fit = object))
  stats::setNames(about$value, about$names)
}

nobs.gkl_gp <- function(object, ...) checked_fit(object)[["nobs"]]
