# Matrices as R users hold them, and as the core reads them.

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
    return(as.matrix(x))
  }
  if (!isS4(x) || inherits(x, "dgCMatrix")) {
    return(x)
  }
  if (!inherits(x, "sparseMatrix")) {
    return(core_dense(x))
  }
  Reduce(methods::as, c("dMatrix", "generalMatrix", "CsparseMatrix"), x)
}

core_dense <- function(x) if (isS4(x) && methods::is(x, "Matrix")) as.matrix(x) else x
