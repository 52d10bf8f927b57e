# Runs Octave code on R values, in one process that all the parity tests share.
#
#   in_octave("[m, s] = posterior_moments(0, 1, x, 2)", x = c(1, 2))
#
# returns the variables that the code made, as list(m = , s = ). Doubles cross bit for bit. Vectors
# arrive as columns, and rows and columns come back as vectors. Named lists are structs, other lists
# cells. Octave's errors are raised in R with the class "octave_error" and a field `identifier`;
# the identifier of its last warning, if any, is the result's attribute "warning".

as_octave <- function(value) {
  each <- function(items) vapply(items, as_octave, "")
  if (is.null(value)) return("[]")
  if (inherits(value, "sparseMatrix")) return(sprintf("sparse(%s)", as_octave(as.matrix(value))))
  if (is.list(value) && !is.null(names(value))) {
    return(sprintf("struct(%s)", toString(sprintf("%s, {%s}", each(names(value)), each(value)))))
  }
  if (is.character(value) && length(value) == 1) return(sprintf("'%s'", gsub("'", "''", value)))
  if (is.list(value) || is.character(value)) return(sprintf("{%s}", toString(each(value))))
  shape <- if (length(dim(value)) > 1) dim(value) else c(length(value), 1)
  hex <- paste(writeBin(as.double(value), raw(), endian = "big"), collapse = "")
  sprintf(
    "%s(reshape(hex2num(reshape('%s', 16, [])')(1:%d), [%s]))",
    if (is.logical(value)) "logical" else "double", hex, length(value), toString(shape)
  )
}

# tests/parity/serve.m writes its answers as calls to this, list() and character strings.
from_hex <- function(hex, shape, mode) {
  bytes <- as.raw(strtoi(regmatches(hex, gregexpr("..", hex))[[1]], 16))
  value <- as.vector(readBin(bytes, "double", prod(shape), endian = "big"), mode)
  if (length(shape) > 2 || all(shape > 1)) array(value, shape) else value
}

octave_process <- processx::process$new(
  "octave-cli", c("-qH", "serve.m"),
  stdin = "|", stdout = "|", stderr = ""
)
withr::defer(octave_process$kill(), testthat::teardown_env())

in_octave <- function(.code, ...) {
  given <- list(...)
  request <- tempfile()
  assignments <- sprintf("%s = %s;", names(given), vapply(given, as_octave, ""))
  writeLines(assignments, paste0(request, ".in"))
  writeLines(.code, paste0(request, ".code"))
  octave_process$write_input(formatC(request, width = -1024))
  while (!"done" %in% octave_process$read_output_lines()) {
    if (!octave_process$is_alive()) stop("Octave has died.")
    octave_process$poll_io(1000)
  }
  answer <- eval(parse(paste0(request, ".out"), encoding = "UTF-8"))
  if (!is.null(answer$error)) {
    stop(errorCondition(answer$error, identifier = answer$identifier, class = "octave_error"))
  }
  made <- answer$made[setdiff(names(answer$made), c("ans", names(given)))]
  structure(made, warning = if (nzchar(answer$warning)) answer$warning)
}

# A data frame's columns, as Octave holds them.
as_struct <- function(data) lapply(data, function(x) if (is.factor(x)) as.character(x) else x)

# Fits a formula in Octave, with the `arguments` that follow its data, and runs `code` on `fit`.
with_octave_fit <- function(formula, data, arguments, code, ...) {
  levels <- lapply(Filter(is.factor, data), levels)
  fitting <- paste0("fit = gkl_glm(formula, data, ", arguments, ", 'levels', levels);")
  in_octave(
    paste0(fitting, trimws(code), "; clear fit"),
    formula = deparse1(formula), data = as_struct(data), levels = if (length(levels)) levels, ...
  )
}

# The same numbers in the same order, whatever holds them.
expect_agreement <- function(found, wanted) {
  plain <- function(x) if (is.list(x)) unlist(x, use.names = FALSE) else as.vector(x)
  expect_equal(plain(found), plain(wanted), tolerance = 1e-6, label = deparse1(substitute(found)))
}
