# Predictions, fitted values and residuals.

predict.gkl_fit <- function(object, newdata = NULL, type = NULL,
                            se.fit = FALSE, # nolint: object_name_linter.
                            interval = "none", level = 0.95, offset = NULL, trials = NULL,
                            na.action = na.pass, weights = NULL, ...) { # nolint: object_name_linter.
  refuse_dots(...)
  rows <- rows_for(object, newdata, offset, trials, na_action = na.action)
  rows$arguments$weights <- weights
  request <- prediction_request(type, interval, level, se.fit)
  as_prediction(call_core("predict", c(rows$arguments, request)), rows$names, rows$omitted)
}

prediction_request <- function(type, interval, level, se) {
  list(
    type = in_full(type, c("link", "response", "observation")),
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

# The core's `arguments` for the fit's own rows or for new ones, with their `names` and those
# `omitted`. With `response`, the new rows' observed responses are read too.
rows_for <- function(object, newdata, offset, trials, response = FALSE, na_action = na.pass) {
  arguments <- list(fit = check_fit(object), offset = offset, trials = trials)
  if (is.null(newdata)) {
    return(list(
      arguments = arguments, names = own_row_names(object), omitted = object[["na.action"]]
    ))
  }
  if (!inherits(object, "gkl_glm")) {
    arguments$newdata <- new_matrix(object, newdata)
    return(list(arguments = arguments, names = rownames(arguments$newdata)))
  }
  frame <- new_frame(object, newdata, response)
  if (is.null(offset)) offset <- new_offset(object, frame, newdata)
  if (is.null(trials) && !response) trials <- new_trials(object, newdata, nrow(frame))
  if (!identical(na_action, na.pass)) {
    frame[["(offset)"]] <- offset
    frame[["(trials)"]] <- trials
    frame <- as_function(na_action, "na.action")(frame)
    if (!is_table(frame)) abort("type", "na.action", "`na.action` must return a model frame.")
    offset <- frame[["(offset)"]]
    trials <- frame[["(trials)"]]
  }
  arguments <- list(
    fit = object, newdata = new_design(object, frame), offset = offset, trials = trials
  )
  if (response) arguments$y <- new_response(object, frame)
  list(arguments = arguments, names = row.names(frame), omitted = attr(frame, "na.action"))
}

# A factor keeps the meaning that its levels had in the fit.
new_response <- function(object, frame) {
  fitted <- object[["model"]][[1]]
  if (is.factor(fitted) || is.character(fitted)) {
    frame[[1]] <- with_levels(frame[[1]], levels(as.factor(fitted)), names(frame)[1])
  }
  frame_response(frame, object[["likelihood"]])
}

# Binomial trials, if `newdata` gives them all in the way that the fit's data did.
new_trials <- function(object, newdata, count) {
  y <- object[["model"]][[1]]
  if (!identical(object[["likelihood"]][["family"]], "binomial") || !is.numeric(y)) {
    return(NULL)
  }
  given <- object[["call"]][["weights"]]
  if (NCOL(y) == 2) {
    given <- call("rowSums", object[["terms"]][[2]])
  } else if (is.null(given) || all(y %in% 0:1)) {
    return(NULL)
  }
  is_found <- all(all.vars(given) %in% names(newdata))
  trials <- if (is_found) eval(given, newdata, environment(object[["terms"]]))
  if (length(trials) == count && !anyNA(trials)) trials
}

new_design <- function(object, frame) {
  terms <- attr(frame, "terms")
  if (!isS4(object[["data"]][["x"]])) {
    return(design_matrix(terms, frame, object[["contrasts"]]))
  }
  # sparse.model.matrix() fails on fewer than two rows, and takes a missing level for the first.
  count <- nrow(frame)
  padded <- if (count < 2) frame[c(1, 1), , drop = FALSE] else frame
  x <- design_matrix(terms, padded, object[["contrasts"]], sparse = TRUE)
  if (count < 2) x <- x[seq_len(count), , drop = FALSE]
  incomplete <- which(!stats::complete.cases(frame))
  if (length(incomplete) > 0) x[incomplete, 1] <- NA
  x
}

# Columns that carry the fit's names are matched by name, and a vector is one row.
new_matrix <- function(object, newdata) {
  x <- core_matrix(newdata, "newdata")
  wanted <- object[["names"]]
  if (is.atomic(x) && is.null(dim(x)) && length(wanted) > 1 && length(x) < 2^31) x <- t(x)
  by_name <- !anyDuplicated(wanted) && all(wanted %in% colnames(x))
  if (by_name && !identical(wanted, colnames(x))) x[, wanted, drop = FALSE] else x
}

own_row_names <- function(object) {
  frame <- object[["model"]]
  if (is.null(frame)) rownames(object[["data"]][["x"]]) else row.names(frame)
}

fitted.gkl_fit <- function(object, ...) predict.gkl_fit(object, type = "response")

residuals.gkl_fit <- function(object, type = "deviance", ...) {
  refuse_dots(...)
  residuals <- call_core("residuals", list(
    fit = check_fit(object), type = in_full(type, c("deviance", "pearson", "response"))
  ))
  stats::naresid(object[["na.action"]], stats::setNames(residuals, own_row_names(object)))
}

# R's users abbreviate options. What matches none is left for the core to refuse.
in_full <- function(word, choices) {
  found <- if (is.character(word)) choices[pmatch(tolower(word), choices)]
  if (length(found) == 1 && !is.na(found)) found else word
}

print_lines <- function(lines) writeLines(strwrap(lines, getOption("width"), exdent = 2))
