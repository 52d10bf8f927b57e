# Fitting Gaussian processes.

gkl_gp <- function(x, ...) {
  has_formula <- "formula" %in% ...names()
  require_arguments(c(x = missing(x) && !has_formula))
  UseMethod("gkl_gp", if (has_formula) y ~ x else x)
}

gkl_gp.default <- function(x, y, family = gaussian(), kernel = kernel_se(ard = TRUE), mean = NULL,
                           weights = NULL, offset = NULL, aux = NULL, method = "auto",
                           control = list(), ..., frequency = NULL, se = NULL) {
  require_arguments(c(y = missing(y)))
  refuse_dots(...)
  inputs <- own_copy(core_dense(core_matrix(x, "x")))
  family <- fitted_family(family)
  fit <- call_core("gp", c(core_rows(y, family, weights, frequency, se, offset), list(
    x = inputs, family = family, kernel = portable(if (is.function(kernel)) kernel() else kernel),
    mean = mean, aux = aux, method = method, control = control, names = colnames(inputs)
  )))
  rownames(fit$data$x) <- if (NROW(inputs) == nrow(fit$data$x)) rownames(inputs)
  fit$kernel <- as_kernel(fit$kernel)
  fit$reading <- matrix_reading(x, y)
  fit$call <- portable_call(generic_call(match.call()), "gkl_gp", list(x = inputs))
  class(fit) <- "gkl_gp"
  fit
}

gkl_gp.formula <- function(formula, data = NULL, family = gaussian(),
                           kernel = kernel_se(ard = TRUE), ...,
                           weights, subset, na.action, offset, # nolint: object_name_linter.
                           frequency, se) {
  call <- generic_call(match.call())
  if (!is.null(data) && (inherits(data, "family") || is.function(data))) {
    abort("type", "data", "`data` is a family. Name the argument `family`.")
  }
  model <- model_frame(call, formula, data, parent.frame())
  frame <- own_frame(model$frame)
  family <- core_family(family)
  fit <- withCallingHandlers(
    gkl_gp.default(
      gp_inputs(frame), frame_response(frame, family), family, kernel,
      weights = frame[["(weights)"]], offset = stats::model.offset(frame),
      frequency = frame[["(frequency)"]], se = frame[["(se)"]], ...
    ),
    gausskl_error_domain = function(error) name_unusable_variable(frame, call)
  )
  fields <- c(formula_fields(model, frame), list(call = formula_call(call, "gkl_gp", model, data)))
  fit[names(fields)] <- fields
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

predict.gkl_gp <- function(object, newdata = NULL, type = NULL,
                           se.fit = FALSE, # nolint: object_name_linter.
                           interval = "none", level = 0.95, offset = NULL, trials = NULL,
                           weights = NULL, ...) {
  refuse_dots(...)
  request <- prediction_request(type, interval, level, se.fit)
  given <- list(offset = offset, trials = trials, weights = weights)
  rows <- rows_for(object, newdata, given, needs_of(request$type, request$interval))
  result <- call_core("gp_predict", c(rows$arguments, request))
  as_prediction(result, rows$names, rows$omitted)
}

fitted.gkl_gp <- function(object, ...) predict.gkl_gp(object, type = "response")

residuals.gkl_gp <- function(object, type = "deviance", ...) {
  refuse_dots(...)
  type <- pick_option(type, residual_types, "type")
  if (type == "quantile") return(quantile_residuals(object))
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
  given <- list(offset = offset, trials = trials, weights = weights)
  rows <- rows_for(fit, newdata, given, needs_of(type))
  draws <- call_core("gp_draws", c(rows$arguments, list(n = n, type = type)))
  colnames(draws) <- rows$names
  draws
}

gkl_hyper.gkl_gp <- function(fit, level = 0.95, ...) { # nolint: object_name_linter.
  refuse_dots(...)
  check_fit(fit)
  list2DF(call_core("gp_hyper", list(fit = fit, level = level)))
}

coef.gkl_gp <- function(object, ...) {
  about <- call_core("gp_summary", list(fit = object))
  stats::setNames(about$value, about$names)
}

nobs.gkl_gp <- function(object, ...) checked_fit(object)[["nobs"]]
