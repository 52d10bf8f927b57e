skip_if_not_installed("Matrix")

kind_of <- function(fit) fit$posterior$factor[[1]]$kind

# Two covariates, and the indicators of a factor.
levelled_data <- function(rows, levels) {
  level <- sample(rep_len(seq_len(levels), rows))
  x <- cbind(rnorm(rows), rnorm(rows), Matrix::sparseMatrix(seq_len(rows), level, x = 1))
  eta <- as.vector(x %*% rnorm(ncol(x), sd = 0.7))
  list(x = x, normal = eta + rnorm(rows), binary = rbinom(rows, 1, plogis(eta)))
}

# A prior with a covariance matrix keeps a fit on the full form, however slight its correlation.
nearly_independent <- function(size) {
  cov <- diag(size)
  cov[1, 2] <- cov[2, 1] <- 1e-12
  prior_normal(0, cov = cov)
}

differences <- function(side) {
  line <- Matrix::bandSparse(side - 1, side, 0:1, list(rep(-1, side - 1), rep(1, side - 1)))
  one <- Matrix::Diagonal(side)
  rbind(Matrix::kronecker(one, line), Matrix::kronecker(line, one))
}

test_that("a design of many levels takes the sparse form, and gives the full form's answers", {
  set.seed(1)
  data <- levelled_data(900, 200)
  new <- data$x[1:20, ] + data$x[21:40, ]
  for (case in list(list(data$normal, gaussian(), "kl"), list(data$binary, binomial(), "ep"))) {
    fit <- function(x, prior) gkl_fit(x, case[[1]], case[[2]], prior, method = case[[3]])
    sparse <- fit(data$x, prior_normal(0, 1))
    full <- fit(data$x, nearly_independent(202))
    expect_equal(c(kind_of(sparse), kind_of(full)), c("sparse", "full"))
    expect_equal(sparse$log_evidence, full$log_evidence, tolerance = 1e-7)
    expect_equal(coef(sparse), coef(full), tolerance = 1e-5)
    expect_equal(vcov(sparse), vcov(full), tolerance = 1e-5)
    expect_equal(predict(sparse, new, interval = "credible"),
                 predict(full, new, interval = "credible"), tolerance = 1e-5)
    expect_equal(gkl_loo(sparse)$pointwise, gkl_loo(full)$pointwise, tolerance = 1e-5)
    expect_equal(kind_of(fit(as.matrix(data$x), prior_normal(0, 1))), "sparse")
  }
})

test_that("a centred factor of 3,000 levels has the conjugate posterior", {
  set.seed(2)
  data <- data.frame(g = factor(rep(1:3000, 4)), x = rnorm(12000))
  data$y <- data$x + rnorm(3000)[data$g] + rnorm(12000)
  fit <- gkl_glm(y ~ x + g, data = data, sparse = TRUE, aux = 1, prior = prior_normal(0, 2),
                 prior_intercept = prior_flat())
  expect_equal(kind_of(fit), "sparse")
  x <- Matrix::sparse.model.matrix(~ x + g, data)
  precision <- Matrix::crossprod(x) + Matrix::Diagonal(x = c(0, rep(1 / 4, 3000)))
  expect_equal(unname(coef(fit)), as.vector(Matrix::solve(precision, Matrix::crossprod(x, data$y))))
  some <- c(1, 2, 3, 3001)
  columns <- Matrix::solve(precision, as.matrix(Matrix::Diagonal(3001)[, some]))
  expect_equal(unname(fit$sd[some]), sqrt(diag(as.matrix(columns[some, ]))))
})

test_that("an image has the conjugate posterior, and draws with its variances", {
  set.seed(3)
  pixels <- Matrix::sparseMatrix(1:1600, 1:1600, x = 1)
  edges <- differences(40)
  y <- rnorm(1600)
  fit <- gkl_latent(list(gkl_site(pixels, y, gaussian(), aux = 1),
                         gkl_site(edges, numeric(nrow(edges)), gaussian(), aux = 0.5)),
                    prior_normal(0, 10))
  expect_equal(kind_of(fit), "sparse")
  covariance <- chol2inv(chol(as.matrix(1.01 * pixels + 4 * Matrix::crossprod(edges))))
  expect_equal(unname(coef(fit)), as.vector(covariance %*% y))
  expect_equal(unname(fit$sd), sqrt(diag(covariance)))
  draws <- as.matrix(gkl_draws(fit, 400))[, 1:1600]
  expect_equal(mean(apply(draws, 2, var) / diag(covariance)), 1, tolerance = 0.02)
})

test_that("columns too collinear for the sparse form go to the full one, which names the cause", {
  set.seed(4)
  data <- levelled_data(900, 200)
  expect_error(gkl_fit(cbind(1, data$x), data$normal, gaussian(), prior_flat()), "collinear",
               class = "gausskl_error_improper")
  fit <- gkl_fit(cbind(1, data$x), data$normal, gaussian(), prior_normal(0, 1e6), aux = 1)
  expect_equal(kind_of(fit), "full")
})

test_that("a damaged pattern is an error", {
  set.seed(5)
  data <- levelled_data(600, 200)
  fit <- gkl_fit(data$x, data$normal, gaussian(), prior_normal(0, 1), aux = 1)
  for (name in names(fit$posterior$pattern)) {
    for (value in c(-1, 0, 3, 1e9)) {
      damaged <- fit
      damaged$posterior$pattern[[name]][1] <- value
      result <- tryCatch(gkl_draws(damaged, 2), gausskl_error = function(error) NULL)
      expect_true(is.null(result) || all(is.finite(as.matrix(result))))
    }
  }
  fit$posterior$pattern$row <- rev(fit$posterior$pattern$row)
  expect_error(gkl_draws(fit, 2), "`row`")
})
