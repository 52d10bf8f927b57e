test_that("the element-wise closed forms give the same bits in both hosts", {
  set.seed(1)
  n <- 150
  x <- rnorm(n)
  spread <- exp(rnorm(n, 0, 3))
  narrow <- runif(n, 0.05, 0.75)
  model <- list(rnorm(n), spread, rnorm(n), narrow)
  range <- list(lower = x - 1, upper = x + rexp(n)^3)
  rates <- list(x, narrow, rnorm(n), assumed_sd = 0.4, population_mean = 0, population_sd = spread)
  calls <- list(
    posterior_moments = c(model, range),
    posterior_pdf = c(list(x), model, range, log = TRUE),
    posterior_cdf = c(list(x), model, range, lower.tail = FALSE, log.p = TRUE),
    posterior_quantile = c(list(runif(n)), model, range),
    kl_normal = model, kl_normal_grad = c(model, range),
    kl_prior = c(model[1:2], published = TRUE), kl_prior_grad = c(model[1:2], range),
    kl_posterior = c(model, range, shift = 0.1), kl_posterior_grad = c(model, assumed_sd = 1),
    normal_cdf_grad = c(model[c(1, 3, 2)], wrt = "sd"), threshold_points = list(x, narrow),
    error_rates = rates, error_rates_grad = c(rates, wrt = "lik_sd")
  )
  for (name in names(calls)) {
    given <- calls[[name]]
    wanted <- do.call(name, given)
    labels <- chartr(".", "_", names(given))
    named <- nzchar(labels)
    pairs <- c(if (any(named)) given[!named] else given, rbind(labels[named], given[named]))
    is_struct <- startsWith(name, "kl_") && is.list(wanted)
    count <- if (is.list(wanted) && !is_struct) length(wanted) else 1
    code <- sprintf("found = {}; [found{1:%d}] = %s(pairs{:});", count, name)
    found <- in_octave(code, pairs = unname(pairs))$found
    expect_identical(unname(unlist(found)), unname(unlist(wanted)), label = name)
    if (is_struct) expect_named(found[[1]], names(wanted))
  }
})
