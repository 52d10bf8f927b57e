# A column's name is text: it is never run, nor read as a format or as markup.

odd_names <- c("a\"b'c", "`echo run`", "100%s%n", "back\\slash", "caf\u00e9", "a_1^2{x}")
x <- matrix(sin((1:120)^2), 20, dimnames = list(NULL, odd_names))
y <- as.numeric(cos(1:20) > 0)

shows_names <- function(text, names = odd_names) {
  all(vapply(names, function(name) any(grepl(name, text, fixed = TRUE)), NA))
}

test_that("R prints and draws names as they are", {
  fit <- gkl_fit(x, y, binomial(), examples$prior)
  gp <- gkl_gp(x, y, kernel = kernel_se(ard = TRUE), aux = 1)
  inversion <- gkl_invert(fit, x[1, ] - 3, x[1, ] + 3, examples$prior, tolerance = 0.05)
  recovery <- gkl_recovery(inversion, x, y)
  results <- list(fit, gkl_sensitivity(fit), gkl_check(fit), inversion, recovery)
  for (result in c(results, list(summary(fit), gp))) {
    # R shows a backslash doubled in its tables.
    expect_true(shows_names(gsub("\\\\", "\\", capture.output(result), fixed = TRUE)))
  }
  drawn <- function(...) {
    grDevices::dev.control("enable")
    plot(...)
    unlist(Filter(is.character, unlist(lapply(grDevices::recordPlot()[[1]], function(step) {
      as.list(step[[2]])
    }), recursive = FALSE)))
  }
  for (result in results) expect_true(shows_names(drawn(result)))
  expect_true(shows_names(drawn(fit, "prior")))
  data <- data.frame(x, y, check.names = FALSE)
  for (sparse in c(FALSE, TRUE)) {
    model <- gkl_glm(y ~ ., binomial(), data, sparse = sparse)
    expect_equal(predict(model, data), predict(model))
    for (name in odd_names) expect_true(shows_names(drawn(model, "prediction", name), name))
  }
  for (name in odd_names) expect_true(shows_names(drawn(gp, name), name))
})

test_that("Octave prints and draws names as they are", {
  folder <- withr::local_tempdir()
  child <- octave_child("draw_names.m", folder, odd_names)
  expect(child$status == 0, child$stderr)
  expect_length(dir(folder), 14)
  for (file in dir(folder, full.names = TRUE)) {
    text <- readLines(file, encoding = "UTF-8", warn = FALSE)
    expect_true(shows_names(gsub("&quot;", "\"", text)), label = basename(file))
  }
})
