# Every generic on every kind of fit gives numbers, or an error of ours that was foreseen.

set.seed(1)
rows <- data.frame(x = rnorm(48), z = runif(48), g = gl(8, 6))
rows <- transform(rows,
  y = x + rnorm(8)[g] + rnorm(48), count = rpois(48, exp(1 + x / 2)) * rbinom(48, 1, 0.8),
  hit = rbinom(48, 1, plogis(x)), time = rweibull(48, 2, exp(x / 2)), seen = rbinom(48, 1, 0.7),
  grade = cut(x + rlogis(48), c(-Inf, -1, 1, Inf), c("low", "middle", "high"))
)
design <- cbind(one = 1, x = rows$x, z = rows$z)
prior <- prior_normal(0, 3)

kinds <- expression(
  linear = gkl_glm(y ~ x + z, data = rows, weights = z),
  binary = gkl_glm(hit ~ x + z, binomial, rows, frequency = rep(1:2, 24)),
  counts = gkl_glm(count ~ x + offset(z), family_negbin(), rows, sparse = TRUE),
  robust = gkl_glm(y ~ x + z, family_student(NULL), rows),
  ridge = gkl_glm(y ~ x + z, data = rows, prior = prior_normal(0, NULL)),
  custom = gkl_glm(count ~ x + z, family_custom(function(eta, y) y * eta - exp(eta), exp), rows),
  banded = gkl_glm(y ~ x + z, data = rows, aux = 1, covariance = "banded", width = 2),
  groups = gkl_glm(count ~ x + (1 | g), poisson, rows, frequency = rep(1:2, 24)),
  smooth = gkl_glm(y ~ x + s(z, k = 6), data = rows),
  censored = gkl_glm(survival::Surv(time, seen) ~ x + z, family_weibull(), rows),
  ordinal = gkl_glm(grade ~ x + z, family_ordinal(), rows),
  multinomial = gkl_glm(grade ~ x + z, family_multinomial(), rows),
  zeros = gkl_glm(count ~ x + z, poisson, rows, ziformula = ~1),
  spread = gkl_glm(y ~ x + z, data = rows, dispformula = ~z),
  matrix = gkl_fit(design, rows$hit, binomial(), prior),
  latent = gkl_latent(
    list(gkl_site(design, rows$y, gaussian()), gkl_site(design, rows$hit, binomial())), prior
  ),
  penalised = gkl_latent(
    list(gkl_site(diag(48), rows$y, gaussian()), gkl_penalty(diff(diag(48)))), prior
  ),
  shards = gkl_fit_shards(1:2, function(k) list(x = design, y = rows$hit), binomial(), prior),
  process = gkl_gp(y ~ x + z, rows, kernel = kernel_se(1, 1))
)

calls <- expression(
  logLik = logLik(fit), AIC = AIC(fit), BIC = BIC(fit), deviance = deviance(fit),
  df.residual = df.residual(fit), weights = weights(fit), hatvalues = hatvalues(fit),
  cooks = cooks.distance(fit), rstandard = rstandard(fit), quantile = residuals(fit, "quantile"),
  sigma = sigma(fit), vcov = vcov(fit), confint = confint(fit), family = family(fit),
  formula = formula(fit), model.frame = model.frame(fit), simulate = simulate(fit),
  summary = utils::capture.output(summary(fit)), drop1 = drop1(fit)$log_evidence,
  plot = plot(fit), residual_plot = plot(fit, type = "residuals"),
  prediction_plot = plot(fit, type = "prediction"), draws = as.array(fit, ndraws = 20),
  prior_draws = as.matrix(fit, ndraws = 20, prior = TRUE), tidy = generics::tidy(fit)$estimate,
  glance = generics::glance(fit)$nobs, epred = rstantools::posterior_epred(fit, ndraws = 20),
  interval = rstantools::posterior_interval(fit), bayes_R2 = rstantools::bayes_R2(fit, 20),
  priors = rstantools::prior_summary(fit), waic = loo::waic(fit, 50)$estimates,
  pp_check = bayesplot::pp_check(fit, function(y, replicates) replicates %*% y, 5),
  sandwich = sandwich::sandwich(fit), r2 = unlist(performance::r2(fit)),
  performance = unlist(performance::model_performance(fit)),
  parameters = parameters::model_parameters(fit)$CI_low
)

needs_rows <- c(
  "logLik", "AIC", "BIC", "deviance", "df.residual", "weights", "hatvalues", "cooks", "rstandard",
  "quantile", "simulate", "residual_plot", "prediction_plot", "epred", "bayes_R2", "waic",
  "pp_check", "sandwich", "r2"
)
needs_formula <- c("formula", "model.frame", "drop1")
needs_fixed_prior <- c("BIC", "sandwich")
needs_one_predictor <- c("hatvalues", "cooks", "rstandard", "deviance", "sandwich")

refused <- list(
  ridge = needs_fixed_prior, groups = needs_fixed_prior, smooth = needs_fixed_prior,
  custom = c("deviance", "rstandard", "quantile", "simulate", "residual_plot", "pp_check"),
  banded = c("hatvalues", "cooks", "rstandard", "sandwich"),
  censored = c("bayes_R2", "r2", "pp_check"),
  ordinal = c(needs_one_predictor, "bayes_R2", "r2"),
  multinomial = c(needs_one_predictor, "bayes_R2", "r2", "quantile", "residual_plot"),
  zeros = needs_one_predictor, spread = c(needs_one_predictor, "sigma"), matrix = needs_formula,
  latent = c(needs_formula, "family", "bayes_R2", "r2", "sandwich"),
  penalised = c(needs_formula, needs_fixed_prior, "family", "prior_draws"),
  shards = c(needs_formula, needs_rows),
  process = c(
    needs_fixed_prior, "vcov", "confint", "draws", "prior_draws", "interval", "priors", "parameters"
  )
)

outcome <- function(call, fit) {
  tryCatch(
    {
      value <- suppressWarnings(eval(call, list(fit = fit)), "gausskl_warning")
      is_sound <- length(value) > 0 && !(is.numeric(value) && !all(is.finite(value)))
      if (is_sound) "works" else "is empty or not finite"
    },
    gausskl_error_unsupported = function(error) "is refused",
    error = conditionMessage
  )
}

for (kind in names(kinds)) {
  test_that(paste("the generics serve a fit of the kind", kind), {
    needed <- c(
      "Matrix", "survival", "generics", "rstantools", "loo", "bayesplot", "sandwich", "performance",
      "parameters"
    )
    for (package in needed) skip_if_not_installed(package)
    grDevices::pdf(NULL)
    on.exit(grDevices::dev.off())
    found <- vapply(calls, outcome, "", eval(kinds[[kind]]))
    expected <- ifelse(names(calls) %in% refused[[kind]], "is refused", "works")
    wrong <- paste(names(calls), found)[found != expected]
    expect(length(wrong) == 0, paste(wrong, collapse = "\n"))
  })
}
