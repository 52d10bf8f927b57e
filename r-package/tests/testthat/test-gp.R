# Gaussian processes with known hyperparameters, against closed forms and the linear models.

se_matrix <- function(a, b, lengthscale, sd) sd^2 * exp(-outer(a, b, "-")^2 / (2 * lengthscale^2))

# The prior covariance of two rows, recovered from one noise-free observation of 1 at the first.
covariance_of <- function(kernel, a, b) {
  fit <- gkl_gp(rbind(a), 1, kernel = kernel, mean = 0, aux = 1)
  unname(predict(fit, rbind(b))) / fit$posterior$alpha
}

set.seed(1)
x <- runif(30, 0, 5)
y <- sin(x) + rnorm(30, 0, 0.3)
new <- c(-1, 0.5, 0.6, 2.2, 7)
regression <- gkl_gp(x, y, kernel = kernel_se(0.8, 1.3), mean = 0.2, aux = 0.3)
gain <- solve(se_matrix(x, x, 0.8, 1.3) + diag(0.09, 30))
cross <- se_matrix(new, x, 0.8, 1.3)
new_mean <- 0.2 + drop(cross %*% gain %*% (y - 0.2))
new_cov <- se_matrix(new, new, 0.8, 1.3) - cross %*% gain %*% t(cross)

test_that("the three methods give the reference evidence of a logistic process", {
  x <- seq(-3, 3, length.out = 20)
  reference <- c(laplace = -12.725805, kl = -12.601132, ep = -12.593579)
  for (method in names(reference)) {
    fit <- gkl_gp(x, sin(2 * x) + 0.3 > 0, binomial(), kernel_se(1, 2), mean = 0, method = method)
    expect_lt(abs(fit$log_evidence - reference[[method]]), 2e-6)
    expect_true(fit$converged)
  }
})

test_that("each kernel has its textbook value", {
  a <- c(0.3, 1)
  b <- c(1.1, -0.5)
  r <- sqrt(sum(((a - b) / c(2, 3))^2))
  expect_equal(covariance_of(kernel_se(2:3, 2), a, b), 4 * exp(-r^2 / 2))
  expect_equal(covariance_of(kernel_matern(0.5, 2:3, 2), a, b), 4 * exp(-r))
  s <- sqrt(3) * r
  expect_equal(covariance_of(kernel_matern(1.5, 2:3, 2), a, b), 4 * (1 + s) * exp(-s))
  s <- sqrt(5) * r
  expect_equal(covariance_of(kernel_matern(2.5, 2:3, 2), a, b), 4 * (1 + s + s^2 / 3) * exp(-s))
  periodic <- 4 * exp(-2 * sum(sin(pi * (a - b) / 1.3)^2) / 1.5^2)
  expect_equal(covariance_of(kernel_periodic(1.3, 1.5, 2), a, b), periodic)
  expect_equal(covariance_of(kernel_linear(2:3), a, b), sum(c(4, 9) * a * b))
  mixed <- kernel_periodic(1.3, 1.5, 2) * kernel_linear(1, 1, columns = 1) + kernel_se(1, 1)
  expect_equal(covariance_of(mixed, a, b), periodic * -0.7 * 0.1 + exp(-sum((a - b)^2) / 2))
})

test_that("regression is the conjugate posterior", {
  expect_equal(
    regression$log_evidence,
    (c(determinant(gain)$modulus) - sum((y - 0.2) * gain %*% (y - 0.2)) - 30 * log(2 * pi)) / 2
  )
  expect_equal(
    predict(regression, new, se.fit = TRUE), list(fit = new_mean, se.fit = sqrt(diag(new_cov)))
  )
  expect_equal(
    predict(regression, new, interval = "prediction", level = 0.8)[, "upr"],
    qnorm(0.9, new_mean, sqrt(diag(new_cov) + 0.09))
  )
  expect_equal(
    predict(regression, x, se.fit = TRUE), list(fit = regression$mean, se.fit = regression$sd)
  )
  expect_equal(residuals(regression), y - regression$mean)
  left_out <- dnorm(drop(gain %*% (y - 0.2)) / diag(gain), 0, 1 / sqrt(diag(gain)), log = TRUE)
  expect_equal(gkl_loo(regression)$pointwise, left_out)
})

test_that("draws are joint, and follow the seed", {
  set.seed(2)
  draws <- gkl_draws(regression, 40000, newdata = c(new, new[2], NA))
  expect_identical(draws[, 6], draws[, 2])
  expect_true(all(is.na(draws[, 7])))
  sd <- sqrt(diag(new_cov))
  expect_lt(max(abs(colMeans(draws[, 1:5]) - new_mean) / sd), 0.02)
  expect_lt(max(abs(cov(draws[, 1:5]) - new_cov) / outer(sd, sd)), 0.03)
  set.seed(2)
  expect_identical(gkl_draws(regression, 40000, newdata = c(new, new[2], NA)), draws)
  noisy <- gkl_draws(regression, 40000, "observation", new[2])
  expect_equal(var(drop(noisy)), new_cov[2, 2] + 0.09, tolerance = 0.03)
  expect_true(all(is.finite(gkl_draws(regression, 3, "link", seq(0, 5, length.out = 400)))))
})

