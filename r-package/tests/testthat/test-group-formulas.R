# What a formula's group terms and smooths become before the core sees them.

parts_of <- function(formula, data, contrasts = NULL, ...) {
  glm_model(quote(f()), formula, list(...), data, contrasts, list(), environment())
}

study <- local({
  set.seed(1)
  data.frame(
    y = rnorm(240), x = rnorm(240), w = runif(240), f = sample(c("u", "v", "w"), 240, TRUE),
    a = sample(c(10, 2, 33), 240, TRUE), b = factor(sample(4, 240, TRUE), 5:1),
    c = sample(c("p", "Q"), 240, TRUE)
  )
})

test_that("group terms give the columns that lme4 gives", {
  skip_if_not_installed("lme4")
  # The order and names of the columns aside.
  canonical <- function(z) unname(z[, order(crossprod(z, study$y))])
  terms <- c(
    "(1 | a)", "(x | b)", "(x || b)", "(0 + x | b)", "(x - 1 | b)", "(x * w || a)", "(f | a)",
    "(0 + f | b)", "(1 | a/b)", "(1 | a:b)", "(x | a/b/c)", "(1 | a) + (1 | b) + (0 + w | c)",
    "(poly(x, 2) | b)", "(log(w) + f:x | c)"
  )
  for (term in terms) {
    formula <- reformulate(c("x", term), "y")
    z <- do.call(cbind, lapply(parts_of(formula, study)$arguments$groups, function(group) {
      members <- outer(group$level, seq_along(group$levels), "==")
      values <- if (is.null(group$z)) matrix(1, 240) else group$z
      do.call(cbind, lapply(seq_len(ncol(values)), function(k) members * values[, k]))
    }))
    wanted <- t(as.matrix(lme4::lFormula(formula, study)$reTrms$Zt))
    expect_equal(canonical(z), canonical(wanted), label = term)
  }
})

test_that("the population's terms are what remains, wherever the others stand", {
  population <- function(formula) formula(parts_of(formula, study)$terms)[[3]]
  expect_identical(population(y ~ (1 | a)), 1)
  expect_identical(population(y ~ (1 | a) - 1), quote(-1))
  expect_identical(population(y ~ (1 | a) + x + (s(w) + f)), quote(x + (f)))
  expect_identical(population(y ~ 0 + (x | a) + offset(w)), quote(0 + offset(w)))
  expect_identical(population(y ~ . + (x | a / b) + s(w, by = f) - c), quote(x + f))
})

test_that("independent effects are a term each, and a repeated term counts once", {
  columns <- function(formula) lapply(parts_of(formula, study)$parts$groups, `[[`, "columns")
  expect_identical(columns(y ~ (f || a)), list("(Intercept)", "fv", "fw"))
  expect_identical(columns(y ~ diag(x | a)), list("(Intercept)", "x"))
  expect_length(columns(y ~ (1 | a / b) + (1 | a) + (1 | b:a)), 2)
  expect_length(columns(y ~ (1 | a * b)), 3)
  summed <- parts_of(y ~ x + (f | a), study, list(f = "contr.sum"))
  expect_identical(summed$arguments$groups[[1]]$terms, c("(Intercept)", "f1", "f2"))
  expect_null(summed$contrasts)
})

test_that("levels are coded as factor() codes them", {
  set.seed(2)
  for (trial in 1:20) {
    picked <- sample(-20:20, 60, TRUE)
    kinds <- list(
      picked, picked + 0, picked / 8, picked * 1e4L, picked > 0, as.Date("2020-01-01") + picked,
      paste0(c("a", "B", "_")[picked %% 3 + 1], picked), factor(picked, 25:-25)
    )
    for (values in kinds) {
      coded <- code_groups(list(group_values(values, "g", "data")))
      expect_identical(coded$code, as.integer(factor(values)))
      expect_equal(match_groups(list(group_values(values, "g", "data")), coded$values), coded$code)
    }
  }
})

test_that("different groups never share a level", {
  levels <- function(data, formula = y ~ (1 | g)) {
    parts_of(formula, cbind(data, y = 1:2))$arguments$groups[[1]]$levels
  }
  expect_identical(levels(data.frame(g = c(1e5, 2e5))), c("100000", "200000"))
  expect_identical(levels(data.frame(g = 1e15 + 1:2)), c("1000000000000001", "1000000000000002"))
  expect_length(unique(levels(data.frame(g = c(0.3, 0.1 + 0.2)))), 2)
  expect_length(unique(levels(data.frame(a = c("x:y", "x"), b = c("z", "y:z")), y ~ (1 | a:b))), 2)
  expect_length(unique(levels(data.frame(g = c(-1L, 1L) * .Machine$integer.max))), 2)
  skip_if_not_installed("bit64")
  long <- c("9007199254740992", "9007199254740993")
  expect_identical(levels(data.frame(g = bit64::as.integer64(long))), long)
})

