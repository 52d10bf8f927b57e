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

no_treated_events <- function(levels) {
  set.seed(2)
  data <- data.frame(g = gl(levels, 6), treated = 0:1)
  data$y <- rbinom(6 * levels, 1, plogis(-0.5 + rnorm(levels)[data$g])) * (1 - data$treated)
  data
}

test_that("among few groups, a coefficient with no events gets its exact interval", {
  data <- no_treated_events(20)
  fit <- gkl_glm(y ~ treated + (1 | g), binomial, data,
    prior = prior_normal(0, 2.5), prior_intercept = prior_normal(0, 5)
  )
  grid <- expand.grid(middle = seq(-7, 0, 0.2), treated = seq(-12, 0, 0.2), sd = seq(0.1, 4, 0.2))
  z <- seq(-5, 5, 0.5)
  control <- plogis(grid$middle - grid$treated / 2 + outer(grid$sd, z))
  spared <- plogis(-grid$middle - grid$treated / 2 - outer(grid$sd, z))^3
  levels <- sapply(0:3, function(k) log((control^k * (1 - control)^(3 - k) * spared) %*% dnorm(z)))
  weights <- proportions(exp(drop(levels %*% tabulate(rowsum(data$y, data$g) + 1, 4)) - grid$sd) *
    dnorm(grid$middle, 0, 5) * dnorm(grid$treated, 0, 2.5))
  ends <- quantiles_of(grid$treated, weights, c(0.025, 0.975))
  expect_lt(max(abs(confint(fit)["treated", ] - ends)) / fit$sd[[2]], 0.1)
  expect_lt(gkl_sensitivity(fit)$d_mean[2], -fit$sd[[2]] / 2)
})

