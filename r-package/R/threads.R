gkl_threads <- function(n = NULL) {
  before <- as.integer(call_core("threads", list(n = n)))
  if (is.null(n)) before else invisible(before)
}

# CRAN allows a package's examples and vignettes two threads.
.onLoad <- function(libname, pkgname) {
  limit <- tolower(Sys.getenv("_R_CHECK_LIMIT_CORES_", "false"))
  if (limit != "false" && gkl_threads() > 2) gkl_threads(2)
  hook_packages()
}
