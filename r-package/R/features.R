# The features of an inversion: their names and box, and their passage to and from the core, which
# holds a factor as the numbers of its levels.

# A list of the features' `names`, `lower` and `upper`, when only the box gives them.
features_from_box <- function(lower, upper, model) {
  names <- if (is.null(names(lower))) names(upper) else names(lower)
  if (!is.null(names(upper)) && !identical(names(upper), names)) {
    if (!setequal(names(upper), names) || anyDuplicated(names)) {
      abort("argument", "upper", "`lower` and `upper` must name the same features.")
    }
    upper <- upper[names]
  }
  if (length(model$discrete) > 0) {
    abort("unsupported", "classifier", paste0(
      "A box holds only numbers, but `classifier` uses the factor `", model$discrete[1],
      "`. Give `data`, which has its levels."
    ))
  }
  wanted <- model$variables
  width <- if (is.null(wanted)) model$width else length(wanted)
  is_named <- !is.null(wanted) && !is.null(names)
  if (!is.null(width) && (length(lower) != width || is_named && !setequal(names, wanted))) {
    abort("shape", "lower", paste0(
      "`lower` and `upper` must have an entry for each of the model's ", width, " variables",
      if (!is.null(wanted)) ": ", toString(wanted, width = 300), "."
    ))
  }
  list(names = if (is.null(names)) wanted else names, lower = lower, upper = upper)
}

# The same from `data`; and its rows as the matrix `codes`, and the `values` of each factor.
features_from_data <- function(data, lower, upper, model) {
  data <- feature_columns(data, model)
  names <- colnames(data)
  values <- list()
  if (is.data.frame(data) || length(model$discrete) > 0) {
    data <- as.data.frame(data)
    for (name in names) {
      column <- plain_values(data[[name]])
      is_discrete <- is.factor(column) || is.character(column) || is.logical(column)
      if (NCOL(column) != 1 || !is_discrete && !is.numeric(column)) {
        abort("type", "data", paste0(
          "`", name, "` in `data` must be one column of numbers, text, logicals or a factor."
        ))
      }
      if (is_discrete || name %in% model$discrete) {
        values[[name]] <- sort(unique(unname(column)))
        if (length(values[[name]]) == 0) {
          abort("domain", "data", paste0("`", name, "` in `data` is missing in every row."))
        }
        column <- match(column, values[[name]])
      }
      data[[name]] <- as.double(column)
    }
  }
  list(
    names = names, lower = every_bound(lower, names, values, "lower"),
    upper = every_bound(upper, names, values, "upper"), values = values,
    codes = unname(as.matrix(data))
  )
}

# The columns of `data` that the model reads, in their own order and under the model's names.
feature_columns <- function(data, model) {
  if (is.list(data) && !is.null(names(data)) && length(unique(vapply(data, NROW, 0))) == 1) {
    data <- as.data.frame(data, optional = TRUE)
  }
  data <- core_dense(plain_values(data))
  if (!is.data.frame(data) && !(is.numeric(data) || is.logical(data)) || length(dim(data)) > 2) {
    abort("type", "data", "`data` must be a data frame or a numeric matrix.")
  }
  if (is.null(dim(data))) data <- matrix(data)
  if (nrow(data) == 0) abort("shape", "data", "`data` has no rows.")
  names <- colnames(data)
  wanted <- model$variables
  if (!is.null(names) && !is.null(wanted)) {
    absent <- setdiff(wanted, names)
    if (length(absent) > 0) {
      abort("argument", "data", paste0("`data` has no column `", absent[1], "`."))
    }
    data <- data[, names %in% wanted, drop = FALSE]
  } else if (!is.null(wanted) || !is.null(model$width)) {
    if (is.data.frame(data)) data <- data[vapply(data, is.numeric, NA)]
    width <- if (is.null(wanted)) model$width else length(wanted)
    if (ncol(data) != width) {
      abort("shape", "data", paste0(
        "`classifier` takes ", width, " features by position, but `data` has ", ncol(data),
        " columns of numbers."
      ))
    }
    if (!is.null(wanted)) colnames(data) <- wanted
  } else if (any(names %in% model$columns)) {
    data <- data[, names %in% model$columns, drop = FALSE]
    # A matrix fit's intercept is no feature.
    data <- data[, colSums(data != 1, na.rm = TRUE) > 0, drop = FALSE]
  } else if (any(names %in% model$response)) {
    data <- data[, !names %in% model$response, drop = FALSE]
  }
  names <- colnames(data)
  if (anyDuplicated(names) || !all(nzchar(names)) || anyNA(names)) {
    abort("argument", "data", "Each feature in `data` must have a name of its own.")
  }
  data
}

# Named bounds may be for only some features. The core takes the rest from the data.
every_bound <- function(bounds, features, values, argument) {
  if (is.null(names(bounds)) || is.null(features)) {
    return(bounds)
  }
  numbers <- setdiff(features, names(values))
  unknown <- names(bounds)[!names(bounds) %in% numbers | duplicated(names(bounds))]
  if (length(unknown) > 0) {
    abort("argument", argument, paste0(
      "`", argument, "` may name each numeric feature once, but has \"", unknown[1], "\"."
    ))
  }
  unname(bounds[features])
}

# Shares that are named by level, in the order of the levels.
ordered_shares <- function(shares, values) {
  for (name in if (is.list(shares)) intersect(names(shares), names(values))) {
    given <- c(shares[[name]])
    labels <- as.character(values[[name]])
    if (!is.null(names(given)) && is.numeric(given)) {
      unknown <- setdiff(names(given)[given != 0], labels)
      if (length(unknown) > 0) {
        abort("argument", "prior_levels", paste0(
          "`prior_levels` names \"", unknown[1], "\", which is no level of `", name, "` in `data`."
        ))
      }
      given <- replace(given[labels], !labels %in% names(given), 0)
    }
    shares[[name]] <- given
  }
  shares
}

# The core's points as a data frame, with each factor in the form that it had in the data.
points_frame <- function(x, names, values) {
  columns <- lapply(seq_len(ncol(x)), function(j) x[, j])
  names(columns) <- if (is.null(names)) paste0("x", seq_along(columns)) else names
  for (name in names(values)) columns[[name]] <- values[[name]][columns[[name]]]
  list2DF(columns, nrow(x))
}

# Models make factors of text, from the values that they see. So the points are followed by rows
# that hold every level, whose scores are then dropped.
score_frame <- function(score, x, features) {
  values <- features$values
  rows <- nrow(x)
  extra <- max(0, lengths(values[!vapply(values, is.factor, NA)]))
  x <- x[c(seq_len(rows), rep(1, extra)), , drop = FALSE]
  for (name in names(values)) {
    x[rows + seq_len(extra), match(name, features$names)] <- rep_len(
      seq_along(values[[name]]), extra
    )
  }
  scores <- base_matrix(score(points_frame(x, features$names, values)))
  if (extra == 0 || NROW(scores) != nrow(x)) {
    return(scores)
  }
  if (is.matrix(scores)) scores[seq_len(rows), , drop = FALSE] else scores[seq_len(rows)]
}
