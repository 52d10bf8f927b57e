# Methods for insight, through which parameters, performance, ggeffects and marginaleffects read a
# fit. They are registered when it is loaded.
# nolint start: object_name_linter.

find_formula.gkl_glm <- function(x, verbose = TRUE, ...) {
  whole <- formula(x)
  split <- split_formula(whole)
  is_group <- vapply(split$added, is_group_term, NA)
  conditional <- split$population
  for (smooth in split$added[!is_group]) conditional[[3]] <- call("+", conditional[[3]], smooth)
  one_sided <- function(right) stats::as.formula(call("~", right), environment(whole))
  random <- lapply(split$added[is_group], function(term) one_sided(term[[2]]))
  parts <- lapply(x[["parts"]][["predictors"]], function(part) one_sided(part$terms[[2]]))
  formulas <- list(
    conditional = conditional, random = if (length(random) == 1) random[[1]] else random,
    zero_inflated = parts[["zi"]], dispersion = parts[["disp"]]
  )
  structure(formulas[lengths(formulas) > 0], class = c("insight_formula", "list"))
}

# The data frame of the call, in the fitted rows, if it is still as it was. Otherwise the fit's own
# variables.
get_data.gkl_glm <- function(x, effects = "all", component = "all", source = "environment", ...) {
  held <- held_variables(check_fit(x))
  whole <- if (identical(source, "environment")) unchanged_data(x, held)
  if (is.null(whole)) held else whole
}

held_variables <- function(fit) {
  frame <- fit[["model"]]
  codes <- c(fitted_codes(fit), with_reading(fit)[["reading"]][["arguments"]])
  labels <- ifelse(names(codes) %in% names(frame), names(codes), paste0("(", names(codes), ")"))
  is_plain <- vapply(codes, is.name, NA)
  plain <- stats::setNames(.subset(frame, labels[is_plain]), as.character(codes[is_plain]))
  response <- if (!is_plain[1]) response_variables(codes[[1]], frame)
  columns <- c(response, fitted_variables(fit), plain)
  columns <- columns[!duplicated(names(columns))]
  columns <- columns[order(names(columns) != labels[1])]
  structure(columns, row.names = .row_names_info(frame, 0L), class = "data.frame")
}

# A fit keeps only the transformed response, from which the commonest forms can be undone.
response_variables <- function(code, frame) {
  y <- frame[[1]]
  parts <- as.list(code)[-1]
  is_bare <- vapply(parts, is.name, NA)
  undo <- switch(call_name(code), log = exp, sqrt = function(x) x^2, log1p = expm1, NULL)
  if (!is.null(undo) && identical(unname(is_bare), TRUE)) {
    return(stats::setNames(list(undo(y)), as.character(parts)))
  }
  if (call_name(code) == "cbind" && NCOL(y) == 2 && length(parts) == 2 && all(is_bare)) {
    return(stats::setNames(list(y[, 1], y[, 2]), as.character(parts)))
  }
  .subset(frame, 1)
}

unchanged_data <- function(fit, held) {
  code <- fit[["call"]][["data"]]
  if (!is.name(code) && call_name(code) != "::") return(NULL)
  data <- tryCatch(eval(code, environment(fit[["terms"]])), error = function(error) NULL)
  if (!is.data.frame(data)) return(NULL)
  data <- as.data.frame(data)
  rows <- match(row.names(held), row.names(data))
  if (anyNA(rows)) return(NULL)
  data <- data[rows, , drop = FALSE]
  shared <- intersect(names(held), names(data))
  is_same <- function(name) isTRUE(all.equal(as.vector(data[[name]]), as.vector(held[[name]])))
  if (length(shared) == 0 || !all(vapply(shared, is_same, NA))) return(NULL)
  data[shared] <- held[shared]
  absent <- setdiff(intersect(names(held), fit[["columns"]]), shared)
  data[absent] <- held[absent]
  data
}

find_parameters.gkl_fit <- function(x, flatten = FALSE, ...) {
  if (is_flag(flatten, "flatten")) names(coef(x)) else list(conditional = names(coef(x)))
}

get_parameters.gkl_fit <- function(x, ...) {
  data.frame(Parameter = names(coef(x)), Estimate = unname(get_coef.gkl_glm(x)))
}