test_that("a linear kernel gives the linear model, for every family and method", {
  set.seed(3)
  h <- matrix(rnorm(75), 25)
  eta <- drop(h %*% c(0.5, -0.5, 0))
  weights <- rep(c(1, 2, 0, 1, 3), 5)
  offset <- runif(25)
  outlying <- eta + c(8, rnorm(24, 0, 0.5))
  cases <- list(
    list(binomial("cloglog"), cbind(rbinom(25, 4, plogis(eta)), 2)),
    list(poisson(), rpois(25, exp(eta))), list(family_negbin(), rpois(25, exp(eta)), 3),
    list(Gamma("log"), rexp(25), 2), list(family_student(4), outlying, 0.6),
    list(family_laplace(0.7), outlying, 0.6)
  )
  for (case in cases) {
    for (method in c("kl", "ep", if (case[[1]]$family != "laplace") "laplace")) {
      shared <- list(h, case[[2]], case[[1]], weights = weights, offset = offset, method = method)
      shared$aux <- case[3][[1]]
      gp <- do.call(gkl_gp, c(shared, list(kernel = kernel_linear(0.8), mean = 0)))
      linear <- do.call(gkl_fit, c(shared, list(prior = prior_normal(0, 0.8))))
      expect_equal(gp$log_evidence, linear$log_evidence, tolerance = 1e-6)
      expect_equal(
        predict(gp, h[1:3, ] + 1, "response", TRUE, "credible", offset = 1),
        predict(linear, h[1:3, ] + 1, "response", TRUE, "credible", offset = 1),
        tolerance = 1e-5
      )
      expect_equal(gkl_loo(gp)$pointwise, gkl_loo(linear)$pointwise, tolerance = 1e-4)
    }
  }
})

test_that("frequencies are copies of rows, in learning too", {
  weights <- rep(0:2, 10)
  weighted <- gkl_gp(x, y, frequency = weights)
  copied <- gkl_gp(rep(x, weights), rep(y, weights))
  expect_equal(coef(weighted), coef(copied), tolerance = 1e-3)
  expect_equal(weighted$log_evidence, copied$log_evidence, tolerance = 1e-6)
})

test_that("repeated inputs and tiny noise are fitted, with no negative variance", {
  repeats <- expect_silent(gkl_gp(c(0, 0, 1), c(2, 2, 3), kernel = kernel_se(1, 1), aux = 1e-9))
  expect_equal(repeats$mean, c(2, 2, 3))
  expect_equal(repeats$sd * 1e9, sqrt(c(0.5, 0.5, 1)))
  near <- seq(0, 1, length.out = 20)
  between <- seq(0, 1, length.out = 191)
  for (noise in c(1e-6, 1e-9, 1e-13)) {
    fit <- expect_silent(gkl_gp(near, near^2, kernel = kernel_se(5, 1), mean = 0, aux = noise))
    predicted <- predict(fit, between, se.fit = TRUE)
    expect_true(all(c(fit$sd, predicted$se.fit) > 0 & c(fit$sd, predicted$se.fit) < 2e-6))
    expect_lt(max(abs(predicted$fit - between^2)), 1e-4)
  }
})

test_that("leave-one-out stays exact when the process interpolates", {
  fit <- gkl_gp(x, y, kernel = kernel_matern(0.5, 1, 1), mean = 0, aux = 1e-9)
  gain <- solve(exp(-abs(outer(x, x, "-"))))
  left_out <- gkl_loo(fit)
  expect_equal(left_out$pointwise, dnorm(gain %*% y / diag(gain), 0, diag(gain)^-0.5, TRUE)[, 1])
  expect_length(left_out$unreliable, 0)
})

test_that("inputs far from zero lose nothing", {
  ticks <- round(x * 1024) / 1024
  kernel <- kernel_se(0.8, 1) + kernel_periodic(1.7, 1, 0.5)
  near <- gkl_gp(ticks, y, kernel = kernel, mean = 0, aux = 0.01)
  far <- gkl_gp(ticks + 2^40, y, kernel = kernel, mean = 0, aux = 0.01)
  expect_equal(far[c("mean", "sd", "log_evidence")], near[c("mean", "sd", "log_evidence")])
})

