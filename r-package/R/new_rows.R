# Reading new rows as a fit read its own. What cannot be found is an error, never a default.

# The core's `arguments` for the fit's own rows or for new ones, with their `names` and those
# `omitted`. `given` holds the user's `offset`, `trials`, `weights` and `y`. `needs` is "mean",
# "noise" if the result depends on the rows' trials or precisions, or "response" if also on `y`.
rows_for <- function(object, newdata, given, needs = "mean", na_action = na.pass,
                     re.form = NULL, allow.new.levels = FALSE) { # nolint: object_name_linter.
  check_fit(object)
  groups <- chosen_groups(object, re.form)
  allow_new <- is_flag(allow.new.levels, "allow.new.levels")
  given <- lapply(given[!vapply(given, is.null, NA)], plain_values)
  if (!is.null(given[["y"]])) given$y <- new_response(object, given[["y"]], "y")
  if (is.null(newdata)) {
    rows <- list(names = own_row_names(object), omitted = object[["na.action"]])
    if (!is.null(re.form) && length(groups) > 0) given$groups <- own_groups(object, groups)
  } else if (is.null(object[["terms"]])) {
    given$newdata <- new_matrix(object, newdata)
    rows <- list(names = rownames(given[["newdata"]]))
  } else {
    rows <- formula_rows(with_reading(object), new_table(newdata), given, needs, na_action, groups)
    given <- c(rows$arguments, new_parts(object, rows$frame, groups, allow_new))
  }
  if (inherits(object, "gkl_gp")) given$newdata <- core_dense(given[["newdata"]])
  rows$arguments <- c(list(fit = object), with_paired_response(given))
  rows
}

# The core's arguments for the other parts of the model, in the rows of a `new_frame()`.
new_parts <- function(object, frame, groups, allow_new) {
  parts <- object[["parts"]]
  arguments <- c(
    list(
      groups = group_arguments(groups, frame, allow_new),
      smooths = smooth_arguments(parts[["smooths"]], frame, "newdata")
    ),
    lapply(parts[["predictors"]], function(design) {
      predictor_argument(design, part_design(design, frame), frame)[c("x", "offset")]
    })
  )
  arguments[lengths(arguments) > 0]
}

formula_rows <- function(object, newdata, given, needs, na_action, groups) {
  reads_response <- needs == "response" && is.null(given[["y"]])
  groups <- wanted_groups(groups)
  refuse_absent_groups(object, newdata, groups, "To predict without groups, set `re.form = NA`.")
  extra <- c(design_labels(object[["parts"]], groups), unlist(lapply(groups, `[[`, "labels")))
  frame <- new_frame(object, newdata, reads_response, is.null(given[["offset"]]), extra)
  count <- nrow(frame)
  if (is.null(given[["offset"]])) given$offset <- new_offset(object, frame, newdata)
  if (reads_response) given$y <- new_response(object, frame[[1]], names(frame)[1])
  if (needs != "mean" && is.null(given[["trials"]]) && is.null(given[["weights"]])) {
    if (NCOL(given[["y"]]) != 2) given$trials <- new_trials(object, newdata, count)
    given$weights <- new_precisions(object, newdata, count)
  }
  if (reads_response && is_binomial(object)) given <- shares_as_successes(given)
  if (!identical(na_action, na.pass)) {
    by_row <- names(given)[vapply(given, function(x) is.atomic(x) && NROW(x) == count, NA)]
    for (name in by_row) frame[[paste0("(", name, ")")]] <- given[[name]]
    frame <- as_function(na_action, "na.action")(frame)
    if (!is_table(frame)) abort("type", "na.action", "`na.action` must return a model frame.")
    for (name in by_row) given[[name]] <- frame[[paste0("(", name, ")")]]
  }
  given$newdata <- if (inherits(object, "gkl_gp")) gp_inputs(frame) else new_design(object, frame)
  omitted <- attr(frame, "na.action")
  list(arguments = given, frame = frame, names = row.names(frame), omitted = omitted)
}

new_table <- function(newdata) {
  if (is.matrix(newdata)) newdata <- as.data.frame(newdata)
  if (is.environment(newdata)) newdata <- as.list(newdata)
  if (!is.list(newdata)) abort("type", "newdata", "`newdata` must be a data frame.")
  newdata
}

absent_columns <- function(object, newdata, code) {
  used <- all.vars(code)
  used[used %in% c(object[["columns"]], names(object[["model"]])) & !used %in% names(newdata)]
}

