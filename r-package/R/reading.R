# What a formula fit keeps of its data and workspace, to read new rows as it read its own.

# In `I(x - mean(x))`, the mean is that of the fitted rows for good.
summary_functions <- c(
  "mean", "weighted.mean", "median", "sd", "var", "mad", "IQR", "quantile", "min", "max", "range",
  "sum", "levels"
)

# Where a formula's names are looked up.
data_scope <- function(data, terms) {
  if (is.environment(data)) {
    return(data)
  }
  columns <- as.list(data)
  columns <- columns[nzchar(names(columns)) & !duplicated(names(columns))]
  list2env(columns, parent = environment(terms))
}

# The state of `settle()`: which names have a value for each of the data's `count` rows, and the
# `outside` values, which have one too but come from no such name, as `other$x` does.
new_settling <- function(data, terms) {
  scope <- data_scope(data, terms)
  value_of <- function(code) {
    tryCatch(suppressWarnings(eval(code, scope)), error = function(error) NULL)
  }
  count <- NROW(value_of(terms[[2]]))
  is_column <- function(name) {
    if (name %in% names(data) && (is.data.frame(data) || count == 1)) return(TRUE)
    value <- value_of(as.name(name))
    is_vector <- is.atomic(value) || inherits(value, "POSIXlt") || name %in% names(data)
    is_vector && NROW(value) == count && (count > 1 || is.null(data))
  }
  list2env(list(
    scope = scope, value_of = value_of, count = count, outside = list(),
    columns_in = function(code) Filter(is_column, free_names(code)$values)
  ))
}

# `code`, with all that does not depend on the row replaced by its value.
settle <- function(code, state, is_whole = TRUE) {
  name <- call_name(code)
  if (!is.call(code) || name %in% c("function", "~", "quote")) {
    return(if (is.call(code)) portable_code(code) else code)
  }
  if (name %in% summary_functions || length(state$columns_in(code)) == 0) {
    value <- state$value_of(code)
    if (is.atomic(value) && length(value) > 0) return(settled_value(value, code, state, is_whole))
  }
  for (k in seq_along(code)[-1]) {
    if (is.call(code[[k]])) code[[k]] <- settle(code[[k]], state, FALSE)
  }
  # R picks the unit of a difference between times by its size.
  if (name %in% c("-", "difftime")) {
    is_time <- function(column) inherits(state$value_of(as.name(column)), "POSIXt")
    value <- if (any(vapply(state$columns_in(code), is_time, NA))) state$value_of(code)
    if (inherits(value, "difftime")) code <- call("units<-", code, units(value))
  }
  code
}

settled_value <- function(value, code, state, is_whole) {
  is_by_row <- NROW(value) == state$count && !call_name(code) %in% summary_functions &&
    (is_whole || length(all.vars(code)) > 0)
  if (!is_by_row) {
    return(own_copy(value))
  }
  if (!is.matrix(value) && length(all.vars(code)) < 2 && !"$" %in% all.names(code)) {
    if (length(unique(value)) == 1) return(value[1])
  }
  # It belongs to the fitted rows, so new rows must bring a column of this name.
  label <- strtrim(deparse(code, 500, nlines = 1), 200)
  state$outside[[label]] <- value
  as.name(label)
}

