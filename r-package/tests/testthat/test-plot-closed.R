test_that("the pictures draw the closed forms", {
  pdf(NULL)
  on.exit(dev.off())
  drawn <- plot_posterior(0.2, 2, 1, 0.01, shift = 0.02, assumed_sd = 0.03, main = "100% x^2")
  expect_equal(drawn$prior, dnorm(drawn$x, 0.2, 2))
  expect_equal(drawn$true, posterior_pdf(drawn$x, 0.2, 2, 1, 0.01))
  expect_equal(drawn$assumed, dnorm(drawn$x, 1.02, 0.03))
  expect_equal(max(drawn$likelihood), dnorm(0, 0, 0.01))
  drawn <- plot_posterior(prior_sd = Inf, lower = -3, upper = 3)
  expect_equal(drawn$prior, dunif(drawn$x, -3, 3))

  before <- par("mfrow", "mar")
  drawn <- plot_kl(0, 1, 2, 0.5, range = c(0.5, 4))
  expect_equal(range(drawn$x), c(0.5, 4))
  expect_equal(drawn$kl, kl_posterior(0, drawn$x, 2, 0.5))
  expect_equal(drawn$slope, kl_posterior_grad(0, drawn$x, 2, 0.5, wrt = "prior_sd"))
  drawn <- plot_kl(against = "Shift", xlab = quote(beta))
  expect_equal(drawn$slope, kl_posterior_grad(0, 1, 1, 0.5, drawn$x, wrt = "shift"))
  drawn <- plot_kl(of = "prior")
  expect_equal(drawn$kl, kl_prior(0, drawn$x))
  expect_equal(drawn$slope, kl_prior_grad(0, drawn$x, wrt = "prior_sd"))
  expect_equal(par("mfrow", "mar"), before)

  expect_named(plot_errors(population_sd = 1), c("x", "true", "assumed", "population"))
})

test_that("any argument can be swept, and defaults that are tied to it follow", {
  pdf(NULL)
  on.exit(dev.off())
  given <- list(
    prior_mean = 0, prior_sd = 1, lik_mean = 1, lik_sd = 0.5, shift = 0.2, assumed_sd = 0.6,
    lower = -3, upper = 3
  )
  for (name in names(given)) {
    drawn <- do.call(plot_kl, c(given, against = name))
    swept <- replace(given, name, list(drawn$x))
    expect_equal(drawn$kl, do.call(kl_posterior, swept))
    if (!name %in% c("lower", "upper")) expect_equal(
      drawn$slope, do.call(kl_posterior_grad, c(swept, wrt = name)), tolerance = 1e-7
    )
  }
  for (name in names(formals(error_rates))) {
    drawn <- plot_errors(against = name)
    swept <- replace(list(lik_mean = 1, lik_sd = 0.5, shift = 0.3), name, list(drawn$x))
    expect_equal(drawn$fn, suppressWarnings(do.call(error_rates, swept))$fn)
  }
  drawn <- plot_errors(against = "shift", range = c(0.1, 0.9))
  expect_equal(drawn$fp_slope, error_rates_grad(1, 0.5, drawn$x)$fp, tolerance = 1e-7)
  expect_true(all(plot_errors(against = "lik_mean")$fp_slope == 0))
})

test_that("the published formulas are drawn where they differ from ours", {
  pdf(NULL)
  on.exit(dev.off())
  drawn <- plot_kl(of = "prior", range = c(1, 3), published = TRUE)
  expect_equal(drawn$published_kl[c(1, 201)], c(0.36798, -1.2943), tolerance = 1e-4)
  expect_equal(drawn$published_slope, kl_prior_grad(0, drawn$x, published = TRUE, wrt = "prior_sd"))
  drawn <- plot_kl(against = "shift", range = c(-0.3, 0.3), published = TRUE)
  expect_equal(
    c(drawn$kl[1], drawn$published_kl[c(1, 201)]), c(0.031572, 0.51157, NA), tolerance = 1e-4
  )
  drawn <- plot_errors(against = "shift", range = c(-2, 2), published = TRUE)
  expect_equal(is.na(drawn$published_fp), abs(drawn$x) < 2 * threshold_points(0, 0.5)$right)
  expect_equal(drawn$published_fp[201], 0.83197, tolerance = 1e-5)
  expect_true(all(drawn$published_fn_slope[drawn$x > 0] == 0.5))
  expect_error(plot_errors(published = TRUE), "`against`")
  expect_error(plot_errors(against = "shift", assumed_sd = 1, published = TRUE), "`published`")
})

test_that("a picture of one panel takes its turn in a larger figure, and marks the gaps", {
  pdf(NULL)
  on.exit(dev.off())
  par(mfrow = c(2, 2))
  plot_errors(shift = -0.3)
  plot_errors(against = "shift", show = "slope")
  plot_kl(show = "value")
  expect_equal(par("mfg"), c(2, 1, 2, 2))
  picture <- call_core("error_curves", list(shift = 0.3, prior_sd = 1))
  expect_equal(picture$gap_labels, c("beta = 0.3", "alpha = 0.2", "gamma = 0.5"))
  expect_equal(picture$error_at, 1.15 + unlist(threshold_points(0, 0.5), use.names = FALSE))
  expect_equal(picture$error_labels, c("FN", "FP"))
})

test_that("the shaded areas are the error rates", {
  for (case in list(c(0.5, 0.3, 0.5), c(0.5, -2, 0.3), c(1, 0.2, 0.4), c(1, 0.2, 1))) {
    given <- list(lik_mean = 0, lik_sd = case[1], shift = case[2], assumed_sd = case[3])
    picture <- call_core("error_curves", given)
    heights <- (picture$areas[-1, ] + picture$areas[-length(picture$x), ]) / 2
    rates <- suppressWarnings(do.call(error_rates, given))
    expect_lt(max(abs(colSums(diff(picture$x) * heights) - unlist(rates))), 1e-3)
  }
})

test_that("a picture takes one valid number for each argument", {
  expect_error(plot_posterior(lik_sd = -1), "`lik_sd`", class = "gausskl_error_domain")
  expect_error(plot_posterior(1:2), "`prior_mean`", class = "gausskl_error_shape")
  expect_error(plot_posterior(lower = 1, upper = 0), "`lower`")
  expect_error(plot_kl(against = "shift", of = "prior"), class = "gausskl_error_unsupported")
  expect_error(plot_posterior(lower = FALSE), class = "gausskl_error_type")
  expect_error(plot_kl(range = c(2, 1)), "`range`")
  expect_error(plot_errors(threshold = 0), "`threshold`")
})
