log_normal <- function(x, mean, sd) colSums(dnorm(t(x), mean, sd, log = TRUE))

test_that("a narrow peak that holds data is found beside a wide one", {
  set.seed(1)
  d <- 10
  density <- function(x) (exp(log_normal(x, -1, 0.3)) + exp(log_normal(x, 1.5, 0.1))) / 2
  invert <- function(...) gkl_invert(density, rep(-3, d), rep(3, d), prior_flat(), ...)
  wide <- matrix(rnorm(50 * d, -1, 0.3), 50)
  narrow <- matrix(rnorm(50 * d, 1.5, 0.1), 50)
  background <- matrix(runif(5000 * d, -3, 3), 5000)
  for (data in list(rbind(wide, narrow), rbind(background, narrow[1, ]))) {
    found <- invert(data = data)
    expect_true(found$converged)
    expect_lt(max(abs(found$mean - 0.25), abs(found$sd - sqrt(1.25^2 + 0.05))), 0.01)
    expect_equal(found$integral * 6^d, 1, tolerance = 0.01)
    expect_false(found$may_hide_peak)
  }
  expect_output(print(invert()), "a narrow peak may be hidden")
})

test_that("peaks are found whatever their shape, or else reported", {
  set.seed(2)
  d <- 8
  invert <- function(f, data, ...) {
    gkl_invert(f, rep(-3, d), rep(3, d), prior_flat(), data = data, ...)
  }
  # Inside the wide peak, where no plane can cut it off.
  nested <- invert(
    function(x) exp(log_normal(x, 0, 0.6)) + exp(log_normal(x, 0.1, 0.01)), rbind(rep(0.11, d))
  )
  expect_lt(max(abs(nested$mean - 0.05)), 0.005)
  # A thin, oblique ridge.
  root <- chol(0.1^2 * (0.99 + diag(0.01, d)))
  ridge <- function(x) exp(log_normal((x - 2) %*% solve(root), 0, 1)) / prod(diag(root))
  oblique <- invert(function(x) exp(log_normal(x, -1, 0.4)) + ridge(x), 2 + rnorm(d) %*% root)
  expect_lt(max(abs(oblique$mean - 0.5)), 0.02)
  # Sharp edges, and nothing that leads to them.
  cube <- invert(function(x) rowSums(abs(x - 1) < 0.01) == d, rbind(1 + runif(d, -0.01, 0.01)))
  expect_equal(unname(c(cube$share * 300^d, cube$sd[1] * sqrt(3))), c(1, 0.01), tolerance = 0.01)

  centres <- matrix(runif(12 * d, -2, 2), 12)
  dust <- function(x) {
    Reduce(`+`, lapply(1:12, function(k) rowSums(abs(sweep(x, 2, centres[k, ])) < 0.01) == d))
  }
  expect_warning(
    invert(dust, centres, rows = 1e5), "separate peaks", class = "gausskl_warning_not_converged"
  )
})

test_that("a lone likelihood may exceed 1, and its share is then an integral", {
  set.seed(3)
  mass <- dnorm(1, 0, sqrt(1.01))
  for (log in c(FALSE, TRUE)) {
    found <- gkl_invert(function(x) dnorm(x, 1, 0.1, log), -Inf, Inf, prior_normal(0, 1), log)
    expect_equal(
      c(found$integral, found$lik_mean, found$lik_sd), c(mass, 1, 0.1), tolerance = 0.005
    )
  }
  expect_output(print(found), "integral of prior times likelihood 0.24")
  expect_equal(gkl_invert(function(x) 7 * x, 0, 1, prior_flat())$integral, 3.5, tolerance = 1e-3)
  expect_null(gkl_invert(function(x) x, 0, 1, prior_flat())$integral)
  expect_error(gkl_invert(function(x) x / 0, 0, 1, prior_flat()), "finite")
})