# The value of `code` in new rows. `direct` names the variables that it only passes on.
evaluate_in <- function(object, newdata, code, direct = NULL) {
  used <- all.vars(code)
  columns <- .subset(newdata, used[used %in% names(newdata)])
  kinds <- object[["reading"]][["kinds"]]
  for (name in names(columns)[names(columns) %in% object[["columns"]]]) {
    values <- columns[[name]]
    kind <- kinds[[name]]
    if (is.null(kind) && is.numeric(values) && is.null(attributes(values))) next
    values <- read_as(values, kind, name)
    columns[[name]] <- if (name %in% direct) values else as_operand(values, kind, name, code)
  }
  eval(code, columns, environment(object[["terms"]]))
}

# A function in a formula must meet the type, and the order of levels, that it met in the fit.
as_operand <- function(values, kind, name, code) {
  if ("factor" %in% kind[["class"]]) {
    levels <- kind[["levels"]]
    reads_codes <- "ordered" %in% kind[["class"]] ||
      any(c("as.numeric", "as.integer", "as.double", "unclass", "[") %in% all.names(code))
    if (!reads_codes) levels <- union(levels, as.character(values[!is.na(values)]))
    return(structure(with_levels(values, levels, name), class = kind[["class"]]))
  }
  if (is.factor(values)) values <- as.character(values)
  if (!is.character(values) || identical(kind[["type"]], "character")) {
    return(values)
  }
  parsed <- suppressWarnings(as.vector(values, c(kind[["type"]], "numeric")[1]))
  if (any(is.na(parsed) & !is.na(values))) {
    abort("type", "newdata", paste0("`", name, "` in `newdata` is text, but was not in the fit."))
  }
  parsed
}

# The model frame of new rows. Missing values stay. Without `offsets`, the formula's are 0.
# `extra` has the labels of the columns that other parts of the model need.
new_frame <- function(object, newdata, response = FALSE, offsets = TRUE, extra = NULL) {
  terms <- object[["terms"]]
  labels <- names(object[["model"]])[seq_len(length(attr(terms, "variables")) - 1)]
  if (!response) {
    terms <- stats::delete.response(terms)
    labels <- labels[-1]
  }
  code <- attr(terms, "predvars")
  if (!offsets) code[setdiff(attr(terms, "offset"), match(extra, labels)) + 1] <- list(0)
  extra <- setdiff(extra, labels)
  # A column that only names groups may have new levels, and be of any type.
  is_group <- c(logical(length(labels)), !extra %in% design_labels(object[["parts"]]))
  if (length(extra) > 0) {
    code <- as.call(c(as.list(code), unname(fitted_codes(object)[extra])))
    labels <- c(labels, extra)
  }
  absent <- absent_columns(object, newdata, code)
  if (length(absent) > 0) {
    abort("argument", "newdata", paste0("`newdata` has no column `", absent[1], "`."))
  }
  parts <- as.list(code)[-1]
  operands <- all.vars(as.expression(parts[vapply(parts, is.call, NA)]))
  frame <- evaluate_in(object, newdata, code, labels[!labels %in% operands])
  rows <- if (is.data.frame(newdata)) {
    .row_names_info(newdata, 0L)
  } else {
    sized <- if (any(vapply(parts, is.language, NA))) frame[vapply(parts, is.language, NA)]
    .set_row_names(NROW(c(sized, newdata, list(NULL))[[1]]))
  }
  count <- if (is.data.frame(newdata)) .row_names_info(newdata, 2L) else abs(c(rows, 0, 0)[2])
  for (k in seq_along(frame)) {
    values <- if (is.language(parts[[k]])) frame[[k]] else rep(frame[[k]], count)
    if (!is.atomic(values) || NROW(values) != count) {
      abort("argument", "newdata", paste0(
        "`newdata` must give `", labels[k], "` one value for each row."
      ))
    }
    frame[[k]] <- if (is_group[k]) values else as_fitted_column(values, object, labels[k])
  }
  attributes(frame) <- list(names = labels, row.names = rows, class = "data.frame", terms = terms)
  frame
}

