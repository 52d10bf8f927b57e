# Fitting a model from a formula.

gkl_glm <- function(formula, family = gaussian(), data, weights, subset,
                    na.action, offset, contrasts = NULL, # nolint: object_name_linter.
                    prior = NULL, prior_intercept = NULL, aux = NULL, prior_spread = NULL,
                    method = "auto", covariance = "full", width = NULL, control = list(),
                    sparse = FALSE, frequency, se) {
  require_arguments(c(formula = missing(formula)))
  call <- match.call()
  if (is.data.frame(family)) {
    abort("type", "family", "`family` is a data frame. As in glm(), name the argument `data`.")
  }
  if (!is.null(contrasts) && !is.list(contrasts)) {
    abort("type", "contrasts", "`contrasts` must be a list, named by factor.")
  }
  if (missing(data)) data <- NULL
  model <- model_frame(call, formula, data, parent.frame())
  terms <- model$terms
  x <- design_matrix(terms, model$frame, contrasts, is_flag(sparse, "sparse"))
  frame <- own_frame(model$frame, x)
  record <- fitted_family(family)
  fit <- withCallingHandlers(
    call_core("glm", list(
      x = x, y = frame_response(frame, record), family = record, prior = prior,
      prior_intercept = prior_intercept, weights = .subset2(frame, "(weights)"),
      frequency = .subset2(frame, "(frequency)"), se = .subset2(frame, "(se)"),
      offset = stats::model.offset(frame), aux = aux, prior_spread = prior_spread,
      method = if (!identical(method, "glm.fit")) method, covariance = covariance, width = width,
      control = glm_control(control), names = colnames(x),
      terms = c("(Intercept)", attr(terms, "term.labels"))[attr(x, "assign") + 1],
      intercept = if (attr(terms, "intercept") == 1) "first" else "none"
    )),
    gausskl_error_domain = function(error) name_unusable_variable(frame, call)
  )
  fit$data$x <- x
  fit <- c(fit, formula_fields(model, frame), list(
    coefficients = stats::setNames(fit[["mean"]], fit[["names"]]), contrasts = attr(x, "contrasts")
  ))
  new_fit(fit, formula_call(call, "gkl_glm", model, data), "gkl_glm")
}

frame_response <- function(frame, family) {
  y <- .subset2(frame, 1)
  if (is.character(y)) {
    y <- factor(y)
    if (nlevels(y) != 2 && is_binomial_family(family)) {
      abort("domain", "data", paste0(
        "`", names(frame)[1], "` is text, so it must have two values, but has ", nlevels(y), ": ",
        toString(dQuote(levels(y), FALSE), width = 100), ". Give a factor or a logical response."
      ))
    }
  }
  core_response(y, family)
}

# The core knows only the numbers of rows and columns, which mean little to the user of a formula.
name_unusable_variable <- function(frame, call) {
  for (name in names(frame)) {
    values <- frame[[name]]
    unusable <- which(is.na(values) | is.infinite(values))
    if (length(unusable) > 0) {
      row <- row.names(frame)[(unusable[1] - 1) %% nrow(frame) + 1]
      message <- paste0(
        "`", name, "` must be finite, but is ", values[unusable[1]], " in row ", row, "."
      )
      stop(errorCondition(
        message,
        argument = "data", class = c("gausskl_error_domain", "gausskl_error"), call = call
      ))
    }
  }
}

# glm.control() bounds a change in deviance, which is the square of one in posterior sds. Its
# default `maxit` counts Newton steps, which are fewer than ours, so it is not taken as a limit.
glm_control <- function(control) {
  if (!is.list(control) || !any(c("epsilon", "trace") %in% names(control))) {
    return(control)
  }
  settings <- do.call(stats::glm.control, control)
  list(
    tolerance = if (settings$epsilon != 1e-8) sqrt(settings$epsilon),
    maxit = if (settings$maxit != 25) settings$maxit
  )
}

formula.gkl_glm <- function(x, ...) formula(check_fit(x)[["terms"]])

model.frame.gkl_glm <- function(formula, ...) check_fit(formula)[["model"]]
