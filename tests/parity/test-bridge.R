test_that("values cross to Octave and back unchanged", {
  value <- list(
    numbers = c(pi, -0, 5e-324, .Machine$double.xmax, -Inf, NaN), none = numeric(),
    matrix = matrix(sqrt(1:6), 2), flags = c(TRUE, FALSE), word = "it's \"\\n\"",
    words = c("a", "b"), mixed = list(1, "a")
  )
  expect_identical(in_octave("copy = value", value = value), list(copy = value))
})

test_that("both hosts refuse an argument in the same words", {
  in_r <- expect_error(gkl_threads(1.5), class = "gausskl_error_domain")
  other <- expect_error(in_octave("gkl_threads(n)", n = 1.5), class = "octave_error")
  expect_identical(other$identifier, "gausskl:domain")
  expect_identical(conditionMessage(other), paste("gkl_threads:", conditionMessage(in_r)))
})
