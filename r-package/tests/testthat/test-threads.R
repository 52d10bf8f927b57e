in_new_session <- function(code, variables) {
  libraries <- paste0("R_LIBS=", shQuote(paste(.libPaths(), collapse = ":")))
  system2(
    file.path(R.home("bin"), "Rscript"), c("-e", shQuote(code)),
    stdout = TRUE, env = c(libraries, "R_TESTS=", variables)
  )
}

test_that("the count can be set, read and restored", {
  before <- expect_invisible(gkl_threads(1))
  expect_identical(expect_visible(gkl_threads()), 1L)
  gkl_threads(before)
  expect_identical(gkl_threads(), before)
})

test_that("the environment sets the default and the limit", {
  skip_on_os("windows")
  expect_identical(in_new_session("cat(gausskl::gkl_threads())", "OMP_NUM_THREADS=1"), "1")
  expect_identical(
    in_new_session("library(gausskl); gkl_threads(2); cat(gkl_threads())", "OMP_THREAD_LIMIT=1"),
    "1"
  )
})

test_that("a forked child works alone", {
  skip_on_os("windows")
  expect_identical(parallel::mclapply(1:2, function(i) gkl_threads(), mc.cores = 2), list(1L, 1L))
})
