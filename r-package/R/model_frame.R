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
  formula <- stats::as.formula(formula, environment)
  if (length(formula) != 3) {
    abort("argument", "formula", "`formula` must have a response to the left of `~`.")
  }
  if (is.null(environment(formula))) environment(formula) <- environment
  refuse_unsupported_terms(formula, environment(formula))
  data <- as_data(data)
  terms <- without_unused_variables(stats::terms.formula(formula, data = data))
  call <- call[c(1L, match(c(row_arguments, "na.action"), names(call), 0L))]
  data <- with_usable_values(data, terms, c(all.vars(attr(terms, "variables")), all.vars(call)))
  call[[1L]] <- quote(stats::model.frame)
  call$formula <- quote(.terms)
  call$data <- quote(.data)
  call$drop.unused.levels <- TRUE
  # na.omit() copies the whole frame even if nothing is missing.
  if (is.null(call$na.action) && identical(getOption("na.action"), "na.omit")) {
    call$na.action <- omit_if_missing
  }
  is_transformed <- !all(vapply(as.list(attr(terms, "variables"))[-(1:2)], is.name, NA))
  if (is_transformed) call$position <- bquote(base::seq_len(base::NROW(.(terms[[2]]))))
  frame <- eval(call, list(.terms = terms, .data = data), environment)
  if (nrow(frame) == 0) abort("shape", "data", "`data` has no complete rows to fit.")
  rows <- .subset2(frame, "(position)")
  if (is_transformed) frame[["(position)"]] <- NULL
  given <- row_arguments[sprintf("(%s)", row_arguments) %in% names(frame)]
  model <- describe_reading(frame, data, as.list(call)[given], rows)
  classes <- attr(model$terms, "dataClasses")
  model$terms <- structure(model$terms, dataClasses = classes[names(classes) != "(position)"])
  model$frame <- plain_frame(with_declared_levels(frame, data), model$terms)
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
  variables <- as.list(attr(terms, "variables"))[-1]
  factors <- attr(terms, "factors")
  offsets <- attr(terms, "offset")
  is_used <- seq_along(variables) %in% c(1, offsets)
  if (length(factors) > 0) is_used <- is_used | rowSums(factors) > 0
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
  values <- c(
    if (any(is_held)) .subset(data, names[is_held]),
    lapply(stats::setNames(nm = names[!is_held]), function(name) {
      tryCatch(get0(name, scope), error = function(error) NULL)
    })
  )
  is_special <- function(x) is.object(x) && is.atomic(x) && !inherits(x, kept_classes)
  values <- lapply(values[vapply(values, is_special, NA)], usable_values)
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

# A response that shows one level only is told from the other by the levels that it declares.
with_declared_levels <- function(frame, data) {
  y <- .subset2(frame, 1)
  if (is.factor(y) && nlevels(y) == 1) {
    terms <- attr(frame, "terms")
    frame[[1]] <- factor(y, levels(eval(terms[[2]], data, environment(terms))))
  }
  frame
}

plain_frame <- function(frame, terms) {
  columns <- unclass(frame)
  if (!is.null(columns[["(se)"]])) {
    columns[["(se)"]] <- in_response_units(columns[["(se)"]], kind_of(columns[[1]]))
  }
  for (k in which(vapply(columns, is.object, NA))) columns[[k]] <- plain_values(columns[[k]])
  attr(columns, "terms") <- terms
  class(columns) <- "data.frame"
  columns
}

omit_if_missing <- function(frame) if (anyNA(frame, TRUE)) stats::na.omit(frame) else frame

# The levels of each factor or text among the predictors.
frame_levels <- function(frame) {
  variables <- unclass(frame)[seq_len(length(attr(attr(frame, "terms"), "variables")) - 1)][-1]
  discrete <- vapply(variables, function(x) is.factor(x) || is.character(x), NA)
  lapply(variables[discrete], function(x) levels(as.factor(x)))
}
