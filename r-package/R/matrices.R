# Matrices and their rows as R users hold them, and as the core reads them.

# A base matrix, a vector, or a dgCMatrix.
core_matrix <- function(x, name) {
  if (is.data.frame(x)) {
    usable <- vapply(x, function(column) is.numeric(column) || is.logical(column), NA)
    if (!all(usable)) {
      abort("type", name, paste0(
        "Column \"", names(x)[!usable][1], "\" of `", name, "` is not numeric. ",
        "Expand it with model.matrix(), or use a formula."
      ))
    }
    x <- as.data.frame(x)
    for (k in which(vapply(x, is.object, NA))) x[[k]] <- plain_values(x[[k]])
    return(as.matrix(x))
  }
  x <- plain_values(x)
  if (!isS4(x) || inherits(x, "dgCMatrix")) {
    return(x)
  }
  if (!inherits(x, "sparseMatrix")) {
    return(core_dense(x))
  }
  Reduce(methods::as, c("dMatrix", "generalMatrix", "CsparseMatrix"), x)
}

# The core's arguments for the rows of a fit, which share no vector with the user's data.
core_rows <- function(y, family, weights, frequency, se, offset) {
  if (!is.null(se)) se <- in_response_units(se, kind_of(y))
  rows <- list(
    y = core_response(used_levels(y), family), weights = weights, frequency = frequency, se = se,
    offset = offset
  )
  for (k in which(lengths(rows) > 0)) rows[[k]] <- own_copy(plain_values(rows[[k]]))
  rows
}

# As in glm(), failure is the first level that occurs. If only one does, the declared levels decide.
used_levels <- function(y) {
  if (is.data.frame(y) && ncol(y) == 1) y <- y[[1]]
  if (is.factor(y) && nlevels(y) > 2 && sum(tabulate(y) > 0) > 1) droplevels(y) else y
}

# What new rows need to know of a matrix fit's `x` and `y`, if anything.
matrix_reading <- function(x, y) {
  reading <- list()
  if (is.data.frame(x)) reading$kinds <- kinds_of(lapply(x, usable_values))
  if (inherits(x, c("units", "haven_labelled"))) reading$kind <- kind_of(x)
  if (is.object(y)) reading$levels <- levels(used_levels(y))
  if (any(lengths(reading) > 0)) reading
}

core_dense <- function(x) if (isS4(x) && methods::is(x, "Matrix")) as.matrix(x) else x
