# From a formula and data to the model frame of a fit.

# Functions that other modelling packages give a meaning in a formula.
unsupported_terms <- c(
  "|" = "Group-level effects", "||" = "Group-level effects", s = "Penalised smooths",
  te = "Penalised smooths", ti = "Penalised smooths", t2 = "Penalised smooths",
  Error = "Error strata", strata = "Strata", cluster = "Clusters", frailty = "Frailties",
  Surv = "Censored responses", mo = "Monotonic effects", gp = "Gaussian process terms"
)

refuse_unsupported_terms <- function(part, environment) {
  if (!is.call(part)) {
    return(invisible())
  }
  head <- part[[1]]
  name <- as.character(if (is.call(head)) head[[length(head)]] else head)[1]
  if (name %in% c("~", "+", "-", "*", ":", "/", "^", "(", "%in%")) {
    for (k in seq_along(part)[-1]) refuse_unsupported_terms(part[[k]], environment)
  } else if (name %in% names(unsupported_terms)) {
    # A user's own function of that name is an ordinary transformation.
    own <- if (is.name(head)) get0(name, environment, mode = "function")
    if (is.null(own) || is.primitive(own) || isNamespace(environment(own))) {
      abort("unsupported", "formula", paste0(
        unsupported_terms[[name]], " are not supported, but `formula` has `", deparse1(part), "`."
      ))
    }
  }
}

row_arguments <- c("subset", "weights", "offset", "frequency", "se")

# For a matched call with glm()'s arguments, made in `environment`: the `frame`, and the `columns`
# and `reading` that new rows need.
model_frame <- function(call, formula, data, environment) {
  if (!inherits(formula, "formula")) formula <- stats::as.formula(formula, environment)
  if (length(formula) != 3) {
    abort("argument", "formula", "`formula` must have a response to the left of `~`.")
  }
  if (is.null(environment(formula))) environment(formula) <- environment
  refuse_unsupported_terms(formula, environment(formula))
  data <- as_data(data)
  # The terms of another fit keep its knots and centres.
  terms <- if (inherits(formula, "terms")) formula else stats::terms.formula(formula, data = data)
  terms <- without_unused_variables(terms)
  codes <- as.vector(call, "list")[match(row_arguments, names(call), 0L)]
  used <- all.vars(as.vector(c(attr(terms, "variables"), codes), "expression"))
  data <- with_usable_values(data, terms, used)
  columns <- formula_columns(terms, data)
  count <- NROW(columns[[1]])
  subset <- NULL
  for (name in names(codes)) {
    value <- blaming(name, eval(codes[[name]], data, environment(terms)))
    if (name == "subset") {
      subset <- value
    } else if (!is.null(value)) {
      columns[[paste0("(", name, ")")]] <- check_column(value, count, name, name)
    }
  }
  # Transformed predictors hide their variables, whose fitted rows are found by position.
  if (!all(are_names(attr(terms, "variables"))[-2])) columns[["(position)"]] <- seq_len(count)
  columns <- kept_rows(columns, subset, na_action_of(call, data, environment))
  if (NROW(columns[[1]]) == 0) abort("shape", "data", "`data` has no complete rows to fit.")
  rows <- columns[["(position)"]]
  columns[["(position)"]] <- NULL
  columns <- without_unused_levels(columns)
  given <- codes[sprintf("(%s)", names(codes)) %in% names(columns)]
  model <- describe_reading(columns, data, given, rows)
  model$frame <- plain_frame(columns, with_data_classes(model$terms, columns))
  model$terms <- attr(model$frame, "terms")
  model
}

as_data <- function(data) {
  is_table <- is.data.frame(data) || is.list(data) && !is.object(data)
  if (is_table || is.null(data) || is.environment(data)) {
    return(data)
  }
  table <- if (is.object(data)) tryCatch(as.data.frame(data), error = function(error) NULL)
  if (is.null(table)) abort("type", "data", "`data` must be a data frame, list or environment.")
  table
}