get_loglikelihood.gkl_fit <- function(x, ...) logLik(x)

is_converged.gkl_fit <- function(x, ...) checked_fit(x)[["converged"]]

get_df.gkl_fit <- function(x, type = "residual", ...) {
  type <- tolower(type[1])
  if (type %in% c("residual", "analytical")) return(df.residual(x))
  if (type == "model") attr(logLik(x), "df") else Inf
}

get_variance.gkl_fit <- function(x, component = "all", ...) {
  found <- call_core("variances", list(fit = x))
  groups <- check_fit(x)[["parts"]][["groups"]]
  is_intercept <- vapply(groups, function(group) identical(group$columns, "(Intercept)"), NA)
  parts <- list(
    var.fixed = found$fixed, var.random = found$random, var.residual = found$residual,
    var.distribution = found$residual, var.dispersion = 0
  )
  if (all(is_intercept)) {
    parts$var.intercept <- stats::setNames(found$groups, vapply(groups, lme4_name, ""))
  }
  choices <- c("all", sub("var.", "", names(parts), fixed = TRUE))
  component <- pick_option(component, choices, "component")
  if (component == "all") parts else parts[paste0("var.", component)]
}

link_inverse.gkl_fit <- function(x, ...) link_part(x, "linkinv")

link_function.gkl_fit <- function(x, ...) link_part(x, "linkfun")

link_part <- function(fit, name) {
  found <- family(fit)[[name]]
  if (is.null(found)) abort("unsupported", "x", paste0("The family of `x` has no `", name, "`."))
  found
}

get_predicted.gkl_glm <- function(x, data = NULL, predict = "expectation", ci = 0.95,
                                  include_random = "default", ...) {
  types <- c(
    expectation = "response", response = "response", link = "link", prediction = "response"
  )
  predict <- pick_option(predict, names(types), "predict")
  groups <- unlist(lapply(x[["parts"]][["groups"]], `[[`, "labels"))
  has_groups <- is.null(data) || all(groups %in% names(data)) && !anyNA(data[groups])
  if (identical(include_random, "default")) include_random <- has_groups
  table <- prediction_table(x, data, types[[predict]],
    interval = if (predict == "prediction") "prediction" else "credible",
    level = if (is.null(ci)) 0.95 else ci,
    re_form = if (isFALSE(include_random)) NA else if (!isTRUE(include_random)) include_random
  )
  bounds <- if (!is.null(ci)) data.frame(SE = table$se, CI_low = table$lower, CI_high = table$upper)
  values <- table$fit
  if (!is.null(table[["column"]])) {
    values <- data.frame(Row = table$row, Response = table$column, Predicted = values)
    if (!is.null(ci)) bounds <- cbind(values[1:2], bounds)
  }
  structure(values, ci_data = bounds, ci = ci, predict = predict, data = data,
    class = c("get_predicted", class(values))
  )
}

get_predicted.gkl_gp <- get_predicted.gkl_glm

find_formula.gkl_gp <- function(x, verbose = TRUE, ...) find_formula.gkl_glm(x)

get_data.gkl_gp <- function(x, ...) {
  formula(x)
  get_data.gkl_glm(x, ...)
}
# nolint end

# Predictions in long form: each `row`, and each `column` if there is one for each category.
prediction_table <- function(fit, newdata, type, interval = "credible", level = 0.95,
                             re_form = NULL) {
  request <- prediction_request(type, interval, level, TRUE)
  needs <- needs_of(request$type, request$interval)
  rows <- rows_for(fit, newdata, list(), needs, re.form = re_form)
  operation <- if (inherits(fit, "gkl_gp")) "gp_predict" else "predict"
  found <- call_core(operation, c(rows$arguments, request))
  count <- NROW(found$fit)
  bounds <- matrix(found$bounds, ncol = 2)
  table <- data.frame(
    row = rep_len(seq_len(count), nrow(bounds)), fit = c(found$fit), se = c(found$se),
    lower = bounds[, 1], upper = bounds[, 2]
  )
  columns <- found[["columns"]]
  if (!is.null(columns)) table$column <- factor(rep(columns, each = count), columns)
  table
}
