# From grouping variables to a code for each row, in a fit and in new rows.

# Identifiers as text, numbers or a factor. Those too long for a double stay apart as text.
group_values <- function(values, label, argument) {
  if (NCOL(values) != 1 || is.complex(values) || is.raw(values)) {
    abort("type", argument, paste0(
      "The group `", label, "` must be one column of text, numbers or a factor."
    ))
  }
  if (is.factor(values)) {
    return(values)
  }
  if (inherits(values, "integer64")) require_package("bit64")
  if (is.logical(values) || inherits(values, c("integer64", "Date"))) {
    return(as.character(values))
  }
  if (inherits(values, "POSIXct")) {
    return(format(values, "%Y-%m-%d %H:%M:%S", tz = "UTC"))
  }
  as.vector(unclass(plain_values(values)))
}

# The sorted distinct `values` and each row's `code` among them. factor() would first turn every
# row into text.
code_values <- function(values) {
  if (is.factor(values)) {
    coded <- code_values(as.integer(values))
    used <- levels(values)[coded$values]
    coded$values <- seq_along(used)
    attributes(coded$values) <- list(levels = used, class = "factor")
    return(coded)
  }
  if (is.numeric(values)) {
    low <- min(values)
    span <- as.double(max(values)) - low + 1
    is_compact <- isTRUE(span <= 4 * length(values))
    if (is_compact && (is.integer(values) || all(values == trunc(values)))) {
      place <- as.integer(values - low) + 1L
      is_used <- tabulate(place, span) > 0
      return(list(code = cumsum(is_used)[place], values = which(is_used) - 1L + low))
    }
  }
  distinct <- unique.default(values)
  distinct <- distinct[order(distinct, method = "radix")]
  # Sorting in the locale is slow, and for most identifiers gives the same order.
  if (is.unsorted(distinct)) distinct <- sort(distinct)
  list(code = match(values, distinct), values = distinct)
}

# For the combinations of these columns that occur: each row's `code`, and a list of the `values`
# that each column has in each combination.
code_groups <- function(columns) {
  coded <- code_values(columns[[1]])
  code <- coded$code
  values <- list(coded$values)
  for (column in columns[-1]) {
    inner <- code_values(column)
    count <- length(inner$values)
    pairs <- code_values((code - 1) * count + inner$code - 1)
    code <- pairs$code
    values <- c(
      lapply(values, `[`, pairs$values %/% count + 1), list(inner$values[pairs$values %% count + 1])
    )
  }
  list(code = code, values = values)
}

# A number has one label whether it is held as an integer or a double, and no two share one.
value_labels <- function(values) {
  if (!is.double(values)) {
    return(as.character(values))
  }
  if (all(values == trunc(values) & abs(values) < 2^31, na.rm = TRUE)) {
    return(as.character(as.integer(values)))
  }
  labels <- sprintf("%.15g", values)
  is_rounded <- which(suppressWarnings(as.double(labels)) != values)
  labels[is_rounded] <- sprintf("%.17g", values[is_rounded])
  replace(labels, is.na(values), NA)
}

level_labels <- function(values) {
  labels <- lapply(values, value_labels)
  if (length(labels) > 1) {
    return(make.unique(do.call(paste, c(labels, sep = ":"))))
  }
  if (anyNA(labels[[1]])) make.unique(paste(labels[[1]])) else labels[[1]]
}

# The codes of new rows among the fitted combinations of `values`. Those that the fit has not seen
# follow them, and a row with a missing value has none.
match_groups <- function(columns, values) {
  count <- length(values[[1]])
  key <- 0
  for (k in seq_along(columns)) {
    both <- comparable_values(values[[k]], columns[[k]])
    place <- match(both, both)
    place[is.na(both) & place > count] <- NA
    key <- key * length(both) + place
    key <- match(key, key, incomparables = NA) + 0
  }
  key <- key[-seq_len(count)]
  is_new <- which(key > count)
  key[is_new] <- count + match(key[is_new], unique(key[is_new]))
  key
}

# The `fitted` values and then the `new`, in one type.
comparable_values <- function(fitted, new) {
  if (is.numeric(fitted) && is.numeric(new)) {
    return(c(fitted, new))
  }
  labels <- value_labels(new)
  if (is.numeric(fitted)) {
    # factor() labels the number 100000 as "1e+05".
    is_known <- suppressWarnings(as.double(labels)) %in% fitted
    labels[is_known] <- value_labels(as.double(labels[is_known]))
  } else if (is.numeric(new)) {
    place <- match(new, suppressWarnings(as.double(value_labels(fitted))), incomparables = NA)
    is_known <- !labels %in% fitted & !is.na(place)
    labels[is_known] <- value_labels(fitted)[place[is_known]]
  }
  c(value_labels(fitted), labels)
}
