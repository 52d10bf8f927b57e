# Sparse and wide problems, against glmnet at the one ridge penalty that matches the prior N(0, 1).

ridge <- alist(glmnet = glmnet::glmnet(
  d$x, d$y, "binomial",
  alpha = 0, lambda = 1 / nrow(d$x), standardize = FALSE, intercept = FALSE
))

fit_to <- function(d, covariance = "full", width = NULL, ...) {
  gkl_fit(d$x, d$y, binomial(), prior_normal(0, 1), covariance = covariance, width = width, ...)
}

# The first 16,000 rows of LIBSVM's a9a, whose lines are a label and then index:1 pairs.
read_a9a <- function(path) {
  fields <- strsplit(readLines(path, 16000), "[ :]")
  columns <- lapply(fields, function(row) as.integer(row[seq(2, length(row), 2)]))
  rows <- rep(seq_along(columns), lengths(columns))
  list(
    x = Matrix::sparseMatrix(rows, unlist(columns), x = 1, dims = c(16000, 123)),
    y = as.numeric(vapply(fields, `[`, "", 1) == "+1")
  )
}

a9a_path <- Sys.getenv("GKL_BENCH_A9A")
a9a_rows <- list(
  full = list(bound = -5373.659, target = 5),
  diagonal = list(bound = -5420.007, target = 5),
  banded = list(bound = -5399.055, width = 10, target = 1),
  chevron = list(bound = -5373.915, width = 80, target = 1)
)
for (covariance in names(a9a_rows)[nzchar(a9a_path)]) {
  row <- a9a_rows[[covariance]]
  bench("large", paste(c("gkl_fit,", covariance, row$width), collapse = " "), "a9a",
    setup = {
      d <- read_a9a(a9a_path)
      bound <- fit_to(d, covariance, row$width, method = "kl")$log_evidence
      stopifnot(abs(bound - row$bound) < 0.01)
    },
    ours = fit_to(d, covariance, row$width), peers = ridge, target = row$target
  )
}

# Fifty normal entries a row, less the rare repeats of a column.
# With `sd` = 1 the prior is weak, and the fit is at its slowest.
synthetic <- function(rows, sd = 1 / sqrt(50), cols = 21000) {
  x <- Matrix::sparseMatrix(
    rep(seq_len(rows), each = 50), sample.int(cols, 50 * rows, replace = TRUE),
    x = rnorm(50 * rows, sd = sd), dims = c(rows, cols)
  )
  list(x = x, y = rbinom(rows, 1, plogis(as.vector(x %*% rnorm(cols)))))
}

bench("large", "gkl_fit, diagonal", "36,000 x 21,000",
  setup = d <- synthetic(36000), ours = fit_to(d, "diagonal"), peers = ridge, target = 1
)
bench("large", "gkl_fit, diagonal, weak prior", "36,000 x 21,000",
  setup = d <- synthetic(36000, sd = 1), ours = fit_to(d, "diagonal"), peers = ridge, target = 1
)
bench("large", "gkl_fit, banded 10", "36,000 x 21,000",
  setup = d <- synthetic(36000), ours = fit_to(d, "banded", 10), peers = ridge
)
bench("large", "gkl_fit, chevron 50", "36,000 x 21,000",
  setup = d <- synthetic(36000), ours = fit_to(d, "chevron", 50), peers = ridge
)

# Ten times the rows may take twelve times as long.
bench("large", "gkl_fit, diagonal, ten times the rows", "360,000 x 21,000",
  setup = {
    d <- synthetic(360000)
    tenth <- list(x = d$x[1:36000, ], y = d$y[1:36000])
  },
  ours = fit_to(d, "diagonal"),
  peers = alist(`a tenth of the rows` = fit_to(tenth, "diagonal")), target = 1 / 12
)