as_fitted_column <- function(values, object, name) {
  if (inherits(values, "Surv")) {
    return(values)
  }
  levels <- object[["xlevels"]][[name]]
  if (!is.null(levels)) {
    return(with_levels(values, levels, name))
  }
  fitted <- .subset2(object[["model"]], name)
  if (is.numeric(fitted) && is.numeric(values) && is.null(c(attributes(values), dim(fitted)))) {
    return(values)
  }
  values <- plain_values(read_as(values, object[["reading"]][["kinds"]][[name]], name))
  if (is.factor(fitted) || is.character(fitted)) values else with_shape(values, fitted, name)
}

with_shape <- function(values, fitted, name) {
  is_number <- function(x) mode(x) == "numeric" && !is.factor(x)
  if (is.logical(values) && is_number(fitted)) storage.mode(values) <- "double"
  is_alike <- is_number(values) == is_number(fitted) && mode(values) == mode(fitted)
  if (!is_alike || NCOL(values) != NCOL(fitted)) {
    abort("type", "newdata", paste0(
      "`", name, "` was fitted as ", stats::.MFclass(fitted), ", but is ", stats::.MFclass(values),
      " in `newdata`."
    ))
  }
  if (NCOL(values) > 1) by_column_name(values, colnames(fitted)) else values
}

# The value in new rows of code from the fit's call. `argument` is what the user may give instead.
new_values <- function(object, newdata, code, count, what, argument, kind = NULL) {
  absent <- absent_columns(object, newdata, code)
  values <- if (length(absent) == 0) evaluate_in(object, newdata, code)
  if (!any(all.vars(code) %in% names(newdata))) {
    values <- if (length(unique(values)) == 1) rep(values[1], count)
  }
  if (is.null(values) || length(values) != count) {
    shown <- strtrim(deparse(code, 500, nlines = 1), 60)
    abort("argument", argument, paste0(
      "The fit's ", what, ", `", shown, "`, cannot be computed from `newdata`",
      if (length(absent) > 0) paste0(", which has no column `", absent[1], "`"),
      ". Add the variables there, or give `", argument, "`."
    ))
  }
  if (is.call(code)) values <- read_as(values, kind, deparse(code, 500, nlines = 1))
  values
}

new_argument <- function(object, newdata, name, count, what, argument) {
  reading <- object[["reading"]]
  code <- reading[["arguments"]][[name]]
  kind <- reading[["kinds"]][[paste0("(", name, ")")]]
  if (!is.null(code)) new_values(object, newdata, code, count, what, argument, kind)
}

# The offsets of the formula and of the call.
new_offset <- function(object, frame, newdata) {
  offset <- stats::model.offset(frame)
  given <- plain_values(new_argument(object, newdata, "offset", nrow(frame), "offset", "offset"))
  if (is.null(given)) offset else if (is.null(offset)) given else given + offset
}

is_binomial <- function(object) {
  family <- object[["likelihood"]][["family"]]
  identical(family, "binomial") || identical(family, "betabinomial") ||
    is.function(family) && NCOL(object[["data"]][["y"]]) == 2
}

# Trials are found in the way that the fit's data gave them.
new_trials <- function(object, newdata, count) {
  y <- object[["model"]][[1]]
  if (!is_binomial(object) || !is.numeric(y)) {
    return(NULL)
  }
  response <- attr(object[["terms"]], "predvars")[[2]]
  weights <- object[["reading"]][["arguments"]][["weights"]]
  code <- if (NCOL(y) == 2) trials_code(response) else weights
  # Weights on a response of 0 and 1 count copies of a row.
  are_copies <- NCOL(y) == 1 && call_name(response) != "/" && all(y %in% 0:1)
  is_optional <- isFALSE(object[["has_weights"]]) && NCOL(y) == 2
  if (is.null(code) || are_copies || is_optional && length(absent_columns(object, newdata, code))) {
    return(NULL)
  }
  plain_values(new_values(object, newdata, code, count, "trials", "trials"))
}

# In cbind(k, m - k) the trials are m, so new rows need no successes.
trials_code <- function(response) {
  bare <- function(code) if (call_name(code) == "(") bare(code[[2]]) else code
  if (call_name(response) == "cbind" && length(response) == 3) {
    counts <- lapply(as.list(response)[-1], bare)
    for (k in 1:2) {
      rest <- counts[[k]]
      is_rest <- call_name(rest) == "-" && length(rest) == 3
      if (is_rest && identical(bare(rest[[3]]), counts[[3 - k]])) return(rest[[2]])
    }
  }
  call("rowSums", response)
}

