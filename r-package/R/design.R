# From a model frame to a design, dense or sparse.

design_matrix <- function(terms, frame, contrasts = NULL, sparse = FALSE) {
  withCallingHandlers(
    if (sparse && nrow(frame) > 1 && length(attr(terms, "factors")) > 0) {
      sparse_design(terms, frame, contrasts)
    } else {
      stats::model.matrix(terms, frame, contrasts)
    },
    error = function(error) name_constant_factor(terms, frame)
  )
}

# R's own error does not say which factor it is.
name_constant_factor <- function(terms, frame) {
  labels <- labels_of(variables_of(terms))
  for (label in labels[seq_along(labels) != attr(terms, "response")]) {
    values <- frame[[label]]
    if ((is.factor(values) || is.character(values)) && nlevels(as.factor(values)) == 1) {
      abort("domain", "data", paste0(
        "`", label, "` has only the level \"", levels(as.factor(values)),
        "\" in the rows that are fitted, so it has no effect to estimate."
      ))
    }
  }
}

# By default a design is sparse if factors give it 300 columns, nine tenths of them zero in a row.
# Below that, the dense form takes less time than loading Matrix.
is_sparse_design <- function(sparse, frame) {
  if (!is.null(sparse)) {
    return(is_flag(sparse, "sparse"))
  }
  factors <- attr(attr(frame, "terms"), "factors")
  variables <- if (length(factors) > 0) .subset(frame, seq_len(nrow(factors)))
  width <- filled <- rep(1, length(variables))
  for (k in setdiff(special_columns(variables), 1)) {
    values <- variables[[k]]
    is_indicator <- is.character(values) ||
      is.factor(values) && !is.ordered(values) && !is.matrix(attr(values, "contrasts"))
    levels <- if (is.character(values)) unique.default(values) else levels(values)
    width[k] <- max(length(levels) - 1, NCOL(values))
    if (!is_indicator) filled[k] <- width[k]
  }
  if (all(width == filled)) {
    return(FALSE)
  }
  columns <- function(each) sum(exp(log(each) %*% (factors > 0)))
  columns(width) >= 300 && columns(filled) <= columns(width) / 10 &&
    requireNamespace("Matrix", quietly = TRUE)
}

# sparse.model.matrix() parses the variables' names, and fails on `a b` or splines::ns(x), so it
# gets plain ones. It also leaves the name of a matrix out of the names of its columns.
sparse_design <- function(terms, frame, contrasts) {
  factors <- attr(terms, "factors")
  labels <- rownames(factors)
  plain <- paste0("gkl", seq_along(labels), "_")
  given <- names(frame)[seq_along(plain)]
  frame <- stats::setNames(frame[seq_along(plain)], plain)
  for (name in plain[vapply(frame, is.matrix, NA)]) {
    columns <- frame[[name]]
    suffixes <- if (ncol(columns) > 1) colnames(columns, do.NULL = FALSE, prefix = "")
    frame[[name]] <- matrix(columns, nrow(columns), dimnames = list(NULL, paste0(name, suffixes)))
  }
  term_labels <- unname(apply(factors > 0, 2, function(used) paste(plain[used], collapse = ":")))
  dimnames(factors) <- list(plain, term_labels)
  attributes(terms)[c("variables", "factors", "term.labels")] <- list(
    as.call(lapply(c("list", plain), as.name)), factors, term_labels
  )
  attr(frame, "terms") <- terms
  if (length(contrasts) > 0) names(contrasts) <- plain[match(names(contrasts), given)]
  x <- Matrix::sparse.model.matrix(terms, frame, contrasts, row.names = FALSE)
  columns <- colnames(x)
  for (k in seq_along(plain)) columns <- gsub(plain[k], labels[k], columns, fixed = TRUE)
  x@Dimnames <- list(NULL, columns)
  used <- attr(x, "contrasts")
  if (length(used) > 0) names(attr(x, "contrasts")) <- given[match(names(used), plain)]
  x
}

new_design <- function(object, frame) {
  terms <- attr(frame, "terms")
  if (!isS4(object[["data"]][["x"]])) {
    return(design_matrix(terms, frame, object[["contrasts"]]))
  }
  # sparse.model.matrix() fails on fewer than two rows, and takes a missing level for the first.
  count <- nrow(frame)
  padded <- if (count < 2) frame[c(1, 1), , drop = FALSE] else frame
  x <- design_matrix(terms, padded, object[["contrasts"]], sparse = TRUE)
  if (count < 2) x <- x[seq_len(count), , drop = FALSE]
  incomplete <- which(!stats::complete.cases(frame[seq_along(variables_of(terms))]))
  if (length(incomplete) > 0) x[incomplete, 1] <- NA
  x
}
