gkl_threads <- function(n = NULL) {
  before <- as.integer(call_core("threads", list(n = n)))
  if (is.null(n)) before else invisible(before)
}
