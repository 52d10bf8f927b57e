# The integral over several unknowns, and the correction of group effects, against grids.

quantiles_of <- function(values, weights, p = c(0.025, 0.5, 0.975)) {
  mass <- drop(rowsum(weights, values))
  approx(cumsum(mass) - mass / 2, sort(unique(values)), p, ties = "ordered")$y
}

# The worst error of the ends and the median, in sds.
interval_error <- function(row, truth) {
  max(abs(unlist(row[c("lower", "median", "upper")]) - truth)) / (diff(range(truth)) / 3.92)
}

test_that("the sds of a nested design, one of them near 0, match a grid", {
  set.seed(3)
  data <- expand.grid(r = 1:3, b = gl(2, 1), a = gl(8, 1))
  data$y <- rnorm(8, 0, 0.4)[data$a] + rnorm(16)[interaction(data$a, data$b)] + rnorm(48)
  fit <- gkl_glm(y ~ (1 | a / b), gaussian, data,
    prior_intercept = prior_flat(), prior_group = prior_exponential(1),
    prior_spread = prior_exponential(1)
  )
  # The design is balanced, so the likelihood is that of three sums of squares.
  cell <- ave(data$y, data$a, data$b)
  top <- ave(data$y, data$a)
  grid <- expand.grid(a = (1:80 - 0.5) / 25, b = (1:80 - 0.5) / 25, noise = (20:100) / 50)
  stratum <- function(squares, df, variance) -(df * log(variance) + sum(squares) / variance) / 2
  log_density <- stratum((data$y - cell)^2, 32, grid$noise^2) +
    stratum((cell - top)^2, 8, grid$noise^2 + 3 * grid$b^2) +
    stratum((top - mean(top))^2, 7, grid$noise^2 + 3 * grid$b^2 + 6 * grid$a^2) - rowSums(grid)
  weights <- proportions(exp(log_density - max(log_density)))
  hyper <- gkl_hyper(fit)
  rows <- list(a = hyper$group == "a", b = grepl(":", hyper$group), noise = hyper$group == "")
  for (name in names(rows)) {
    expect_lt(interval_error(hyper[rows[[name]], ], quantiles_of(grid[[name]], weights)), 0.1)
  }
  variance <- sum(weights * (grid$noise^2 + 3 * grid$b^2 + 6 * grid$a^2)) / 48
  expect_equal(fit$sd, sqrt(variance), tolerance = 0.03, ignore_attr = TRUE)
})

test_that("groups of three binary rows get the exact sd, effects and evidence, which KL misses", {
  set.seed(4)
  data <- data.frame(g = gl(150, 3))
  data$y <- rbinom(450, 1, plogis(-1 + rnorm(150, 0, 3)[data$g]))
  fit_by <- function(method) {
    gkl_glm(y ~ (1 | g), binomial, data,
      prior_intercept = prior_normal(0, 5), prior_group = prior_exponential(1), method = method
    )
  }
  events <- drop(rowsum(data$y, data$g))
  grid <- expand.grid(mean = seq(-3.5, 1, 0.1), sd = seq(1, 7, 0.05))
  z <- seq(-7, 7, 0.1)
  u <- outer(grid$sd, z)
  p <- plogis(grid$mean + u)
  joint <- lapply(0:3, function(k) sweep(p^k * (1 - p)^(3 - k), 2, 0.1 * dnorm(z), "*"))
  density <- exp(drop(log(sapply(joint, rowSums)) %*% tabulate(events + 1, 4)) - grid$sd) *
    dnorm(grid$mean, 0, 5)
  weights <- proportions(density)
  truth <- quantiles_of(grid$sd, weights)

  fit <- fit_by("auto")
  expect_lt(interval_error(gkl_hyper(fit), truth), 0.15)
  expect_gt(interval_error(gkl_hyper(fit_by("kl")), truth), 0.5)
  expect_lt(abs(fit$log_evidence - log(sum(density) * 0.1 * 0.05)), 0.1)
  expect_lt(abs(coef(fit) - sum(weights * grid$mean)) / fit$sd, 0.1)

  # A group with no events has the most skewed effect.
  mass <- weights * proportions(joint[[1]], 1)
  effect <- gkl_effects(fit)[which(events == 0)[1], ]
  ends <- quantiles_of(round(c(u), 1), c(mass), c(0.025, 0.975))
  expect_lt(max(abs(c(effect$lower, effect$upper) - ends)) / effect$sd, 0.2)
})