# The `terms` with a small environment, the `columns` that new rows may be asked for, and the
# `reading`: the columns' kinds, the `arguments` to evaluate in new rows, and the `variables` behind
# transformed predictors, for the fitted `rows`. `frame` is the model frame as a plain list.
describe_reading <- function(frame, data, arguments, rows) {
  terms <- attr(frame, "terms")
  codes <- c(as.vector(attr(terms, "predvars"), "list")[-1], arguments)
  is_plain <- are_names(codes)
  columns <- all.vars(as.vector(codes[is_plain], "expression"), unique = FALSE)
  count <- length(codes) - length(arguments)
  values <- frame[c(names(frame)[seq_len(count)], sprintf("(%s)", names(arguments)))]
  names(values)[is_plain] <- columns
  variables <- list()
  scope <- shared_scope(environment(terms))
  if (!all(is_plain)) {
    state <- new_settling(data, terms)
    codes[!is_plain] <- lapply(codes[!is_plain], function(code) {
      if (is.call(code)) settle(code, state) else settled_value(code, quote(`(given)`), state, TRUE)
    })
    state$scope <- list2env(state$outside, parent = state$scope)
    names <- free_names(as.call(c(quote(list), unname(codes[!is_plain]))))
    used <- unlist(lapply(codes, state$columns_in))
    used <- union(intersect(names$values, names(state$outside)), used)
    raw <- mget(intersect(used, names$values), state$scope, inherits = TRUE)
    values[names(raw)] <- raw
    columns <- union(columns, used)
    names$values <- setdiff(names$values, columns)
    scope <- small_scope(names, state$scope)
    predictors <- codes[seq_len(count)][-1]
    behind <- all.vars(as.expression(predictors[!is_plain[seq_len(count)][-1]]))
    raw <- Filter(function(x) is.atomic(x) && NROW(x) == state$count, raw[names(raw) %in% behind])
    is_in_frame <- names(raw) %in% names(frame) & !vapply(raw, is.object, NA)
    variables <- lapply(raw[!is_in_frame], function(x) own_copy(take_rows(x, rows)))
    attr(terms, "predvars") <- as.call(c(quote(list), unname(codes[seq_len(count)])))
  }
  environment(terms) <- scope
  list(terms = terms, columns = unique.default(columns), reading = list(
    kinds = kinds_of(values), arguments = codes[-seq_len(count)], variables = variables
  ))
}

take_rows <- function(values, rows) {
  taken <- if (is.matrix(values)) values[rows, , drop = FALSE] else values[rows]
  # A class loses its attributes if its package is not loaded.
  if (is.object(values) && !is.object(taken)) with_kind(taken, kind_of(values)) else taken
}

# The code that makes each variable of the model frame, named by its label there.
fitted_codes <- function(fit) {
  codes <- as.vector(attr(fit[["terms"]], "predvars"), "list")[-1]
  c(stats::setNames(codes, names(fit[["model"]])[seq_along(codes)]), fit[["parts"]][["variables"]])
}

# The variables behind the predictors, before any transformation, for the rows that were fitted.
# Those that only group terms use are left out.
fitted_variables <- function(fit) {
  if (is.null(fit[["reading"]])) {
    return(format_1_variables(fit))
  }
  values <- c(fit[["reading"]][["variables"]], fit[["model"]])
  others <- fitted_codes(fit)[design_labels(fit[["parts"]], NULL)]
  used <- all.vars(as.expression(c(attr(fit[["terms"]], "predvars")[-2], others)))
  lists_all <- function(columns) all(intersect(used, names(values)) %in% columns)
  check_fields(fit, list(columns = lists_all), "fit")
  values[intersect(intersect(used, fit[["columns"]]), names(values))]
}

# ---- Fits of format 1, which hold their data whole, as `source`, and their workspace ----

with_reading <- function(fit) {
  if (!is.null(fit[["reading"]])) {
    return(fit)
  }
  frame <- fit[["model"]]
  given <- intersect(c("weights", "offset"), names(fit[["call"]]))
  arguments <- as.list(fit[["call"]])[given[sprintf("(%s)", given) %in% names(frame)]]
  used <- all.vars(as.expression(c(attr(fit[["terms"]], "variables"), arguments)))
  is_by_row <- function(name) NROW(get0(name, environment(fit[["terms"]]))) >= max(nrow(frame), 2)
  fit$columns <- union(fit[["columns"]], Filter(is_by_row, used))
  held <- if (is.list(fit[["source"]])) as.list(fit[["source"]])
  values <- c(held[names(held) %in% used], frame)
  kinds <- kinds_of(lapply(values[!duplicated(names(values))], usable_values))
  fit$reading <- list(kinds = kinds, arguments = arguments)
  fit
}

format_1_variables <- function(fit) {
  terms <- stats::delete.response(fit[["terms"]])
  source <- fit[["source"]]
  value_of <- function(code) eval(code, source, environment(terms))
  values <- lapply(stats::setNames(nm = all.vars(terms)), function(name) value_of(as.name(name)))
  response <- value_of(fit[["terms"]][[2]])
  labels <- if (is.null(dim(response))) names(response) else rownames(response)
  if (is.data.frame(source)) labels <- attr(source, "row.names")
  rows <- attr(fit[["model"]], "row.names")
  rows <- if (is.null(labels)) as.integer(rows) else match(rows, labels)
  if (anyNA(rows) || max(rows) > NROW(response)) {
    abort("argument", "fit", "The variables of `fit` are lost: their rows have changed.")
  }
  lapply(values[vapply(values, NROW, 0) == NROW(response)], take_rows, rows)
}