new_precisions <- function(object, newdata, count) {
  if (is_binomial(object) || !isTRUE(object[["has_weights"]])) {
    return(NULL)
  }
  se <- new_argument(object, newdata, "se", count, "standard errors", "weights")
  if (is.null(se)) {
    return(plain_values(new_argument(object, newdata, "weights", count, "weights", "weights")))
  }
  se <- in_response_units(se, object[["reading"]][["kinds"]][[names(object[["model"]])[1]]])
  if (!is.numeric(se) || any(se <= 0, na.rm = TRUE)) {
    abort("domain", "newdata", "The standard errors in `newdata` must be positive numbers.")
  }
  1 / se^2
}

# A response that was read as a share of its trials.
shares_as_successes <- function(given) {
  counts <- given[names(given) %in% c("trials", "weights")]
  trials <- if (all(vapply(counts, is.numeric, NA))) unlist(counts, use.names = FALSE)
  if (NCOL(given$y) == 1 && is.numeric(trials) && length(trials) %in% c(1, length(given$y))) {
    successes <- given$y * trials
    # Shares are often stored to a few digits. The core refuses what is further from a count.
    is_near <- which(abs(successes - round(successes)) <= 1e-3 + 1e-7 * trials)
    successes[is_near] <- round(successes[is_near])
    given[c("y", "trials", "weights")] <- list(successes, trials, NULL)
  }
  given
}

# The core takes the trials of observed rows beside their successes.
with_paired_response <- function(given) {
  y <- given[["y"]]
  trials <- given[["trials"]]
  is_pair <- is.numeric(trials) && (is.numeric(y) || is.logical(y)) && NCOL(y) == 1
  if (is_pair && length(trials) %in% c(1, length(y))) {
    given$y <- matrix(c(y, rep_len(trials, length(y))), ncol = 2)
    given$trials <- NULL
  }
  given
}

# A factor keeps the meaning that its levels had in the fit.
new_response <- function(object, y, name) {
  if (!is.null(categories_of(object))) return(category_codes(y, categories_of(object), name))
  fitted <- object[["model"]][[1]]
  levels <- if (is.factor(fitted) || is.character(fitted)) levels(as.factor(fitted))
  if (is.null(fitted)) levels <- object[["reading"]][["levels"]]
  if (!is.null(levels) && (is.factor(y) || is.character(y))) y <- with_levels(y, levels, name)
  core_response(y, object[["likelihood"]])
}

# A vector is one row.
new_matrix <- function(object, newdata) {
  wanted <- object[["names"]]
  kinds <- object[["reading"]][["kinds"]]
  if (is.data.frame(newdata)) {
    newdata <- by_column_name(as.data.frame(newdata), wanted)
    for (k in seq_len(if (ncol(newdata) == length(wanted)) ncol(newdata) else 0)) {
      newdata[[k]] <- read_as(newdata[[k]], kinds[[wanted[k]]], names(newdata)[k])
    }
  } else if (inherits(newdata, "units") || !is.null(object[["reading"]][["kind"]])) {
    newdata <- read_as(newdata, object[["reading"]][["kind"]], "x")
  }
  x <- core_matrix(newdata, "newdata")
  if (is.atomic(x) && is.null(dim(x)) && length(wanted) > 1 && length(x) < 2^31) x <- t(x)
  by_column_name(x, wanted)
}

# Columns that carry the `wanted` names are matched by name, and others go by position. A name that
# contradicts its position shows that position cannot be trusted.
by_column_name <- function(x, wanted) {
  given <- colnames(x)
  if (is.null(given) || is.null(wanted) || identical(given, wanted) || anyDuplicated(wanted)) {
    return(x)
  }
  if (all(wanted %in% given)) {
    return(x[, match(wanted, given), drop = FALSE])
  }
  places <- match(given, wanted, incomparables = "")
  # Names that a fit made up for unnamed columns are no evidence.
  is_renamed <- any(!is.na(places)) && all(nzchar(c(given, wanted))) &&
    !any(grepl("^([xV]?[0-9]+|[(]Intercept[)])$", setdiff(wanted, given)))
  if (is_renamed || any(places != seq_along(given), na.rm = TRUE)) {
    abort("argument", "newdata", paste0(
      "`newdata` has no column `", setdiff(wanted, given)[1], "`."
    ))
  }
  x
}

own_row_names <- function(object) {
  frame <- object[["model"]]
  if (is.null(frame)) rownames(object[["data"]][["x"]]) else row.names(frame)
}
