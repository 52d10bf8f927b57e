# Every argument of every function, with values of the wrong type, shape and size.

odd_values <- list(
  null = NULL, empty = numeric(), no_text = character(), no_list = list(), na = NA, nan = NaN,
  inf = Inf, minus_inf = -Inf, zero = 0, negative = -1, fraction = 0.5, denormal = 5e-324,
  tiny = 1e-300, huge = 1e300, largest = -.Machine$double.xmax, past_int = 2^31, true = TRUE,
  flags = c(TRUE, NA), text = "%s%n", blank = "", na_text = NA_character_, texts = c("a", "b"),
  complex = 1i, raw = as.raw(1), factor = factor(1:2), date = as.Date("2020-01-01"),
  list = list(1, "a"), record = list(a = list(b = NULL)), long = 1:7, matrix = diag(3),
  no_rows = matrix(0, 0, 2), no_columns = matrix(0, 12, 0), cube = array(1, c(2, 2, 2)),
  letters = matrix("a", 12, 2), table = data.frame(a = 1:2, b = c("u", NA)),
  no_table = data.frame(), sparse = Matrix::Diagonal(2), closure = function(...) NULL,
  builtin = sum, environment = emptyenv(), formula = ~a, symbol = as.name("a")
)

# The same shape as a good value, with odd numbers in it.
spoilt_numbers <- function(good) {
  if (!is.numeric(good) || length(good) < 2) return(list())
  numbers <- c(na = NA, inf = Inf, denormal = 5e-324, huge = 1e300, large = 1e100, negative = -1)
  c(
    one = lapply(numbers, function(number) replace(good, 2, number)),
    all = lapply(c(numbers, zero = 0), function(number) replace(good, TRUE, number)),
    list(short = utils::head(good, -1), transposed = t(good))
  )
}

faults_in_argument <- function(call, name, usual) {
  is_missing <- function(value) is.atomic(value) && anyNA(value) || is.data.frame(value)
  values <- c(odd_values, spoilt_numbers(eval(call[[name]], examples)), absent = NA)
  lapply(names(values)[is_sampled(length(values), 1)], function(label) {
    changed <- call
    changed[[name]] <- quote(odd)
    if (label == "absent") changed[[name]] <- NULL
    value <- values[[label]]
    # A user's function may fail as it likes.
    if (name %in% c("na.action", "predict") && is.primitive(value)) return(NULL)
    if (callee(call) == "gkl_invert" && name == "data" && label == "table") return(NULL)
    # Missing numbers pass through closed forms and the rows of a prediction.
    passes <- name %in% c("newdata", "offset", "trials") &&
      !grepl("^gkl_(fit|glm|gp)", callee(call)) ||
      "C_closed_form" %in% all.names(body(get(callee(call))))
    # The help gives NA to a new row whose precision is missing or 0.
    has_no_precision <- name == "weights" &&
      grepl("^(predict|gkl_draws|gkl_survival)", callee(call)) &&
      (is_missing(value) || is.numeric(value) && any(value == 0))
    may_be_nan <- passes && is_missing(value) || has_no_precision
    fault <- find_fault(changed, c(examples, odd = list(value)), usual, may_be_nan)
    if (!is.null(fault)) c(paste0(callee(call), "(", name, ")"), label, fault)
  })
}

test_that("there is an example of every exported function and method", {
  methods <- getNamespaceInfo("gausskl", "S3methods")
  public <- c(getNamespaceExports("gausskl"), paste(methods[, 1], methods[, 2], sep = "."))
  generics <- c("gkl_gp", outer(c("gkl_draws", "gkl_hyper", "gkl_loo"), c("", ".default"), paste0))
  generics <- c(generics, "fixef", "ranef", "VarCorr", "ngrps")
  expect_setequal(setdiff(public, generics), vapply(example_calls, callee, ""))
})

test_that("any argument leads to a sound answer or a clear error", {
  set.seed(2)
  threads <- gkl_threads()
  faults <- lapply(example_calls, function(call) {
    usual <- observe(call, examples)
    expect_null(usual$fault, label = deparse1(call))
    serving <- get(callee(call))
    matched <- match.call(serving, call)
    if (is.null(names(matched))) names(matched) <- c("", sprintf("part%d", seq_along(call[-1])))
    arguments <- setdiff(union(names(matched)[-1], names(formals(serving))), "...")
    # Another object would go to another package's method.
    is_ours <- exists(deparse(call[[1]]), asNamespace("gausskl"), inherits = FALSE)
    if (!is_ours || deparse(call[[1]]) %in% c("fixef", "ranef", "VarCorr", "ngrps")) {
      arguments <- arguments[-1]
    }
    # These packages make or check their methods' arguments, and an operator may choose another
    # class's method.
    if (grepl("^(emmeans|insight|bayestestR|[*])", deparse(call[[1]]))) arguments <- NULL
    do.call(c, lapply(arguments, faults_in_argument, call = matched, usual = usual))
  })
  gkl_threads(threads)
  expect_no_faults(do.call(c, faults))
})
