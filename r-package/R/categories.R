# Responses that are categories, and the shapes of results that have a column for each.

family_ordinal <- function(link = "logit") {
  known <- call_core("family", list(family = list(family = "ordinal", link = link)))
  new_family("ordinal", known$link)
}

family_multinomial <- function() new_family("multinomial", "logit")

# `record` is from core_family().
is_categorical <- function(record, among = c("ordinal", "multinomial")) {
  is.character(record[["family"]]) && call_core("family", list(family = record))$name %in% among
}

has_predictors <- function(fit) is.list(fit) && is.list(fit[["predictors"]])

categories_of <- function(fit) if (has_predictors(fit)) fit[["predictors"]][["categories"]]

# A factor's levels, or else the values in order. Text that is all numbers is ordered as those.
category_labels <- function(y) {
  if (is.factor(y)) return(levels(y))
  if (NCOL(y) != 1 || !is.atomic(y)) {
    abort("type", "formula", paste(
      "The response must have one category in each row. For a table of counts, give a row for each",
      "cell, with its count in `weights`."
    ))
  }
  values <- unique(y[!is.na(y)])
  numbers <- if (is.character(values)) suppressWarnings(as.numeric(values))
  unique(as.character(values[order(if (is.null(numbers) || anyNA(numbers)) values else numbers)]))
}

category_codes <- function(y, labels, name = "y") {
  codes <- if (is.factor(y)) match(levels(y), labels)[y] else match(as.character(y), labels)
  unknown <- which(is.na(codes))
  if (length(unknown) > 0) {
    abort("domain", name, paste0(
      "`", name, "` must be one of ", toString(dQuote(labels, FALSE), width = 100), ", but row ",
      unknown[1], " is ", as.character(y[unknown[1]]), "."
    ))
  }
  codes
}

# From the core's codes to values like those of the fitted response.
as_categories <- function(fit, codes) {
  labels <- categories_of(fit)
  given <- fit[["model"]][[1]]
  if (is.numeric(given) || is.logical(given)) return(as.vector(labels, typeof(given))[codes])
  is_ordered <- is.ordered(given) || identical(fit[["likelihood"]][["family"]], "ordinal")
  factor(labels[codes], labels, ordered = is_ordered)
}

# The core's name for a type of prediction, which may be abbreviated or be that of another package.
type_for <- function(fit, type) {
  if (!has_predictors(fit)) return(type)
  own <- c("link", "response", "observation", "class", "conditional", "zero", "spread")
  others <- c(probs = "response", count = "conditional", zprob = "zero", disp = "spread")
  known <- c(stats::setNames(nm = own), others)
  word <- in_full(type, names(known))
  if (is.character(word) && isTRUE(word %in% names(known))) known[[word]] else type
}

# A matrix of rows by categories. With intervals, predict.lm()'s columns are a third dimension.
category_prediction <- function(fit, result, rows) {
  labels <- result[["columns"]]
  if (is.null(labels)) {
    classes <- stats::setNames(as_categories(fit, result[["fit"]]), rows$names)
    return(stats::napredict(rows$omitted, classes))
  }
  by_row <- function(values) {
    values <- matrix(values, ncol = length(labels), dimnames = list(rows$names, labels))
    stats::napredict(rows$omitted, values)
  }
  values <- by_row(result[["fit"]])
  if (!is.null(result[["bounds"]])) {
    lower <- seq_along(labels)
    ends <- c(by_row(result[["bounds"]][, lower]), by_row(result[["bounds"]][, -lower]))
    values <- array(
      c(values, ends), c(dim(values), 3), c(dimnames(values), list(c("fit", "lwr", "upr")))
    )
  }
  if (is.null(result[["se"]])) values else list(fit = values, se.fit = by_row(result[["se"]]))
}

category_residuals <- function(fit, residuals) {
  dimnames(residuals) <- list(own_row_names(fit), categories_of(fit))
  stats::naresid(fit[["na.action"]], residuals)
}

# Draws by rows by categories.
category_draws <- function(draws, rows) {
  size <- c(nrow(draws$values), ncol(draws$values) / length(draws$columns), length(draws$columns))
  array(draws$values, size, list(NULL, rows, draws$columns))
}
