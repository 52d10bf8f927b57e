x <- as.matrix(mtcars[c("wt", "hp")])
fit_code <- "fit = gkl_glm(X, y, 'gaussian', 'names', {'wt', 'hp'});"

test_that("both hosts give the same sensitivity", {
  table <- gkl_sensitivity(gkl_glm(mpg ~ wt + hp, data = mtcars))
  code <- paste(fit_code, "audit = gkl_sensitivity(fit);")
  other <- in_octave(code, X = unname(x), y = mtcars$mpg)$audit
  expect_equal(lapply(other[names(table)], c), lapply(table, c))
})

test_that("the hosts' checks, with their own random numbers, agree within their errors", {
  set.seed(1)
  check <- gkl_check(gkl_glm(mpg ~ wt + hp, data = mtcars))
  code <- paste(fit_code, "rand('state', 1); check = gkl_check(fit);")
  other <- in_octave(code, X = unname(x), y = mtcars$mpg)$check
  expect_identical(names(other), names(check))
  for (name in c("mean", "sd", "lower", "upper", "aux", "log_evidence", "kl")) {
    error <- sqrt(2) * check[[paste0(name, "_se")]]
    expect_lt(max(abs(check[[name]] - other[[name]]) / error), 4)
  }
})
