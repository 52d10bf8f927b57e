random_formula <- function() {
  variables <- c(
    "x", "z", "a", "b", "c", "ok", "m", "a", "b", "factor(k)", "log(w)", "sqrt(w)", "poly(x, 2)",
    "poly(z, 3, raw = TRUE)", "scale(z)", "I(x^2)", "I(x/w - 2 * z)", "I(x > 0)", "`odd name`"
  )
  part <- function(depth) {
    if (depth == 0 || runif(1) < 0.3) {
      return(sample(variables, 1))
    }
    if (runif(1) < 0.1) {
      three <- paste(sample(unique(variables), 3), collapse = " + ")
      return(sprintf("(%s)^%d", three, sample(2:3, 1)))
    }
    operator <- sample(c("+", ":", "*", "/", "%in%"), 1, prob = c(4, 3, 3, 1, 0.5))
    text <- paste(part(depth - 1), operator, part(depth - 1))
    if (runif(1) < 0.5) paste0("(", text, ")") else text
  }
  extras <- c("- 1", "+ 0", "+ 1", paste("-", part(1)), "+ offset(log(w))", "+ . - m", "- 0")
  extras <- sample(extras, rbinom(1, 3, 0.4), prob = c(2, 2, 1, 3, 1, 0.5, 0.5))
  start <- sample(c("", "0 +", "-1 +", "1 +"), 1, prob = c(7, 1, 1, 1))
  paste(c("y ~", start, part(2), "+", part(1), extras), collapse = " ")
}

test_that("Octave's formulas give R's design matrices", {
  withr::local_seed(16)
  rows <- 40
  data <- data.frame(
    y = rnorm(rows), x = rnorm(rows), z = rnorm(rows, 50), w = rexp(rows),
    a = sample(c("p", "q", "r"), rows, TRUE), b = sample(c("no", "yes"), rows, TRUE),
    c = factor(sample(c("low", "mid", "top"), rows, TRUE), c("top", "low", "unused", "mid")),
    k = sample(c(-2, 0.5, 10), rows, TRUE), ok = runif(rows) < 0.5, `odd name` = runif(rows),
    check.names = FALSE
  )
  data$m <- matrix(rnorm(2 * rows), rows)
  data$w[3] <- data$a[7] <- NA
  formulas <- replicate(200, random_formula())
  given <- as_struct(data)
  given$a[7] <- ""
  found <- in_octave(
    "design_ = @(text) gkl_design(text, data, 'levels', levels);
     [x, names, ~, dropped] = cellfun(design_, formulas, 'UniformOutput', false);
     x = cellfun(@(x) [x(:); 0], x, 'UniformOutput', false);",
    formulas = formulas, data = given, levels = list(c = levels(data$c))
  )
  for (k in seq_along(formulas)) {
    # R would also drop a row for a variable that the formula names only to remove it.
    terms <- terms(as.formula(formulas[k]), data = data)
    frame <- model.frame(terms, data, na.action = na.pass)
    is_used <- seq_along(frame) %in% c(1, attr(terms, "offset")) |
      rowSums(attr(terms, "factors")) > 0
    kept <- complete.cases(frame[is_used])
    frame <- droplevels(frame[kept, ])
    wanted <- model.matrix(terms, structure(frame, terms = terms))
    expect_identical(found$names[[k]], colnames(wanted), label = formulas[k])
    expect_equal(found$x[[k]], c(wanted, 0), tolerance = 1e-10, label = formulas[k])
    expect_equal(as.integer(found$dropped[[k]]), which(!kept), label = formulas[k])
  }
})
