grouped_data <- function(groups, each, sd = 1) {
  g <- rep(seq_len(groups), each)
  x <- rnorm(length(g))
  data.frame(g = g, x = x, y = 1 + x + rnorm(groups, sd = sd)[g] + rnorm(length(g)))
}

test_that("a multilevel fit's sensitivity is the derivative of refits", {
  set.seed(1)
  data <- grouped_data(8, 4)
  fit <- function(slope = 1, group = 1) {
    gkl_glm(y ~ x + (1 | g), data = data, aux = 1, prior = prior_normal(0, 0.3 * slope),
            prior_group = prior_exponential(2 / group))
  }
  table <- gkl_sensitivity(fit())
  expect_equal(table$term[1:2], c("(Intercept)", "x"))
  expect_equal(nrow(table), 3)
  slopes <- function(above, below, read) (read(above) - read(below)) / 0.1
  expect_equal(
    c(table$d_mean[2], table$d_sd[2], table$d_evidence[2]),
    slopes(fit(slope = exp(0.05)), fit(slope = exp(-0.05)), function(one) {
      unname(c(one$mean[2], one$sd[2], one$log_evidence))
    }), tolerance = 0.02
  )
  expect_equal(
    c(table$d_mean[3], table$d_sd[3], table$d_evidence[3]),
    slopes(fit(group = exp(0.05)), fit(group = exp(-0.05)), function(one) {
      marginal <- one$posterior$hyper[[1]]$marginal
      middle <- marginal$value[-1] - diff(marginal$value) / 2
      mean <- sum(diff(marginal$cdf) * middle)
      c(mean, sqrt(sum(diff(marginal$cdf) * (middle - mean)^2)), one$log_evidence)
    }), tolerance = 0.05
  )
  expect_output(print(table), "sd of")
})

test_that("the prior of a group sd can conflict, or dominate", {
  set.seed(2)
  verdict <- function(data, rate) {
    fit <- gkl_glm(y ~ x + (1 | g), data = data, aux = 1, prior_group = prior_exponential(rate))
    gkl_sensitivity(fit)$verdict[3]
  }
  data <- grouped_data(30, 5, sd = 5)
  expect_equal(verdict(data, 0.2), "data dominate")
  expect_equal(verdict(data, 10), "conflict")
  expect_equal(verdict(grouped_data(3, 2, sd = 0), 20), "prior dominates")
})

test_that("the check of a Gaussian multilevel fit agrees with quadrature", {
  set.seed(3)
  data <- grouped_data(6, 4)
  fit <- gkl_glm(y ~ 0 + x + (1 | g), data = data, aux = 1, prior = prior_normal(0, 2),
                 prior_group = prior_exponential(1))
  sds <- seq(0.005, 10, 0.01)
  density <- dexp(sds) * vapply(sds, function(sd) {
    root <- chol(diag(24) + 4 * tcrossprod(data$x) + sd^2 * outer(data$g, data$g, "=="))
    prod(dnorm(backsolve(root, data$y, transpose = TRUE)) / diag(root))
  }, 0)
  check <- gkl_check(fit)
  expect_true(check$reliable)
  expect_equal(check$grade, "good")
  expect_equal(dim(check$draws), c(4000, 1))
  expect_lt(abs(check$log_evidence - log(0.01 * sum(density))), 4 * check$log_evidence_se)
  median <- approx(cumsum(density) / sum(density), sds + 0.005, 0.5, ties = min)$y
  expect_lt(abs(check$hyper$median - median), 4 * check$hyper$median_se)
  expect_output(print(check), "Corrected sd of")
})

test_that("the check draws correlations under their prior, and an unknown df", {
  set.seed(5)
  for (fit in list(gkl_glm(y ~ x + (x | g), data = grouped_data(12, 6)),
                   gkl_glm(stack.loss ~ ., family_student(NULL), stackloss))) {
    expect_lt(abs(gkl_check(fit, 2000)$log_evidence - fit$log_evidence), 0.15)
  }
})

test_that("audits that cannot be made are refused", {
  set.seed(4)
  large <- gkl_glm(y ~ x + (1 | g), data = grouped_data(2000, 3))
  expect_error(gkl_check(large), "part of the data",
               class = "gausskl_error")
  ridge <- gkl_glm(mpg ~ wt + hp + qsec, data = mtcars, prior = prior_normal(0, NULL))
  expect_error(gkl_sensitivity(ridge), "gkl_hyper", class = "gausskl_error")
})