test_that("factors are summed over, and reported as shares", {
  skip_if_not_installed("MASS")
  set.seed(4)
  births <- transform(MASS::birthwt, race = c("white", "black", "other")[race], smoke = smoke == 1)
  fit <- glm(low ~ lwt + race * smoke + factor(ht), binomial, births)
  grid <- expand.grid(
    lwt = 80 + 170 * ppoints(400, 0.5), race = c("black", "other", "white"),
    smoke = c(FALSE, TRUE), ht = 0:1
  )
  p <- predict(fit, grid, type = "response")
  expect_summed <- function(found, prior) {
    weight <- p * prior / sum(p * prior)
    shares <- unlist(lapply(grid[-1], function(level) tapply(weight, level, sum)))
    expect_lt(max(abs(found$level_share[, "1"] - shares) - 5 * found$level_share_se[, "1"]), 1e-4)
    expect_equal(found$mean["lwt", "1"], sum(weight * grid$lwt), tolerance = 0.002)
    expect_equal(found$share[["1"]], weighted.mean(p, prior), tolerance = 0.005)
  }
  flat <- gkl_invert(fit, data = births, prior = prior_flat())
  expect_summed(flat, 1 + 0 * p)
  expect_equal(rownames(flat$level_share)[c(1, 5, 6)], c("race:black", "smoke:TRUE", "ht:0"))
  expect_output(print(flat), sprintf("smoke:TRUE +%.3f 0.500", flat$level_share["smoke:TRUE", "1"]))
  expect_equal(
    lapply(simulate(flat, 5)[2:4], class), lapply(births[c("race", "smoke", "ht")], class)
  )

  frequency <- function(name) c(table(births[[name]]))[as.character(grid[[name]])]
  normal <- gkl_invert(
    fit, data = births, prior = prior_normal(130, 30), prior_levels = list(ht = c(`0` = 1))
  )
  expect_summed(
    normal, dnorm(grid$lwt, 130, 30) * frequency("race") * frequency("smoke") * (grid$ht == 0)
  )

  recovery <- gkl_recovery(flat, births, births$low)
  expect_equal(recovery$data_mean[recovery$feature == "smoke:TRUE"], c(44 / 130, 30 / 59))
  expect_equal(recovery$mean[recovery$feature == "race:black"], unname(flat$level_share[1, ]))
  pdf(NULL)
  on.exit(dev.off())
  expect_silent({
    plot(flat)
    plot(recovery)
  })

  refused <- function(...) gkl_invert(fit, data = births, prior = prior_flat(), ...)
  expect_error(gkl_invert(fit, rep(0, 4), rep(1, 4), prior_flat()), "Give `data`")
  expect_error(refused(prior_levels = list(race = c(green = 1))), "green")
  expect_error(refused(prior_levels = list(age = 1)), "named after a factor")
  expect_error(refused(lower = c(race = 0)), "`lower`", class = "gausskl_error_argument")
  expect_error(gkl_recovery(flat, transform(births, race = "red"), births$low), "red")
})

test_that("every feature may be a factor, and rows of data may be incomplete", {
  set.seed(5)
  data <- data.frame(g = factor(c("a", "b", NA, "c"), c("c", "unused", "b", "a")))
  found <- gkl_invert(
    function(x) c(a = 0.1, b = 0.3, c = 0.6)[as.character(x$g)], data = data, prior = prior_flat()
  )
  expect_equal(found$level_share[, 1], c(`g:c` = 0.6, `g:b` = 0.3, `g:a` = 0.1), tolerance = 0.005)
  flat <- function(data) gkl_invert(function(x) rep(1, nrow(x)), data = data, prior = prior_flat())
  expect_equal(c(flat(cbind(c(NA, 1, 3), c(0, 4, NA)))$mean), c(2, 2), tolerance = 0.005)
  expect_error(flat(data.frame(a = 1:2, b = 7)), "\"b\" has no range")
  expect_error(flat(data.frame(a = c(1, Inf))), "in row 2, but must be finite")
  expect_error(flat(data.frame(a = Sys.Date() + 1:2)), class = "gausskl_error_type")
  expect_error(flat(data.frame(id = paste(1:1001))), class = "gausskl_error_size")
})

test_that("the exact classifier gets no blame for correlations or clumps", {
  set.seed(6)
  n <- 1e5
  x <- matrix(rnorm(2 * n), n) %*% chol(matrix(c(1, 0.8, 0.8, 1), 2))
  blame <- function(classifier, labels) {
    gkl_recovery(gkl_invert(classifier, c(-3, -3), c(3, 3), prior_flat()), x, labels)
  }
  bump <- function(x, shift = 0) exp(-2 * (x[, 1] - 1 - shift)^2)
  labels <- runif(n) < bump(x)
  exact <- blame(bump, labels)
  expect_lt(max(abs(exact$beta)), 0.06)
  expect_lt(max(abs(exact$alpha - c(0.2, -0.64))), 0.06)
  expect_equal(
    blame(function(x) bump(x, 0.3), labels)$beta - exact$beta, c(0.3, 0), tolerance = 0.01
  )

  labels <- runif(n) < 0.5
  x[labels, 1] <- x[labels, 1] + 2
  discriminant <- function(x) plogis((2 * (x[, 1] - 1) - 1.6 * x[, 2]) / 0.36)
  expect_lt(max(abs(blame(discriminant, labels)$beta)), 0.02)
})
