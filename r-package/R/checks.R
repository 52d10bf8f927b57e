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

# The positions of the labels that are asked for by name, number or flag. By default, the first
# `most` of the ranking, in their own order.
pick_labelled <- function(asked, labels, most, name, ranking = seq_along(labels)) {
  if (is.null(asked)) {
    return(sort(utils::head(ranking, most)))
  }
  is_index <- is.logical(asked) || is.numeric(asked) && length(unique(asked < 0)) == 1
  if (is.factor(asked)) asked <- as.character(asked)
  positions <- if (is.character(asked)) match(asked, labels)
  if (is_index) positions <- seq_along(labels)[asked]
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
  fields <- .subset(x, names(x) != "data")
  if (kind == "inversion") {
    fields <- lapply(fields, function(x) if (length(dim(x)) > 2) matrix(x, nrow(x)) else x)
  }
  call_core("intact", list(result = fields, of = kind, name = name))
  invisible(x)
}

# `tests` has a function for each field that matters. Those in `optional` may be absent.
check_fields <- function(x, tests, name = "x", optional = NULL) {
  for (field in names(tests)) {
    value <- .subset2(x, field)
    if (!(is.null(value) && any(field == optional)) && !tests[[field]](value)) {
      abort("type", name, paste0("`", name, "` is damaged: `", field, "` is not as it was made."))
    }
  }
  x
}

is_table <- function(x) {
  if (!is.data.frame(x)) return(FALSE)
  rows <- .row_names_info(x, 2L)
  for (column in x) {
    if (!is.atomic(column) || c(dim(column), length(column))[1] != rows) return(FALSE)
  }
  TRUE
}

# Users may take any rows and columns of a result that is a data frame.
check_table <- function(x) {
  if (!is_table(x)) abort("shape", "x", "`x` is damaged: its columns do not form a table.")
}

matrix_fit_fields <- list(
  data = function(x) is_rows(x) && is_list_of(x[names(x) %in% c("zi", "disp")], is_rows),
  likelihood = is.list, names = is.character,
  reading = function(x) {
    is.list(x) && is_list_of(x[["kinds"]], is_kind) && !anyDuplicated(as.list(x[["levels"]])) &&
      is_list_of(x[["variables"]], is.atomic) &&
      is_list_of(x[["arguments"]], is_code)
  }
)

is_list_of <- function(items, test) is.null(items) || is.list(items) && all(vapply(items, test, NA))

is_rows <- function(x) is.list(x) && !is.recursive(x[["offset"]]) && !is.character(x[["offset"]])

is_kind <- function(x) is.list(x) && is_text(x[["type"]]) && !is.recursive(x[["class"]])

formula_fit_fields <- list(
  terms = function(x) inherits(x, "terms") && is.call(x) && length(x) == 3,
  model = function(x) length(x) > 0 && is_table(x), call = is.call, columns = is.character,
  xlevels = function(x) {
    is.list(x) && all(vapply(x, function(each) is.character(each) && !anyDuplicated(each), NA))
  },
  contrasts = is.list, na.action = function(x) is.numeric(x) && !anyNA(x) && all(x > 0),
  parts = function(x) {
    is.list(x) && inherits(x[["formula"]], "formula") &&
      is_list_of(x[["variables"]], is_code) &&
      is_list_of(x[["groups"]], is_group_part) && is_list_of(x[["predictors"]], is_design_part) &&
      is_list_of(x[["smooths"]], function(part) {
        is.list(part) && is_text(part[["name"]]) && is_text(part[["x"]])
      })
  }
)

is_code <- function(x) is.language(x) || is.atomic(x)

is_text <- function(x) is.character(x) && length(x) == 1

is_design_part <- function(x) {
  is.list(x) && inherits(x[["terms"]], "terms") &&
    identical(x[["labels"]], labels_of(variables_of(x[["terms"]])))
}

is_group_part <- function(x) {
  is.list(x) && is_text(x[["name"]]) && all(vapply(x[c("labels", "columns")], is.character, NA)) &&
    is.list(x[["values"]]) && length(x[["values"]]) == length(x[["labels"]]) &&
    is.integer(x[["lme4_order"]]) && setequal(x[["lme4_order"]], seq_along(x[["labels"]])) &&
    (identical(x[["columns"]], "(Intercept)") || is_design_part(x[["design"]]))
}

# What R itself reads of a fit, before the core sees it.
check_fit <- function(fit) {
  check_fields(fit, matrix_fit_fields, "fit", c("data", "likelihood", "reading"))
  frame <- .subset2(fit, "model")
  terms <- .subset2(fit, "terms")
  if (!is.null(terms) || !is.null(frame) || inherits(fit, "gkl_glm")) {
    is_format_1 <- is.null(.subset2(fit, "reading"))
    optional <- c(if (is_format_1) "columns", "contrasts", "na.action", "parts")
    check_fields(fit, formula_fit_fields, "fit", optional)
    x <- .subset2(fit, "data")[["x"]]
    has_columns <- all(names(attr(terms, "dataClasses")) %in% names(frame))
    if (!has_columns || !is.null(x) && NROW(x) != .row_names_info(frame, 2L)) {
      abort("shape", "fit", "`fit` is damaged: `model` does not match `terms` and `data`.")
    }
  }
  fit
}

# For a method that returns a field of a fit as it stands.
checked_fit <- function(fit) {
  check_result(fit, if (inherits(fit, "gkl_gp")) "gp" else "fit", "fit")
}