test_that("with many rows a level, held parabolas give what refitting gives", {
  set.seed(5)
  data <- data.frame(a = gl(8, 500), b = gl(5, 1, 4000))
  data$y <- rpois(4000, exp(rnorm(8, 0, 0.5)[data$a] + rnorm(5, 0, 0.3)[data$b]))
  held <- gkl_glm(y ~ (1 | a) + (1 | b), poisson, data, method = "kl")
  refitted <- update(held, method = "ep")
  expect_lt(held$iterations, refitted$iterations / 3)
  expect_lt(abs(held$log_evidence - refitted$log_evidence), 0.05)
  expect_equal(gkl_hyper(held)$median, gkl_hyper(refitted)$median, tolerance = 0.02)
  expect_equal(gkl_effects(held)$sd, gkl_effects(refitted)$sd, tolerance = 0.03)
})

test_that("a lasso on columns in different units weighs both modes of its scale", {
  fit_with <- function(scale) {
    gkl_glm(mpg ~ ., gaussian, mtcars, prior = prior_laplace(0, scale), aux = 2.8, method = "kl")
  }
  fit <- fit_with(NULL)
  hyper <- gkl_hyper(fit)
  expect_true(fit$converged)
  # The evidence is nearly as high at either of these.
  evidence <- sapply(c(0.03, 0.4), function(scale) fit_with(scale)$log_evidence)
  expect_lt(abs(diff(evidence)), 3)
  expect_lt(hyper$lower, 0.03)
  expect_gt(hyper$upper, 0.4)
})

test_that("a coefficient with no events is skewed, and the fit says that this is not all mended", {
  set.seed(2)
  data <- data.frame(g = gl(20, 6), treated = rep(0:1, 60))
  data$y <- rbinom(120, 1, plogis(-0.5 + rnorm(20)[data$g])) * (1 - data$treated)
  expect_warning(
    fit <- gkl_glm(y ~ treated + (1 | g), binomial, data, prior = prior_normal(0, 2.5)),
    class = "gausskl_warning_uncorrected"
  )
  reach <- abs(confint(fit)["treated", ] - coef(fit)[["treated"]])
  expect_gt(reach[[1]], 1.15 * reach[[2]])
})

test_that("small multilevel models drawn from their prior converge, and cover", {
  covered <- vapply(1:60, function(seed) {
    set.seed(seed)
    levels <- sample(c(3, 10, 30), 1)
    data <- data.frame(g = gl(levels, 4), h = gl(4, 1, 4 * levels))
    sds <- rexp(2, 1.5)
    effects <- rnorm(levels, 0, sds[1])
    eta <- rnorm(1) + effects[data$g] + rnorm(4, 0, sds[2])[data$h]
    is_count <- seed %% 2 == 0
    data$y <- if (is_count) rpois(eta, exp(eta)) else rbinom(eta, 1, plogis(eta))
    fit <- gkl_glm(y ~ (1 | g) + (1 | h), if (is_count) poisson else binomial, data,
      prior_intercept = prior_normal(0, 1), prior_group = prior_exponential(1.5)
    )
    hyper <- gkl_hyper(fit)
    table <- gkl_effects(fit)[seq_len(levels), ]
    c(
      fit$converged, mean(hyper$lower < sds & sds < hyper$upper),
      mean(table$lower < effects & effects < table$upper)
    )
  }, numeric(3))
  expect_true(all(covered[1, ] == 1))
  # Three standard errors of 120 intervals.
  expect_lt(max(abs(rowMeans(covered[2:3, ]) - 0.95)), 0.06)
})
