skip_if_not_installed("Matrix")

structures <- list(
  diagonal = list(covariance = "diagonal"),
  banded = list(covariance = "banded", width = 3),
  chevron = list(covariance = "chevron", width = 2)
)

fit_with <- function(structure, ..., fitter = gkl_fit) do.call(fitter, c(list(...), structure))
as_sparse <- function(x) methods::as(Matrix::Matrix(x, sparse = TRUE), "generalMatrix")

free_entries <- function(structure, p) {
  below <- row(diag(p)) - col(diag(p))
  below == 0 | below > 0 & switch(structure$covariance,
    diagonal = FALSE,
    banded = below < structure$width,
    chevron = col(below) <= structure$width
  )
}

best_covariance <- function(precision, structure) {
  free <- free_entries(structure, nrow(precision))
  root <- 0 * precision
  for (j in seq_len(nrow(precision))) {
    v <- solve(precision[free[, j], free[, j]])[, 1]
    root[free[, j], j] <- v / sqrt(v[1])
  }
  tcrossprod(root)
}

correlated_design <- function(n, p, density = 0.6) {
  x <- (matrix(rnorm(n * p), n) + rnorm(n)) * rbinom(n * p, 1, density)
  x[, 1] <- 1
  x
}

test_that("each structure maximises the bound over its Cholesky factors", {
  set.seed(1)
  x <- correlated_design(25, 5)
  y <- rbinom(25, 1, plogis(x[, 2]))
  z <- x[, 3] + rt(25, 3)
  logit <- smooth_site(function(eta) plogis((2 * y - 1) * eta, log.p = TRUE))
  student <- smooth_site(function(eta) dt(z - eta, 4, log = TRUE))
  for (structure in structures) {
    free <- free_entries(structure, 5)
    expect_posterior(
      fit_with(structure, x, y, binomial(), prior_normal(0.3, 2)),
      maximise_bound(list(list(x, logit), list(diag(5), normal_site(0.3, 2))), free), 1e-4
    )
    expect_posterior(
      fit_with(structure, as_sparse(x), z, family_student(4), prior_laplace(0.1, 0.7), aux = 1),
      maximise_bound(list(list(x, student), list(diag(5), laplace_site(0.1, 0.7))), free), 1e-4
    )
    steps <- diff(diag(5))
    sites <- list(gkl_site(x, y, binomial()), gkl_site(steps, 0, family_laplace(), aux = 0.5))
    blocks <- list(
      list(x, logit), list(steps, laplace_site(0, 0.5)), list(diag(5), normal_site(0, 3))
    )
    expect_posterior(
      fit_with(structure, sites, prior_normal(0, 3), fitter = gkl_latent),
      maximise_bound(blocks, free), 1e-4
    )
  }
})

test_that("a Gaussian model keeps its exact mean, and pays the divergence from its evidence", {
  set.seed(2)
  x <- correlated_design(30, 9)
  y <- rnorm(30)
  cov <- 0.8^abs(outer(1:9, 1:9, "-"))
  exact <- conjugate_posterior(x, y, 0.7, 1:9 / 9, cov)
  precision <- solve(cov) + crossprod(x) / 0.49
  for (structure in c(structures, list(list(covariance = "banded", width = 8)))) {
    best <- best_covariance(precision, structure)
    lost <- kl_mvnormal(exact$mean, best, exact$mean, solve(precision))
    truth <- list(
      mean = exact$mean, sd = sqrt(diag(best)), log_evidence = exact$log_evidence - lost
    )
    for (method in c("kl", "laplace")) {
      prior <- prior_normal(1:9 / 9, cov = cov)
      fit <- fit_with(structure, x, y, gaussian(), prior, aux = 0.7, method = method)
      expect_posterior(fit, truth, 1e-6)
      expect_equal(vcov(fit), best, tolerance = 1e-6, ignore_attr = TRUE)
    }
  }
})

test_that("the bound rises with the width, up to the full fit", {
  set.seed(3)
  x <- correlated_design(60, 6)
  y <- rpois(60, exp(x[, 2] / 3))
  full <- gkl_fit(x, y, poisson(), prior_normal(0, 1), method = "kl")
  diagonal <- gkl_fit(x, y, poisson(), prior_normal(0, 1), covariance = "diagonal")
  for (covariance in c("banded", "chevron")) {
    bounds <- vapply(c(1:6, 100), function(width) {
      fit <- gkl_fit(x, y, poisson(), prior_normal(0, 1), covariance = covariance, width = width)
      expect_equal(gkl_bound(fit, fit$mean, vcov(fit))$value, fit$log_evidence)
      fit$log_evidence
    }, 0)
    expect_true(all(diff(bounds[1:5]) > 0))
    expect_gte(bounds[1], diagonal$log_evidence)
    expect_equal(bounds[6:7], rep(full$log_evidence, 2))
  }
})

