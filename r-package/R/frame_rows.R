# The steps of model.frame(), on a plain list of columns. model.frame() itself takes a sixth of the
# time of a small fit, and its errors name no argument.

# The value of `code`, which runs what the user gave as `argument`.
blaming <- function(argument, code) {
  withCallingHandlers(code, error = function(error) {
    if (inherits(error, "gausskl_error")) return()
    abort("argument", argument, paste0("In `", argument, "`: ", conditionMessage(error)))
  })
}

check_column <- function(values, count, label, argument) {
  if (is.null(values) || !is.atomic(values)) {
    abort("type", argument, paste0(
      "`", label, "` must be a vector or a matrix, but has the type ", typeof(values), "."
    ))
  }
  rows <- c(attr(values, "dim"), length(values))[1]
  if (rows != count) {
    abort("shape", argument, paste0(
      "`", label, "` has ", rows, " rows, but the response has ", count, "."
    ))
  }
  values
}

# The formula's variables, with the attributes `row.names` and `terms`. The terms gain `predvars`.
formula_columns <- function(terms, data) {
  variables <- attr(terms, "variables")
  is_new <- is.null(attr(terms, "predvars"))
  predvars <- if (is_new) variables else attr(terms, "predvars")
  columns <- blaming("formula", eval(predvars, data, environment(terms)))
  count <- NROW(columns[[1]])
  labels <- labels_of(variables_of(terms))
  for (k in seq_along(columns)) {
    code <- variables[[k + 1]]
    check_column(columns[[k]], count, labels[k], "formula")
    if (is_new && is.call(code)) predvars[[k + 1]] <- stats::makepredictcall(columns[[k]], code)
  }
  attr(terms, "predvars") <- predvars
  y <- columns[[1]]
  rows <- .row_names_info(data, 0L)
  if (is.null(rows)) rows <- if (is.matrix(y)) rownames(y) else names(y)
  if (length(rows) != count || is.integer(rows) && anyNA(rows)) rows <- .set_row_names(count)
  attributes(columns) <- list(names = labels, terms = terms, row.names = rows)
  columns
}

# In the order of ?model.frame: the call's, the data's, the option's, and na.fail().
na_action_of <- function(call, data, environment) {
  if ("na.action" %in% names(call)) {
    return(blaming("na.action", eval(call[["na.action"]], environment)))
  }
  own <- attr(data, "na.action")
  if (is.null(own) || mode(own) == "numeric") getOption("na.action", "na.fail") else own
}

kept_rows <- function(columns, subset, na_action) {
  if (!is.null(subset)) {
    frame <- structure(columns, class = "data.frame")
    columns <- unclass(blaming("subset", frame[subset, , drop = FALSE]))
  }
  # na.omit() copies the whole frame even if nothing is missing.
  if (is.null(na_action) || identical(na_action, "na.omit") && !anyNA(columns, TRUE)) {
    return(columns)
  }
  na_action <- as_function(na_action, "na.action", asNamespace("stats"))
  frame <- blaming("na.action", na_action(structure(columns, class = "data.frame")))
  if (!is_table(frame) || !identical(names(frame), names(columns))) {
    abort("type", "na.action", "`na.action` must return a model frame with the same columns.")
  }
  kept <- unclass(frame)
  attr(kept, "terms") <- attr(columns, "terms")
  for (k in special_columns(columns)) kept[[k]] <- with_lost_attributes(kept[[k]], columns[[k]])
  kept
}

# Taking rows strips most attributes. Those that do not depend on the rows still hold.
with_lost_attributes <- function(taken, whole) {
  about <- attributes(whole)
  about$class <- setdiff(about[["class"]], c("ts", "mts"))
  lost <- setdiff(names(about), c(names(attributes(taken)), "names", "dim", "dimnames", "tsp"))
  for (name in lost) attr(taken, name) <- about[[name]]
  taken
}

with_data_classes <- function(terms, columns) {
  classes <- rep("numeric", length(columns))
  names(classes) <- names(columns)
  for (k in special_columns(columns)) classes[k] <- stats::.MFclass(columns[[k]])
  attr(terms, "dataClasses") <- classes # nolint: object_name_linter.
  terms
}