test_that("new rows find their level in whatever type they give it", {
  for (fitted in list(c(7, 1e5), c(7L, 100000L), factor(c(7, 1e5)))) {
    for (new in list(c(1e5, 8, NA, 7, 8, 9), factor(c(1e5, 8, NA, 7, 8, 9)))) {
      expect_equal(match_groups(list(new), list(fitted)), c(2, 3, NA, 1, 3, 4))
    }
  }
  pairs <- list(c("a", "a", "b"), c(1, 2, 2))
  expect_equal(match_groups(list(c("b", "b", NA, "a"), c(1, 2, 1, 2)), pairs), c(4, 3, NA, 2))
})

test_that("a factor `by` gives a smooth for each level, as in mgcv", {
  smooths <- function(formula) parts_of(formula, study)$arguments$smooths
  names <- function(formula) vapply(smooths(formula), `[[`, "", "name")
  expect_identical(names(y ~ s(x, by = f)), paste0("s(x):f", c("u", "v", "w")))
  expect_identical(names(y ~ s(x) + s(x, by = ordered(c, c("p", "Q"))))[1], "s(x)")
  expect_length(names(y ~ s(x, by = ordered(f))), 2)
  size <- 7
  expect_identical(
    smooths(y ~ s(log(w), size, x)),
    list(list(name = "s(log(w)):x", x = log(study$w), k = 7, by = study$x, centred = FALSE))
  )
  expect_identical(smooths(y ~ s(x, by = f))[[2]]$by, as.double(study$f == "v"))
})

test_that("all parts share their rows, and keep their own offsets", {
  study$w[3] <- study$a[5] <- study$f[8] <- NA
  model <- parts_of(y ~ x + (1 | a), study, zi = ~ . + offset(w), disp = ~ 0 + f)
  expect_identical(as.vector(attr(model$frame, "na.action")), c(3L, 5L, 8L))
  expect_null(model.offset(model$frame))
  expect_identical(model$arguments$zi$offset, study$w[-c(3, 5, 8)])
  expect_identical(model$arguments$zi$names, c("(Intercept)", "x"))
  expect_null(model$arguments$disp$offset)
  expect_identical(model$arguments$disp$intercept, "none")
  expect_null(parts_of(y ~ x, study, zi = ~0)$parts)
})

test_that("formulas that cannot be meant say what to write", {
  refused <- function(formula, message, ...) {
    error <- expect_error(gkl_glm(formula, data = study, ...), class = "gausskl_error")
    expect_match(conditionMessage(error), message, fixed = TRUE)
  }
  refused(y ~ x | w, "`ziformula = ~ w`")
  refused(y ~ x + 1 | a, "(1 | g)")
  refused(y | se(w) ~ x, "the argument `se`")
  refused(y | trials(a) ~ x, "cbind(")
  refused(y | cens(a) ~ x, "Surv()")
  refused(y ~ x * (1 | a), "by itself")
  refused(y ~ x - (1 | a), "by itself")
  refused(y ~ (1 | p | a), "by itself")
  refused(y ~ (s(x) | a), "by itself")
  refused(y ~ s(x):f, "by = z")
  refused(y ~ (0 | a), "no effect")
  refused(y ~ (1 | 1), "must stand a group")
  refused(y ~ (. | a), "name its variables")
  refused(y ~ (offset(w) | a), "offset")
  refused(y ~ (1 | a) + (x | a), "(0 + x | g)")
  refused(y ~ (1 | cbind(a, b)), "one column")
  refused(y ~ (1 | absent), "absent")
  refused(y ~ s(x, w), "one variable")
  refused(y ~ x + frailty(a), "(1 | g)")
  refused(y ~ s(f), "numbers")
  refused(y ~ s(), "needs a variable")
  refused(y ~ s(x) + s(x, k = 5), "twice")
  refused(y ~ s(a, bs = "re"), "(1 | g)")
  refused(y ~ s(x, by = "f"), "without quotes")
  refused(y ~ x, "one-sided", ziformula = y ~ x)
  refused(y ~ x, "`dispformula`", dispformula = ~ (1 | a))
  refused(y ~ (factor(w > 0) | a), "`factor(w > 0)` has only the level \"TRUE\"")
  study$a[4] <- NA
  study$count <- replace(rep(1, 240), 9, -1)
  refused(count ~ a, "row 9", family = poisson)
  refused(y ~ (1 | a), "`a` is missing in row 4", na.action = na.pass)
  expect_error(gkl_glmer(y ~ (1 | a), study, REML = FALSE), "Leave it out", class = "gausskl_error")
  expect_error(gkl_glmer(y ~ (1 | a), gaussian(), study), class = "gausskl_error_type")
  expect_error(gkl_gp(y ~ (1 | a), study), class = "gausskl_error_unsupported")
})

test_that("a design is sparse by itself only where factors leave it nearly empty", {
  skip_if_not_installed("Matrix")
  data <- data.frame(y = 1:1200, x = 1:1200, g = gl(400, 3), a = gl(20, 60), b = gl(20, 1, 1200))
  is_sparse <- function(formula) is_sparse_design(NULL, parts_of(formula, data)$frame)
  expect_true(is_sparse(y ~ x + g))
  expect_true(is_sparse(y ~ as.character(g)))
  expect_true(is_sparse(y ~ a * b))
  expect_false(is_sparse(y ~ a + b))
  expect_false(is_sparse(y ~ x + (1 | g)))
  expect_false(is_sparse(y ~ ordered(a) * ordered(b)))
})