# `y ~ . - id` does not use `id`, so it is not read, kept, or asked of new rows.
without_unused_variables <- function(terms) {
  variables <- as.vector(attr(terms, "variables"), "list")[-1]
  factors <- attr(terms, "factors")
  offsets <- attr(terms, "offset")
  is_used <- seq_along(variables) %in% c(1, offsets)
  if (length(factors) > 0) is_used[.row(dim(factors))[factors > 0]] <- TRUE
  if (all(is_used)) {
    return(terms)
  }
  join <- function(parts, operator) Reduce(function(a, b) call(operator, a, b), parts)
  parts <- lapply(seq_along(attr(terms, "term.labels")), function(k) {
    join(variables[factors[, k] > 0], ":")
  })
  parts <- c(if (attr(terms, "intercept") == 0) 0, parts, variables[offsets])
  terms[[3]] <- if (length(parts) > 0) join(parts, "+") else 1
  attr(terms, "variables") <- as.call(c(quote(list), variables[is_used]))
  attr(terms, "predvars") <- attr(terms, "predvars")[c(TRUE, is_used)]
  if (length(factors) > 0) attr(terms, "factors") <- factors[is_used, , drop = FALSE]
  if (length(offsets) > 0) attr(terms, "offset") <- match(offsets, which(is_used))
  terms
}

# `data`, in which the variables of these `names` are safe to compute with. Those that had to be
# converted in the workspace join it.
with_usable_values <- function(data, terms, names) {
  scope <- if (is.environment(data)) data else environment(terms)
  is_held <- names %in% names(data) & !is.environment(data)
  values <- if (any(is_held)) .subset(data, names[is_held]) else list()
  for (name in names[!is_held]) {
    values[name] <- list(tryCatch(get0(name, scope), error = function(error) NULL))
  }
  values <- values[special_columns(values)]
  for (name in names(values)) {
    column <- values[[name]]
    is_converted <- is.object(column) && is.atomic(column) && !inherits(column, kept_classes)
    values[[name]] <- if (is_converted) usable_values(column)
  }
  if (length(values) == 0) {
    return(data)
  }
  if (is.environment(data)) {
    return(list2env(values, parent = data))
  }
  columns <- as.list(unclass(data))
  columns[names(values)] <- values
  if (is.data.frame(data)) class(columns) <- "data.frame"
  columns
}

# As in glm(), but a response that shows one level only keeps those that it declares, which tell
# failure from success.
without_unused_levels <- function(columns) {
  for (k in special_columns(columns)) {
    values <- columns[[k]]
    if (!is.factor(values)) next
    is_used <- tabulate(values, length(attr(values, "levels"))) > 0
    if (all(is_used) || k == 1 && sum(is_used) == 1) next
    columns[[k]] <- values[, drop = TRUE]
    if (!identical(attr(columns[[k]], "contrasts"), attr(values, "contrasts"))) {
      warn("contrasts", paste0(
        "The contrasts of `", names(columns)[k], "` are dropped, as some levels do not occur."
      ))
    }
  }
  columns
}

plain_frame <- function(columns, terms) {
  if (!is.null(columns[["(se)"]])) {
    columns[["(se)"]] <- in_response_units(columns[["(se)"]], kind_of(columns[[1]]))
  }
  for (k in special_columns(columns)) columns[[k]] <- plain_values(columns[[k]])
  attr(columns, "terms") <- terms
  class(columns) <- "data.frame"
  columns
}

# The levels of each factor or text among the predictors.
frame_levels <- function(frame) {
  variables <- .subset(frame, seq_len(length(attr(attr(frame, "terms"), "variables")) - 1)[-1])
  levels <- variables[0]
  for (k in special_columns(variables)) {
    x <- variables[[k]]
    if (is.factor(x) || is.character(x)) levels[[names(variables)[k]]] <- levels(as.factor(x))
  }
  levels
}
