test_that("an error has its classes, its argument and the user's call", {
  error <- expect_error(gkl_threads(-1))
  expect_identical(class(error), c("gausskl_error_domain", "gausskl_error", "error", "condition"))
  expect_identical(error$argument, "n")
  expect_identical(conditionCall(error), quote(gkl_threads(-1)))
  inner <- expect_error(gkl_threads(gkl_threads("a")))
  expect_identical(conditionCall(inner), quote(gkl_threads("a")))
})

test_that("a warning has its classes", {
  expect_identical(
    class(tryCatch(warn("topic", "text"), warning = identity)),
    c("gausskl_warning_topic", "gausskl_warning", "warning", "condition")
  )
})

test_that("objects that are not numbers are named, never misread", {
  objects <- list(
    "a factor" = factor(1), "a date" = Sys.Date(), "a date-time" = Sys.time(), complex = 1i,
    raw = as.raw(1), "a data frame" = data.frame(n = 1), "an environment" = globalenv(),
    "a call" = quote(stop()), "a formula" = y ~ x, "a function" = sum, text = "1",
    "an integer64" = structure(1, class = "integer64"),
    "an array of 3 dimensions" = array(1, c(1, 1, 1)),
    "a list" = Reduce(function(inner, i) list(inner), 1:1000, list())
  )
  for (name in names(objects)) {
    expect_error(gkl_threads(objects[[name]]), paste("not", name), class = "gausskl_error_type")
  }
})

test_that("a missing integer or logical stays missing", {
  expect_error(gkl_threads(NA_integer_), "missing", class = "gausskl_error_domain")
  expect_error(gkl_threads(NA), "missing", class = "gausskl_error_domain")
})

test_that("a damaged sparse matrix is recognised", {
  skip_if_not_installed("Matrix")
  sound <- Matrix::sparseMatrix(c(1, 3, 2), c(1, 1, 2), x = 1:3 / 2)
  expect_error(gkl_threads(sound), "not a sparse matrix")
  damage <- list(
    i = c(0L, 3L, 1L), i = c(2L, 0L, 1L), i = c(NA, 2L, 1L), i = c(0, 2, 1), p = c(0L, 9L, 3L),
    p = c(0L, 2L, 4L), p = c(0L, 2L), x = 1, Dim = c(3L, NA), Dim = 3L
  )
  for (k in seq_along(damage)) {
    damaged <- sound
    attr(damaged, names(damage)[k]) <- damage[[k]]
    expect_error(gkl_threads(damaged), "a damaged sparse matrix")
  }
})

test_that("a long name that is cut short leaves valid text", {
  name <- paste0("a", strrep("\u00e9", 60))
  error <- expect_error(call_core("threads", setNames(list(1), name)), class = "gausskl_error")
  expect_true(validEnc(conditionMessage(error)))
})

expect_under <- function(density) expected_loglik(c(0, 1), 0.5, 1, family_custom(density))

test_that("a callback's own condition reaches the user", {
  failing <- function(eta, y) stop(errorCondition("100% mine", class = "mine"))
  expect_error(expect_under(failing), "100% mine", class = "mine")
})

test_that("a callback may call the package", {
  inner <- function(eta, y) expected_loglik(y, eta, 1, gaussian(), aux = 1)$value
  expect_equal(expect_under(inner)$value, rep(-log(2 * pi) / 2 - (0.25 + 2) / 2, 2))
})

test_that("arguments, callbacks and results survive collection at every allocation", {
  family <- family_custom(compiler::cmpfun(function(eta, y) -(y - eta)^2))
  run <- function() expected_loglik(0:1, 0.5, 1L, family)
  wanted <- run()
  gctorture(TRUE)
  found <- tryCatch(run(), finally = gctorture(FALSE))
  expect_identical(found, wanted)
})
