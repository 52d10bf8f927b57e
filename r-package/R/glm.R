# Fitting a model from a formula.

gkl_glm <- function(formula, family = gaussian(), data, weights, subset,
                    na.action, offset, contrasts = NULL, # nolint: object_name_linter.
                    prior = NULL, prior_intercept = NULL, aux = NULL, prior_spread = NULL,
                    method = "auto", covariance = "full", width = NULL, control = list(),
                    sparse = NULL, frequency, se, prior_group = NULL, prior_cor = NULL,
                    ziformula = NULL, dispformula = NULL, prior_zi = NULL, prior_disp = NULL) {
  require_arguments(c(formula = missing(formula)))
  call <- match.call()
  if (is.data.frame(family)) {
    abort("type", "family", "`family` is a data frame. As in glm(), name the argument `data`.")
  }
  if (!is.null(contrasts) && !is.list(contrasts)) {
    abort("type", "contrasts", "`contrasts` must be a list, named by factor.")
  }
  data <- if (!missing(data)) as_data(data)
  record <- fitted_family(family)
  formulas <- list(zi = ziformula, disp = dispformula)
  model <- glm_model(call, formula, formulas, data, contrasts, record, parent.frame())
  terms <- model$terms
  x <- design_matrix(terms, model$frame, model$contrasts, is_sparse_design(sparse, model$frame))
  frame <- own_frame(model$frame, x)
  parts <- model$parts
  options <- list(
    prior_group = by_group_name(prior_group, parts$groups), prior_cor = prior_cor,
    prior_zi = prior_zi, prior_disp = prior_disp,
    categories = if (is_categorical(record)) category_labels(.subset2(frame, 1))
  )
  fit <- withCallingHandlers(
    call_core("glm", c(model$arguments, options[!vapply(options, is.null, NA)], list(
      x = x, y = frame_response(frame, record), family = record, prior = prior,
      prior_intercept = prior_intercept, weights = .subset2(frame, "(weights)"),
      frequency = .subset2(frame, "(frequency)"), se = .subset2(frame, "(se)"),
      offset = stats::model.offset(frame), aux = aux, prior_spread = prior_spread,
      method = if (!identical(method, "glm.fit")) method, covariance = covariance, width = width,
      control = glm_control(control), names = colnames(x),
      terms = c("(Intercept)", attr(terms, "term.labels"))[attr(x, "assign") + 1],
      intercept = if (attr(terms, "intercept") == 1) "first" else "none"
    ))),
    gausskl_error_domain = function(error) {
      name_unusable_variable(frame, call)
      name_row_at_fault(error, frame)
    }
  )
  fit$data$x <- x
  fit <- c(fit, formula_fields(model, frame, parts), list(
    coefficients = stats::setNames(fit[["mean"]], fit[["names"]]), contrasts = attr(x, "contrasts")
  ))
  fit$parts <- parts
  new_fit(fit, formula_call(call, "gkl_glm", model, data, parts), "gkl_glm")
}

gkl_glmer <- function(formula, data, family = gaussian(), ...) {
  require_arguments(c(formula = missing(formula)))
  call <- match.call()
  refuse_lme4_arguments(names(call)[-1])
  # Arguments such as `weights` are code, which gkl_glm() must receive as it was written.
  call[[1]] <- quote(gausskl::gkl_glm)
  fit <- eval(call, parent.frame())
  fit$call[[1]] <- quote(gkl_glmer)
  fit
}

refuse_lme4_arguments <- function(names) {
  if (!all(nzchar(names))) abort("argument", "", "Name the arguments that follow `family`.")
  unknown <- names[is.na(pmatch(names, names(formals(gkl_glm))))]
  if (length(unknown) > 0) {
    is_lme4 <- unknown[1] %in% c("REML", "nAGQ", "start", "verbose", "devFunOnly")
    abort("argument", unknown[1], paste0(
      "`", unknown[1], "` is not an argument of gkl_glmer",
      if (is_lme4) ", which integrates over the variances instead of maximising. Leave it out", "."
    ))
  }
}

# The `terms_frame()` of a call, with the `contrasts` of the population's terms. If the model has
# more parts, it also has what `fitted_parts()` gives.
glm_model <- function(call, formula, formulas, data, contrasts, family, environment) {
  split <- split_formula(as_model_formula(formula, environment))
  terms <- formula_terms(split$population, data, placed_variables(split))
  predictors <- list()
  for (name in names(formulas)[!vapply(formulas, is.null, NA)]) {
    predictors[[name]] <- read_predictor(formulas[[name]], paste0(name, "formula"), terms)
  }
  has_parts <- length(split$added) + length(predictors) > 0
  extra <- if (has_parts) part_variables(split, predictors)
  keeps_levels <- is_categorical(family, "ordinal")
  model <- terms_frame(call, terms, data, environment, extra, keeps_levels)
  is_other <- names(contrasts) %in% names(model$extra)
  model$contrasts <- if (!any(is_other)) contrasts else if (!all(is_other)) contrasts[!is_other]
  if (has_parts) c(model, fitted_parts(split, predictors, model, contrasts)) else model
}

frame_response <- function(frame, family) {
  y <- .subset2(frame, 1)
  if (is_categorical(family)) return(category_codes(y, category_labels(y)))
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
    if (inherits(values, "Surv")) next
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

# The core counts the rows that were kept, and the user those of the data.
name_row_at_fault <- function(error, frame) {
  place <- regexpr("(?<=\\brow )[0-9]+", error$message, perl = TRUE)
  if (place < 0 || !isTRUE(error$argument %in% c("y", row_arguments))) {
    return()
  }
  number <- regmatches(error$message, place)
  label <- row.names(frame)[as.integer(number)]
  if (!is.na(label) && label != number) {
    if (!grepl("^[0-9]+$", label)) label <- dQuote(label, FALSE)
    regmatches(error$message, place) <- label
    stop(error)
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

formula.gkl_glm <- function(x, fixed.only = FALSE, ...) { # nolint: object_name_linter.
  whole <- check_fit(x)[["parts"]][["formula"]]
  if (is_flag(fixed.only, "fixed.only") || is.null(whole)) formula(x[["terms"]]) else whole
}

model.frame.gkl_glm <- function(formula, ...) check_fit(formula)[["model"]]