test_that("sparse rows give the dense answer, centred and with an unknown spread", {
  set.seed(4)
  x <- correlated_design(600, 60, 0.03)[, -1]
  x[, 1] <- 1.7e9 + runif(600, 0, 60)
  x[, 30] <- rbinom(600, 1, 0.8) * 1e3
  x[, 31] <- 0
  weights <- rep(c(0, 1, 2), 200)
  responses <- list(binomial = rbinom(600, 1, 0.3), gaussian = rnorm(600), negbin = rgeom(600, 0.3))
  for (structure in c(structures, list(list(covariance = "full")))) {
    for (family in names(responses)) {
      fits <- lapply(list(x, as_sparse(x)), function(design) {
        arguments <- list(x = design, y = responses[[family]], family = family, weights = weights)
        call_core("glm", c(arguments, structure, method = "kl"))
      })
      expect_posterior(fits[[2]], fits[[1]], 1e-5)
    }
  }
})

test_that("sparse rows give the dense answer under EP, and when a sample starts the fit", {
  set.seed(5)
  x <- correlated_design(40000, 30, 0.04)
  y <- rbinom(40000, 1, plogis(x[, 2]))
  for (method in fit_methods) {
    expect_posterior(
      gkl_fit(as_sparse(x), y, binomial(), prior_student(5, 0, 2), method = method),
      gkl_fit(x, y, binomial(), prior_student(5, 0, 2), method = method), 1e-5
    )
  }
})

test_that("predictions and draws use the saved covariance", {
  set.seed(6)
  rows <- data.frame(level = factor(sample(40, 400, TRUE)), year = 2000 + rnorm(400))
  rows$y <- rpois(400, 2)
  formula <- y ~ year + level
  x <- model.matrix(formula, rows)
  for (structure in c(structures, list(list(covariance = "full")))) {
    for (sparse in c(FALSE, TRUE)) {
      fit <- fit_with(structure, formula, poisson(), rows, sparse = sparse, fitter = gkl_glm)
      se <- predict(fit, rows, type = "link", se.fit = TRUE)$se.fit
      expect_equal(se, sqrt(rowSums(x %*% vcov(fit) * x)), tolerance = 1e-6, ignore_attr = TRUE)
    }
    expect_equal(sqrt(diag(vcov(fit))), fit$sd)
    expect_lt(max(abs(cor(gkl_draws(fit, 5000)) - cov2cor(vcov(fit)))), 0.07)
  }
})

test_that("sparse predictions survive a covariance whose entries cancel", {
  set.seed(7)
  x <- correlated_design(300, 60, 0.02)
  x[, 2:3] <- 1e7 * rnorm(300)
  fit <- gkl_fit(as_sparse(x), rnorm(300), gaussian(), prior_normal(0, 10), aux = 1)
  se <- function(design) predict(fit, design, se.fit = TRUE)$se.fit
  expect_equal(se(as_sparse(x)), se(x), tolerance = 1e-6)
})

test_that("the mean converges on ill-conditioned designs too wide to factor", {
  set.seed(8)
  n <- 9000
  level <- rep(1:2250, 4)
  y <- rnorm(2250)[level] + rnorm(n)
  stamp <- 1.7e9 + runif(n, 0, 60)
  x <- cbind(1, Matrix::sparseMatrix(1:n, level, x = 1), stamp, 1e-6 * rnorm(n))
  prior_sd <- c(Inf, rep(10, 2250), Inf, Inf)
  # With the levels integrated out, the other three coefficients solve a small least squares.
  whiten <- function(v) v - (1 - 1 / sqrt(401)) * ave(v, level)
  others <- apply(cbind(1, stamp - 1.7e9, x[, 2253]), 2, whiten)
  truth <- coef(summary(lm(whiten(y) ~ 0 + others)))[2:3, ]
  for (structure in structures) {
    fit <- fit_with(structure, x, y, gaussian(), prior_normal(0, prior_sd), aux = 1)
    expect_true(fit$converged)
    expect_lt(max(abs(fit$mean[2252:2253] - truth[, 1]) / truth[, 2]), 1e-5)
    expect_length(predict(fit, x[1:3, ], se.fit = TRUE)$se.fit, 3)
    expect_equal(dim(gkl_draws(fit, 2)), c(2, 2253))
  }
})

test_that("a chevron resolves equal columns of size 1e7, and a band refuses them", {
  set.seed(9)
  x <- cbind(1e7 * rnorm(1000) %o% c(1, 1), rnorm(1000), 1)
  arguments <- list(x, rnorm(1000), gaussian(), prior_normal(0, 10), aux = 1)
  for (width in 1:2) {
    fit <- do.call(gkl_fit, c(arguments, covariance = "chevron", width = width))
    difference <- predict(fit, rbind(c(1, -1, 0, 0)), se.fit = TRUE)
    expect_equal(unname(difference$se.fit^2), 200, tolerance = 1e-5)
  }
  expect_error(do.call(gkl_fit, c(arguments, structures$banded)), "Columns 1 to 3 .* collinear")
})

