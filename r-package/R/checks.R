# Checks of the arguments that only R reads, and of the fields that only R adds to a result.

require_arguments <- function(absent) {
  if (any(absent)) {
    name <- names(which(absent))[1]
    abort("argument", name, paste0("`", name, "` is required."))
  }
}

# A misspelt argument would otherwise vanish into the dots of a method.
refuse_dots <- function(...) {
  if (...length() > 0) {
    name <- c(...names(), "")[1]
    text <- if (nzchar(name)) paste0("`", name, "` is not an argument") else "Too many arguments"
    abort("argument", name, paste(text, "for this method."))
  }
}

is_flag <- function(value, name) {
  if (!isTRUE(value) && !isFALSE(value)) {
    abort("type", name, paste0("`", name, "` must be TRUE or FALSE."))
  }
  value
}

check_number <- function(value, name, least, most) {
  if (!is.numeric(value) || !is.null(dim(value)) || !isTRUE(value >= least & value <= most)) {
    abort("domain", name, paste0("`", name, "` must be a number from ", least, " to ", most, "."))
  }
}

check_digits <- function(digits) check_number(digits, "digits", 1, 22)

# A function, or the name of one.
as_function <- function(value, name, home = globalenv()) {
  is_name <- is.character(value) && isTRUE(nzchar(value))
  found <- if (is_name) get0(value, home, mode = "function") else value
  if (!is.function(found)) abort("type", name, paste0("`", name, "` must be a function."))
  found
}

# The positions of the labels that are asked for by name, number or flag; if none is, the `usual`.
pick_labelled <- function(asked, labels, usual, name) {
  if (is.null(asked)) {
    return(usual)
  }
  is_index <- is.logical(asked) || is.numeric(asked) && length(unique(asked < 0)) == 1
  if (is.factor(asked)) asked <- as.character(asked)
  positions <- if (is_index) seq_along(labels)[asked] else if (is.character(asked)) match(asked, labels)
  if (length(positions) == 0 || anyNA(positions)) {
    unknown <- if (is.character(asked)) sprintf(" There is no \"%s\".", asked[is.na(positions)])
    abort("domain", name, paste0(
      "`", name, "` must pick, by name or number, among: ", toString(labels, width = 200), ".",
      utils::head(unknown, 1)
    ))
  }
  positions
}

# The core knows the fields of each kind of result, and reads no array of more than two dimensions.
check_result <- function(x, kind, name = "x") {
  fields <- lapply(unclass(x)[names(x) != "data"], function(field) {
    if (length(dim(field)) > 2) matrix(field, nrow(field)) else field
  })
  call_core("intact", list(result = fields, of = kind, name = name))
  invisible(x)
}

# `tests` has a function for each field that matters. Those in `optional` may be absent.
check_fields <- function(x, tests, name = "x", optional = NULL) {
  for (field in names(tests)) {
    value <- .subset2(x, field)
    if (!(is.null(value) && field %in% optional) && !tests[[field]](value)) {
      abort("type", name, paste0("`", name, "` is damaged: `", field, "` is not as it was made."))
    }
  }
  x
}

is_table <- function(x) {
  is_column <- function(column) is.atomic(column) && NROW(column) == .row_names_info(x, 2L)
  is.data.frame(x) && all(vapply(x, is_column, NA))
}

# Users may take any rows and columns of a result that is a data frame.
check_table <- function(x) {
  if (!is_table(x)) abort("shape", "x", "`x` is damaged: its columns do not form a table.")
}

matrix_fit_fields <- list(data = is.list, likelihood = is.list, names = is.character)

formula_fit_fields <- list(
  terms = function(x) inherits(x, "terms") && is.call(x) && length(x) == 3,
  model = function(x) length(x) > 0 && is_table(x), call = is.call, columns = is.character,
  xlevels = function(x) {
    is.list(x) && all(vapply(x, function(levels) is.character(levels) && !anyDuplicated(levels), NA))
  },
  contrasts = is.list, na.action = function(x) is.numeric(x) && !anyNA(x) && all(x > 0)
)

# What R itself reads of a fit, before the core sees it.
check_fit <- function(fit) {
  check_fields(fit, matrix_fit_fields, "fit", c("data", "likelihood"))
  if (inherits(fit, "gkl_glm") || !is.null(fit[["terms"]]) || !is.null(fit[["model"]])) {
    check_fields(fit, formula_fit_fields, "fit", c("columns", "contrasts", "na.action"))
    frame <- fit[["model"]]
    x <- fit[["data"]][["x"]]
    has_columns <- all(names(attr(fit[["terms"]], "dataClasses")) %in% names(frame))
    if (!has_columns || !is.null(x) && NROW(x) != nrow(frame)) {
      abort("shape", "fit", "`fit` is damaged: `model` does not match `terms` and `data`.")
    }
  }
  fit
}

# For a method that returns a field of a fit as it stands.
checked_fit <- function(fit) {
  check_result(check_fit(fit), if (inherits(fit, "gkl_gp")) "gp" else "fit", "fit")
}
