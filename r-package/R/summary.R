# Printing a fit, and reading its coefficients.

print.gkl_fit <- function(x, digits = max(3, getOption("digits") - 3), ...) {
  summary <- summary.gkl_fit(x)
  print_summary(summary, as.data.frame(summary$coefficients[, 1:2, drop = FALSE]), NULL, digits)
  invisible(x)
}

summary.gkl_fit <- function(object, level = 0.95, exponentiate = FALSE, ...) {
  refuse_dots(...)
  summary <- call_core("summary", list(fit = object, level = level, exponentiate = exponentiate))
  table <- as_coefficients(summary)
  names(summary$prior) <- names(summary$prior_alone) <- summary$names
  if (!is.null(summary[["aux"]])) names(summary$aux) <- c("median", "lower", "upper")
  hyper <- summary[["hyper"]]
  if (!is.null(hyper)) summary$hyper <- data.frame(hyper[-1], row.names = make.unique(hyper$names))
  rest <- summary[setdiff(names(summary), c("names", "ratio", table_columns))]
  structure(c(list(call = object[["call"]], coefficients = table), rest), class = "summary.gkl_fit")
}

table_columns <- c("mean", "sd", "lower", "upper", "p_sign")

as_coefficients <- function(summary) {
  columns <- summary[table_columns]
  if (!is.null(summary[["ratio"]])) columns <- c(list(`exp(mean)` = summary$ratio), columns[-(1:2)])
  matrix(unlist(columns), ncol = length(columns), dimnames = list(summary$names, names(columns)))
}

# The summary's table, without the work of its notes.
coefficient_table <- function(fit, level) {
  as_coefficients(call_core("summary", list(fit = fit, level = level, cautions = FALSE)))
}

print.summary.gkl_fit <- function(x, digits = max(3, getOption("digits") - 3), ...) {
  check_fields(x, list(
    coefficients = function(table) is.numeric(table) && "p_sign" %in% colnames(table),
    prior = function(labels) is.character(labels) && length(labels) == nrow(x$coefficients),
    shown = function(count) is.numeric(count) && isTRUE(count %in% seq_along(x$prior)),
    labels = function(labels) is.character(labels) && length(labels) == x$shown && !anyNA(labels),
    heading = is.character, legend = is.character, notes = is.character, hyper = is_table
  ), optional = c("labels", "hyper"))
  table <- as.data.frame(x$coefficients)
  table$p_sign <- sprintf("%.3f", table$p_sign)
  table$prior <- x$prior
  print_summary(x, table, x$legend, digits)
  invisible(x)
}

print_summary <- function(summary, table, legend, digits) {
  check_digits(digits)
  # A call made by do.call() holds all its data.
  if (!is.null(summary$call)) writeLines(c("Call:", deparse(summary$call, nlines = 5), ""))
  print_lines(c(summary$heading, ""))
  table <- table[seq_len(summary$shown), , drop = FALSE]
  if (!is.null(summary[["labels"]])) row.names(table) <- make.unique(summary$labels)
  print(table, digits = digits)
  print_lines(c(summary[["omitted"]], ""))
  if (!is.null(summary[["hyper"]])) {
    hyper <- summary$hyper
    print(if (is.null(legend)) hyper[names(hyper) != "prior"] else hyper, digits = digits)
    writeLines("")
  }
  print_lines(c(if (length(legend) > 0) c(legend, ""), summary$notes))
}

coef.gkl_fit <- function(object, ...) checked_fit(object)[["mean"]]

vcov.gkl_fit <- function(object, ...) {
  cov <- call_core("vcov", list(fit = object))
  dimnames(cov) <- list(object[["names"]], object[["names"]])
  cov
}

confint.gkl_fit <- function(object, parm, level = 0.95, ...) {
  check_number(level, "level", 0, 1)
  refuse_dots(...)
  bounds <- coefficient_table(object, level)[, c("lower", "upper"), drop = FALSE]
  colnames(bounds) <- paste(tail_percentages(level), "%")
  if (missing(parm)) {
    return(bounds)
  }
  rows <- pick_labelled(parm, rownames(bounds), Inf, "parm")
  bounds[rows, , drop = FALSE]
}

tail_percentages <- function(level) {
  format(50 + c(-50, 50) * level, trim = TRUE, scientific = FALSE, digits = 3)
}

nobs.gkl_fit <- function(object, ...) checked_fit(object)[["nobs"]]

sigma.gkl_fit <- function(object, ...) {
  if (!is.null(checked_fit(object)[["predictors"]][["disp"]])) {
    abort("unsupported", "object", "Each row has its own spread. Use predict(type = \"spread\").")
  }
  spread <- if (isTRUE(object[["aux_name"]] %in% c("sd", "scale"))) object[["aux"]]
  if (is.null(spread)) 1 else spread
}

model.matrix.gkl_fit <- function(object, ...) {
  x <- check_fit(object)[["data"]][["x"]]
  if (is.null(x)) abort("unsupported", "object", "`object` holds no single design matrix.")
  x
}

family.gkl_fit <- function(object, ...) {
  record <- checked_fit(object)[["likelihood"]]
  if (is.null(record)) abort("unsupported", "object", "A latent model has a family for each site.")
  family_from_record(record)
}

formula.gkl_fit <- function(x, ...) formula(with_formula(x, "x")[["terms"]])

model.frame.gkl_fit <- function(formula, ...) with_formula(formula, "formula")[["model"]]
