test_that("fits that Octave saved in format 1 open whole", {
  found <- in_octave(paste(
    "saved = load(file);",
    "[values, bounds] = cellfun(@gkl_predict, saved.fits, saved.rows, 'UniformOutput', false);",
    "now = [vertcat(values{:}) vertcat(bounds{:})];",
    "then = [vertcat(saved.values{:}) vertcat(saved.bounds{:})];",
    "drawn = cellfun(@(fit) sum(sum(gkl_draws(fit, 2))), saved.fits);",
    "clear saved values bounds;"
  ), file = normalizePath(test_path("fixtures", "format-1.mat")))
  expect_equal(dim(found$now), c(10, 3))
  expect_equal(found$now, found$then, tolerance = 1e-6)
  expect_true(all(is.finite(found$drawn)))
})