test_that("among many it is skewed, and the fit says that this is not all mended", {
  data <- no_treated_events(40)
  expect_warning(
    fit <- gkl_glm(y ~ treated + (1 | g), binomial, data, prior = prior_normal(0, 5)),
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

# The mean, sd and log integral of a density over a grid of equal cells.
on_grid <- function(grid, log_density, cell) {
  weights <- proportions(exp(log_density - max(log_density)))
  mean <- colSums(weights * grid)
  list(
    mean = mean, sd = sqrt(colSums(weights * grid^2) - mean^2),
    log_mass = max(log_density) + log(sum(exp(log_density - max(log_density))) * cell)
  )
}

test_that("ordinal pairs get the exact thresholds, sd and evidence, which KL misses", {
  set.seed(6)
  data <- data.frame(g = gl(200, 2))
  data$y <- ordered(findInterval(rnorm(200, 0, 3)[data$g] + rlogis(400), c(1, 2.5)))
  fit_by <- function(method) {
    gkl_glm(y ~ (1 | g), family_ordinal(), data,
      prior_intercept = prior_normal(0, 5), prior_group = prior_exponential(1), method = method
    )
  }
  grid <- expand.grid(low = seq(-0.5, 2.7, 0.16), high = seq(0.8, 4.6, 0.19), sd = seq(1, 6, 0.2))
  grid <- grid[grid$high > grid$low, ]
  z <- seq(-6, 6, 0.2)
  below <- lapply(grid[1:2], function(threshold) plogis(threshold - outer(grid$sd, z)))
  p <- list(below$low, below$high - below$low, 1 - below$high)
  counts <- table(data$y[c(TRUE, FALSE)], data$y[c(FALSE, TRUE)])
  log_density <- log(2) - grid$sd + dnorm(grid$low, 0, 5, TRUE) + dnorm(grid$high, 0, 5, TRUE)
  for (a in 1:3) {
    for (b in 1:3) {
      log_density <- log_density + counts[a, b] * log(drop((p[[a]] * p[[b]]) %*% (0.2 * dnorm(z))))
    }
  }
  truth <- on_grid(grid, log_density, 0.16 * 0.19 * 0.2)
  errors <- function(fit) (c(coef(fit), gkl_hyper(fit)$mean) - truth$mean) / truth$sd
  fit <- fit_by("auto")
  expect_lt(max(abs(errors(fit))), 0.1)
  expect_lt(abs(fit$log_evidence - truth$log_mass), 0.15)
  expect_gt(max(abs(errors(fit_by("kl")))), 0.5)
})

test_that("slopes on few binary rows, and a multinomial's effects, get their exact sds", {
  z <- expand.grid(a = seq(-5, 5, 0.5), b = seq(-5, 5, 0.5))
  z$weight <- dnorm(z$a) * dnorm(z$b) / 4
  grid <- expand.grid(a = seq(1, 4.6, 0.2), b = seq(0.1, 4.5, 0.2), cor = seq(-0.9, 0.9, 0.12))
  a <- outer(grid$a, z$a)
  b <- grid$b * (outer(grid$cor, z$a) + outer(sqrt(1 - grid$cor^2), z$b))
  # The coefficients are pinned at 0, so only the hyperparameters need the grid.
  expect_exact <- function(formula, family, data, probability) {
    fit_by <- function(method) {
      gkl_glm(formula, family, data,
        prior_intercept = prior_normal(0, 1e-3), prior_group = prior_exponential(1), method = method
      )
    }
    patterns <- table(tapply(as.integer(data$y), data$g, paste, collapse = ""))
    log_density <- log(0.75 * (1 - grid$cor^2)) - grid$a - grid$b
    for (pattern in names(patterns)) {
      rows <- Map(probability, as.integer(strsplit(pattern, "")[[1]]), 1:3)
      log_density <- log_density + patterns[[pattern]] * log(drop(Reduce(`*`, rows) %*% z$weight))
    }
    truth <- on_grid(grid, log_density, 0.2 * 0.2 * 0.12)
    error <- function(fit) max(abs(gkl_hyper(fit)$mean - truth$mean) / truth$sd)
    fit <- fit_by("auto")
    expect_lt(error(fit), 0.15)
    expect_lt(abs(fit$log_evidence - truth$log_mass), 0.3)
    expect_gt(error(fit_by("kl")), 0.4)
  }
  set.seed(7)
  data <- data.frame(g = gl(300, 3), x = -1:1)
  u <- matrix(rnorm(600, 0, 2.3), 300)[data$g, ]
  data$y <- factor(rbinom(900, 1, plogis(u[, 1] + u[, 2] * data$x)))
  success <- lapply(-1:1, function(x) plogis(a + b * x))
  expect_exact(y ~ (x | g), binomial(), data, function(y, row) abs(2 - y - success[[row]]))
  data$y <- factor(max.col(cbind(0, u) - log(matrix(rexp(2700), 900))))
  shares <- lapply(list(1, exp(a), exp(b)), `/`, 1 + exp(a) + exp(b))
  expect_exact(y ~ (1 | g), family_multinomial(), data, function(y, row) shares[[y]])
})

test_that("a slope whose sd may be 0 takes a few dozen fits", {
  set.seed(8)
  data <- data.frame(g = gl(100, 3), x = c(1, 1.5, 2))
  data$y <- rnorm(100)[data$g] + data$x + rnorm(300)
  fit <- gkl_glm(y ~ x + (x | g), gaussian, data)
  expect_true(fit$converged)
  expect_lt(fit$iterations, 200)
})

test_that("the default priors keep the slopes on a column that lies far from 0", {
  chicks <- transform(ChickWeight, year = Time + 2000, centred = Time - 11)
  fit <- gkl_glm(weight ~ year + (year | Chick), data = chicks)
  centred <- gkl_glm(weight ~ centred + (centred | Chick), data = chicks)
  expect_equal(gkl_hyper(fit)$median, gkl_hyper(centred)$median, tolerance = 1e-4)
  expect_identical(gkl_hyper(fit)$term[3], "year - 2011")
  expect_named(ranef(fit)$Chick, c("(Intercept)", "year - 2011"))
  expect_equal(ranef(fit)$Chick[[2]], ranef(centred)$Chick[[2]], tolerance = 1e-4)
  expect_equal(unname(VarCorr(fit)$Chick[2, 2]), unname(VarCorr(centred)$Chick[2, 2]),
    tolerance = 1e-4
  )
  new <- transform(chicks[c(1, 30, 90), ], Chick = c("1", "new", "8"))
  expect_equal(
    predict(fit, new, se.fit = TRUE, allow.new.levels = TRUE),
    predict(centred, new, se.fit = TRUE, allow.new.levels = TRUE),
    tolerance = 1e-4
  )
  expect_equal(gkl_loo(fit)$pointwise, gkl_loo(centred)$pointwise, tolerance = 1e-4)
  given <- gkl_glm(weight ~ Time + (I(Time + 40) | Chick), data = chicks,
    prior_group = prior_normal(0, 200)
  )
  expect_identical(gkl_hyper(given)$term[3], "I(Time + 40)")
})
