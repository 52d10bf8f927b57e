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

test_that("a forked child that is the first to load the package finishes", {
  skip_if_not(file.exists("/proc/self/stat"))
  skip_if_not_installed("data.table")
  code <- "
    data.table::setDTthreads(2)
    sorted <- data.table::setorder(data.table::data.table(x = runif(1e6)), x)
    child <- parallel::mcparallel(mean(gausskl::kl_normal(rep(2, 1e6), 1, 0, 1)))
    reply <- parallel::mccollect(child, wait = FALSE, timeout = 60)
    if (is.null(reply)) tools::pskill(child$pid, tools::SIGKILL) else cat(reply[[1]])
  "
  expect_identical(in_new_session(code, "OMP_NUM_THREADS=2"), "2")
})

# `./dev test blas` runs this on a BLAS that is not thread-safe.
test_that("a Gaussian process on two threads equals that on one", {
  set.seed(1)
  x <- matrix(rnorm(790 * 2), 790)
  y <- rbinom(790, 1, plogis(2 * sin(2 * x[, 1])))
  evidence <- function() gkl_gp(x, y, binomial(), kernel_se(1, 1), mean = 0)$log_evidence
  before <- gkl_threads(1)
  on.exit(gkl_threads(before))
  alone <- evidence()
  gkl_threads(2)
  expect_equal(replicate(10, evidence()), rep(alone, 10), tolerance = 1e-10)
})