test_that("seeded hard problems converge, to the full fit's mode or below its bound", {
  for (seed in c(1:40, 149, 188, 299, 367)) {
    problem <- sweep_problem(seed)
    arguments <- problem$arguments
    if (arguments$method == "ep") arguments$method <- "kl"
    full <- do.call(gkl_fit, arguments)
    if (!is.null(full$prior_spread) && ncol(arguments$x) > 0.6 * nrow(arguments$x)) {
      expect_error(do.call(gkl_fit, c(arguments, structures$diagonal)), "overstate")
      arguments$aux <- full$aux
      full <- do.call(gkl_fit, arguments)
    }
    for (structure in structures) {
      fit <- do.call(gkl_fit, c(arguments, structure))
      expect_true(fit$converged, label = paste(seed, structure$covariance))
      if (!problem$log_concave) next
      expect_lt(fit$log_evidence, full$log_evidence + 1e-3)
      if (arguments$method == "laplace" && is.null(fit$prior_spread)) {
        expect_lt(max(abs(fit$mean - full$mean) / full$sd), 1e-4)
      }
    }
  }
})

test_that("singular and indefinite curvatures do not stall the mean", {
  set.seed(10)
  x <- correlated_design(300, 8, 1)
  y <- x[, 2] + rt(300, 2)
  for (structure in structures) {
    lasso <- fit_with(structure, x[1:5, ], y[1:5], gaussian(), prior_laplace(0, 1), aux = 0.01)
    cauchy <- fit_with(structure, x, y, family_student(1), prior_normal(0, 10),
      aux = 0.1, method = "laplace"
    )
    expect_true(lasso$converged && cauchy$converged)
    residual <- y - drop(x %*% cauchy$mean)
    gradient <- crossprod(x, 2 * residual / (0.01 + residual^2)) - cauchy$mean / 100
    expect_lt(max(abs(gradient * cauchy$sd)), 1e-5)
  }
})

test_that("an improper posterior is refused, though its diagonal is finite", {
  set.seed(11)
  x <- correlated_design(50, 5, 1)
  separated <- x[, 2] > x[, 4]
  partly_flat <- prior_normal(0, c(1, Inf, 1, Inf, 1))
  for (design in list(identity, as_sparse)) {
    diagonal <- function(x, ...) gkl_fit(design(x), ..., covariance = "diagonal")
    expect_error(diagonal(x, separated, binomial(), partly_flat), "separation")
    expect_true(diagonal(x, x[, 3] > 0, binomial(), partly_flat)$converged)
    expect_error(diagonal(x[, c(1:3, 2, 5)], rnorm(50), gaussian(), partly_flat), "collinear")
  }
  wide <- Matrix::Diagonal(3001)
  expect_error(diagonal(wide, rnorm(3001), gaussian(), prior_flat(), aux = 1), "at most 3000")
})

test_that("bad sparse input and damaged factors are refused", {
  x <- Matrix::sparseMatrix(c(1, 2, 4), c(1, 3, 3), x = c(1, 2, NA))
  expect_error(gkl_fit(x, 1:4, poisson(), prior_normal(0, 1)), "row 4, column 3")
  x <- correlated_design(20, 5)
  fit <- fit_with(structures$chevron, x, rnorm(20), gaussian(), prior_normal(0, 1), aux = 1)
  factor <- fit$posterior$factor[[1]]
  damage <- list(
    list(band = factor$band[, -1, drop = FALSE]), list(band = -factor$band), list(dense = NULL),
    list(band = matrix(1, 6, 3)), list(dense = factor$dense + 1e-3), list(dense = diag(5))
  )
  for (change in damage) {
    fit$posterior$factor[[1]] <- utils::modifyList(factor, change)
    expect_error(predict(fit, x, se.fit = TRUE), "damaged")
  }
})

test_that("threads change a large structured fit only by its tolerance", {
  set.seed(12)
  x <- Matrix::rsparsematrix(4000, 2500, nnz = 80000)
  y <- rbinom(4000, 1, 0.5)
  before <- gkl_threads()
  on.exit(gkl_threads(before))
  for (structure in structures) {
    fits <- lapply(1:2, function(threads) {
      gkl_threads(threads)
      fit_with(structure, x, y, binomial(), prior_normal(0, 0.3))
    })
    expect_posterior(fits[[1]], fits[[2]], 1e-6)
  }
})

test_that("a few flat priors among the default ones are found proper", {
  set.seed(1)
  data <- as.data.frame(matrix(rnorm(200 * 6), 200))
  data$y <- data$V1 + rnorm(200)
  fit <- function(covariance) {
    gkl_glm(y ~ .,
      data = data, prior = list(V3 = prior_flat(), V5 = prior_flat()),
      prior_intercept = prior_flat(), covariance = covariance
    )
  }
  expect_equal(coef(fit("diagonal")), coef(fit("full")), tolerance = 1e-3)
})
