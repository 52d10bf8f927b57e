# Predictions, fitted values and residuals.

predict.gkl_fit <- function(object, newdata = NULL, type = NULL,
                            se.fit = FALSE, # nolint: object_name_linter.
                            interval = "none", level = 0.95, offset = NULL, trials = NULL,
                            na.action = na.pass, # nolint: object_name_linter.
                            weights = NULL,
                            re.form = NULL, allow.new.levels = FALSE, # nolint: object_name_linter.
                            times = NULL, p = NULL, ...) {
  refuse_dots(...)
  request <- prediction_request(type_for(object, type), interval, level, se.fit)
  of_time <- is.character(request$type) && isTRUE(request$type %in% c("survival", "quantile"))
  if (!of_time && !is.null(c(times, p))) {
    abort("argument", "type", "`times` and `p` need the `type` \"survival\" or \"quantile\".")
  }
  given <- list(offset = offset, trials = trials, weights = weights)
  needs <- if (of_time) "noise" else needs_of(request$type, request$interval)
  rows <- rows_for(object, newdata, given, needs, na.action, re.form, allow.new.levels)
  if (of_time) {
    return(predict_survival(rows, request, times, p))
  }
  result <- call_core("predict", c(rows$arguments, request))
  if (identical(request$type, "class") || !is.null(result[["columns"]])) {
    return(category_prediction(object, result, rows))
  }
  as_prediction(result, rows$names, rows$omitted)
}

prediction_request <- function(type, interval, level, se) {
  list(
    type = in_full(type, c("link", "response", "observation", "survival", "quantile")),
    interval = in_full(interval, c("none", "credible", "confidence", "prediction")),
    level = level, se = is_flag(se, "se.fit")
  )
}

# The core's prediction in the shapes of predict.lm(). `omitted` is the rows' na.action.
as_prediction <- function(result, rows = NULL, omitted = NULL) {
  fit <- result[["fit"]]
  if (is.null(result[["bounds"]])) {
    names(fit) <- rows
  } else {
    fit <- cbind(fit, result[["bounds"]])
    dimnames(fit) <- list(rows, c("fit", "lwr", "upr"))
  }
  fit <- stats::napredict(omitted, fit)
  if (is.null(result[["se"]])) {
    return(fit)
  }
  list(fit = fit, se.fit = stats::napredict(omitted, stats::setNames(result[["se"]], rows)))
}

# What a result needs of new rows, in the words of `rows_for()`.
needs_of <- function(type, interval = NULL) {
  is_word <- function(given, word) is.character(given) && identical(tolower(given), word)
  if (is_word(type, "log_lik")) {
    return("response")
  }
  if (is_word(type, "observation") || is_word(interval, "prediction")) "noise" else "mean"
}

fitted.gkl_fit <- function(object, re.form = NULL, ...) { # nolint: object_name_linter.
  predict.gkl_fit(object, type = "response", re.form = re.form)
}

residuals.gkl_fit <- function(object, type = "deviance", ...) {
  refuse_dots(...)
  if (missing(type) && has_predictors(object)) type <- "pearson"
  type <- pick_option(type, residual_types, "type")
  if (type == "quantile") return(quantile_residuals(object))
  residuals <- call_core("residuals", list(fit = check_fit(object), type = type))
  if (is.matrix(residuals)) return(category_residuals(object, residuals))
  stats::naresid(object[["na.action"]], stats::setNames(residuals, own_row_names(object)))
}

# R's users abbreviate options. What matches none is left for the core to refuse.
in_full <- function(word, choices) {
  found <- if (is.character(word)) choices[pmatch(tolower(word), choices)]
  if (length(found) == 1 && !is.na(found)) found else word
}

print_lines <- function(lines) writeLines(strwrap(lines, getOption("width"), exdent = 2))