test_that("a formula handles factors, offsets and missing values", {
  data <- data.frame(x, group = rep(c("a", "b", "c"), 10), time = 1:30, count = rpois(30, 1:30))
  data$x[4] <- NA
  fit <- gkl_gp(count ~ x + group + offset(log(time)), data, poisson(), kernel_se(2, 1),
    na.action = na.exclude
  )
  expect_identical(fit$names, c("x", "groupa", "groupb", "groupc"))
  expect_identical(which(is.na(fitted(fit))), c(`4` = 4L))
  expect_equal(predict(fit, data), predict(fit), tolerance = 1e-6)
  rates <- predict(fit, data.frame(x = 1, group = "b", time = c(1, 10)), type = "response")
  expect_equal(rates[[2]] / rates[[1]], 10)
  expect_error(predict(fit, data.frame(x = 1, group = "z", time = 1)), "group.*z")
  expect_equal(update(fit, method = "ep")$method, "ep")
  expect_equal(gkl_gp(y ~ x, frequency = rep(2, 30))$nobs, 60)
  expect_equal(gkl_gp(data = data, formula = count ~ x)$nobs, 29)
})

test_that("processes are compared, printed and plotted", {
  rough <- gkl_gp(x, y, kernel = kernel_matern(0.5))
  expect_setequal(
    gkl_compare(regression, rough)$log_evidence, c(regression$log_evidence, rough$log_evidence)
  )
  expect_output(print(rough), "matern\\(1/2\\).*noise sd .* learned")
  expect_output(print((kernel_se(2) + kernel_se()) * kernel_linear()), "\\(se \\+ se\\) \\* linear")
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  drawn <- plot(regression, main = "title")
  expect_equal(drawn$fit, predict(regression, drawn$x1))
  surface <- gkl_gp(cbind(a = x, b = rev(x)), y > 0, binomial())
  drawn <- plot(surface, which = c("b", "a"))
  expect_equal(drawn$fit, unname(predict(surface, drawn, "response")))
  expect_error(plot(surface, which = 3), class = "gausskl_error_domain")
})

test_that("bad arguments and damaged fits are refused", {
  expect_error(kernel_se(-1), "lengthscale", class = "gausskl_error_domain")
  expect_error(kernel_matern(2), "nu", class = "gausskl_error_domain")
  expect_error(kernel_se() + 1, class = "gausskl_error_type")
  expect_error(kernel_se() - kernel_se(), class = "gausskl_error_unsupported")
  expect_error(gkl_gp(x, y, kernel = kernel_se(1:2)), "lengthscale", class = "gausskl_error_shape")
  expect_error(gkl_gp(x, y, kernel = kernel_se(columns = 2)), "columns")
  expect_error(gkl_gp(x, y, kernal = 1), "kernal", class = "gausskl_error_argument")
  expect_error(gkl_gp(replace(x, 2, NA), y), "`x`", class = "gausskl_error_domain")
  expect_error(gkl_gp(1:20001, 1:20001), "at most 20000", class = "gausskl_error_size")
  expect_error(predict(regression, cbind(x, x)), "newdata", class = "gausskl_error_shape")
  damages <- list(
    list(posterior = list(alpha = 1)), list(posterior = list(curvature = rep(-9, 30))),
    list(kernel = list(sd = NULL)), list(sd = -regression$sd), list(aux = NULL), list(names = 1)
  )
  for (damage in damages) {
    expect_error(
      predict(modifyList(regression, damage), new, se.fit = TRUE), "damaged",
      class = "gausskl_error"
    )
  }
  expect_warning(
    hurried <- gkl_gp(x, y > 0, binomial(), control = list(maxit = 1)),
    class = "gausskl_warning_convergence"
  )
  expect_output(print(hurried), "NOT converge")
})

test_that("a large fit with curvatures of both signs meets KL's conditions, on any threads", {
  set.seed(4)
  x <- runif(700, 0, 20)
  y <- sin(x) + 0.2 * rt(700, 2)
  fit_on <- function(threads) {
    before <- gkl_threads(threads)
    on.exit(gkl_threads(before))
    gkl_gp(x, y, family_student(2), kernel_se(1, 1), mean = 0, aux = 0.2)
  }
  fit <- fit_on(2)
  site <- expected_loglik(y, fit$mean, fit$sd, family_student(2), aux = 0.2)
  curvature <- -site$d_sd / fit$sd
  prior <- se_matrix(x, x, 1, 1)
  expect_gt(sum(curvature < 0), 50)
  expect_equal(diag(solve(diag(700) + t(curvature * prior), prior)), fit$sd^2, tolerance = 1e-5)
  expect_equal(drop(prior %*% site$d_mean), fit$mean, tolerance = 1e-4)
  expect_equal(predict(fit, x, se.fit = TRUE)$se.fit, fit$sd, tolerance = 1e-6)
  expect_identical(fit_on(1)$sd, fit$sd)
})
