test_that("any argument in Octave leads to a sound answer or a clear error", {
  expect_octave_sound("arguments", 0.35)
})

test_that("a damaged result in Octave leads to a sound answer or a clear error", {
  expect_octave_sound("damage", 0.06)
})
