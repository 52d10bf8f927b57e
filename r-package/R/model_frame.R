# From a formula and data to the model frame of a fit.

# Functions that other modelling packages give a meaning in a formula.
unsupported_terms <- c(
  "|" = "Group terms", "||" = "Group terms", s = "Penalised smooths", te = "Tensor smooths",
  ti = "Tensor smooths", t2 = "Tensor smooths", Error = "Error strata", strata = "Strata",
  cluster = "Clusters", frailty = "Frailties", mo = "Monotonic effects",
  gp = "Gaussian process terms", ar1 = "Structured covariances", cs = "Structured covariances",
  toep = "Structured covariances", ou = "Structured covariances", rr = "Structured covariances"
)

term_substitutes <- c(
  s = " Use `splines::ns()` for a curve.", frailty = " Write a group effect as `(1 | g)`.",
  cluster = " Write a group effect as `(1 | g)`.", Error = " Write a group effect as `(1 | g)`.",
  strata = " For a scale in each stratum, use `dispformula = ~ g`."
)

refuse_unsupported_terms <- function(part, environment, argument = "formula") {
  if (!is.call(part)) {
    return(invisible())
  }
  name <- call_name(part)
  if (name == "~" || name %in% formula_operators) {
    for (k in seq_along(part)[-1]) refuse_unsupported_terms(part[[k]], environment, argument)
  } else if (name %in% names(unsupported_terms) && !is_users_function(part, environment)) {
    abort("unsupported", argument, paste0(
      unsupported_terms[[name]], " are not supported in `", argument, "`, but it has `",
      deparse1(part), "`.", if (name %in% names(term_substitutes)) term_substitutes[[name]]
    ))
  }
}

row_arguments <- c("subset", "weights", "offset", "frequency", "se")

as_model_formula <- function(formula, environment) {
  if (!inherits(formula, "formula")) formula <- stats::as.formula(formula, environment)
  if (length(formula) != 3) {
    abort("argument", "formula", "`formula` must have a response to the left of `~`.")
  }
  if (is.null(environment(formula))) environment(formula) <- environment
  formula
}

# A dot stands for the columns of `data` but those that the `taken` code uses.
formula_terms <- function(formula, data, taken = NULL) {
  refuse_unsupported_terms(formula, environment(formula))
  # The terms of another fit keep its knots and centres.
  if (inherits(formula, "terms")) {
    return(without_unused_variables(formula))
  }
  if ("." %in% all.vars(formula) && is.list(data) && length(taken) > 0) {
    taken <- setdiff(all.vars(as.expression(taken)), all.vars(formula))
    data <- .subset(data, !names(data) %in% taken)
  }
  without_unused_variables(stats::terms.formula(formula, data = data))
}

# For a matched call with glm()'s arguments, made in `environment`: the `frame`, and the `columns`
# and `reading` that new rows need.
model_frame <- function(call, formula, data, environment) {
  data <- as_data(data)
  terms_frame(call, formula_terms(as_model_formula(formula, environment), data), data, environment)
}

# The `extra` variables follow those of the `terms` in the frame, and are returned as the code that
# makes them in new rows. `exact` has the columns before they were made plain numbers.
terms_frame <- function(call, terms, data, environment, extra = list(), keeps_levels = FALSE) {
  own <- seq_along(attr(terms, "variables"))
  if (length(extra) > 0) terms <- with_variables(terms, extra)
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
  columns <- without_unused_levels(columns, keeps_levels)
  given <- codes[sprintf("(%s)", names(codes)) %in% names(columns)]
  model <- describe_reading(columns, data, given, rows)
  terms <- model$terms
  if (length(extra) > 0) {
    predvars <- as.vector(attr(terms, "predvars"), "list")
    model$extra <- stats::setNames(predvars[-own], names(columns)[seq_along(predvars)[-own] - 1])
    model$exact <- columns
    attr(terms, "variables") <- attr(terms, "variables")[own]
    attr(terms, "predvars") <- attr(terms, "predvars")[own]
  }
  model$frame <- plain_frame(columns, with_data_classes(terms, columns))
  model$terms <- attr(model$frame, "terms")
  model
}

with_variables <- function(terms, extra) {
  variables <- variables_of(terms)
  extra <- extra[!duplicated(labels_of(c(variables, extra)))[-seq_along(variables)]]
  attr(terms, "variables") <- as.call(c(quote(list), variables, extra))
  predvars <- attr(terms, "predvars")
  if (!is.null(predvars)) attr(terms, "predvars") <- as.call(c(as.list(predvars), extra))
  terms
}

as_data <- function(data) {
  is_table <- is.data.frame(data) || is.list(data) && !is.object(data)
  if (is_table || is.null(data) || is.environment(data)) {
    return(data)
  }
  if (inherits(data, "family")) {
    abort("type", "data", "`data` is a family. Name the argument `family`.")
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
# failure from success. So does any response if it `keeps_levels`.
without_unused_levels <- function(columns, keeps_levels) {
  for (k in special_columns(columns)) {
    values <- columns[[k]]
    if (!is.factor(values)) next
    is_used <- tabulate(values, length(attr(values, "levels"))) > 0
    if (all(is_used) || k == 1 && (keeps_levels || sum(is_used) == 1)) next
    columns[[k]] <- structure(cumsum(is_used)[values],
      names = names(values), levels = levels(values)[is_used], class = oldClass(values)
    )
    if (!is.null(attr(values, "contrasts"))) {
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

# The levels of each factor or text among the predictors, and the columns of these `labels`.
frame_levels <- function(frame, labels = NULL) {
  own <- seq_len(length(attr(attr(frame, "terms"), "variables")) - 1)[-1]
  if (length(labels) > 0) own <- union(own, match(labels, names(frame)))
  variables <- .subset(frame, own)
  levels <- variables[0]
  for (k in special_columns(variables)) {
    x <- variables[[k]]
    if (is.factor(x) || is.character(x)) levels[[names(variables)[k]]] <- levels(as.factor(x))
  }
  levels
}
