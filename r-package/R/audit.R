# Auditing a fit: does the prior matter, and can the Gaussian be trusted?

gkl_sensitivity <- function(fit) {
  require_arguments(c(fit = missing(fit)))
  result <- call_core("sensitivity", list(fit = fit))
  table <- list2DF(result[!names(result) %in% c("kind", "notes")])
  structure(table, notes = result$notes, class = c("gkl_sensitivity", "data.frame"))
}

print.gkl_sensitivity <- function(x, digits = 3, ...) {
  check_digits(digits)
  check_table(x)
  shown <- as.data.frame(x)
  if (all(c("term", "verdict") %in% names(x))) {
    shown <- shown[union("verdict", setdiff(names(x), c("term", "mean", "sd")))]
    row.names(shown) <- make.unique(paste(x$term))
  }
  print_cells(shown, digits, c("kl", "d_mean", "d_sd"), ...)
  if (!is.null(attr(x, "notes"))) print_lines(attr(x, "notes"))
  invisible(x)
}

gkl_check <- function(fit, draws = 4000, level = 0.95) {
  require_arguments(c(fit = missing(fit)))
  check <- call_core("check", list(fit = fit, draws = draws, level = level))
  for (column in check_columns) names(check[[column]]) <- check$names
  colnames(check$draws) <- check$names
  class(check) <- "gkl_check"
  check
}

check_columns <- c(
  "fit_mean", "mean", "mean_se", "fit_sd", "sd", "sd_se", "lower", "lower_se", "upper", "upper_se"
)

as.data.frame.gkl_check <- function(x, ...) {
  check_result(x, "check")
  list2DF(c(list(term = x$names), lapply(unclass(x)[check_columns], unname)))
}

print.gkl_check <- function(x, digits = 3, ...) {
  check_digits(digits)
  check_result(x, "check")
  print_lines(x$verdict)
  cat("\nThe fit beside its correction, with ", 100 * x$level, "% intervals:\n", sep = "")
  shown <- as.data.frame(x)[setdiff(check_columns, c("lower_se", "upper_se"))]
  row.names(shown) <- make.unique(paste(x$names))
  print_cells(shown, digits, c("mean_se", "sd_se"), ...)
  cat("\n")
  print_lines(x$report)
  invisible(x)
}

# Coefficients differ in scale, so each cell gets its own significant digits; `rough` columns fewer.
print_cells <- function(table, digits, rough, ...) {
  table[] <- Map(function(column, digits) {
    if (is.double(column)) vapply(column, format, "", digits = digits) else column
  }, table, pmax(digits - names(table) %in% rough, 1))
  print(table, ...)
}
