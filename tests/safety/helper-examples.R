# Small, sound inputs, and a call of each exported function and method on them.

make_examples <- function() {
  set.seed(1)
  x <- cbind(a = rnorm(12), b = rnorm(12))
  y <- rep(0:1, 6)
  frame <- data.frame(x, y, z = rnorm(12), t = 1:12, g = factor(rep(c("u", "v", "w"), 4)))
  gappy <- transform(frame, b = replace(b, 3, NA))
  prior <- prior_normal(0, 2)
  named_prior <- prior_normal(c(b = 0, a = 1), c(a = 2, b = 3))
  log_density <- function(eta, y) y * eta - exp(eta)
  site <- gkl_site(x, y, binomial())
  read <- function(shard) list(x = x, y = y)
  bump <- function(points) exp(-rowSums(points^2))
  kernel <- kernel_se(1, 1) + kernel_linear(1, 0)
  fit <- gkl_fit(x, y, binomial(), prior)
  model <- gkl_glm(z ~ a + b + g, data = gappy, offset = t / 10)
  counts <- gkl_glm(y ~ a + g, poisson(), frame, weights = t, sparse = TRUE)
  precise <- gkl_glm(z ~ log(t) + g, data = frame, weights = t, frequency = y + 1)
  measured <- gkl_fit(x, frame$z, gaussian(), named_prior, se = 1:12)
  custom <- gkl_glm(y ~ a, family_custom(log_density, exp), frame)
  banded <- gkl_fit(cbind(x, 1, 1:12), y, "binomial", prior, covariance = "banded", width = 2)
  wide <- gkl_fit(matrix(rnorm(404), 4), y[1:4], "binomial", prior)
  latent <- gkl_latent(list(site, site), prior_laplace(0, 1))
  sharded <- gkl_fit_shards(1:2, read, binomial(), prior)
  mixed <- gkl_glm(y ~ a + s(b, k = 5) + (1 + a | g), poisson(), frame)
  ridge <- gkl_glm(z ~ a + b, data = frame, prior = prior_normal(0, NULL))
  timed <- gkl_glm(survival::Surv(t, y) ~ a, family_weibull(), frame)
  graded <- gkl_glm(g ~ a, family_ordinal(), frame)
  classed <- gkl_glm(g ~ a, family_multinomial(), frame)
  inflated <- gkl_glm(t - 1 ~ a, family_negbin(), frame, ziformula = ~1, dispformula = ~b)
  penalty <- gkl_penalty(diff(diag(2)))
  penalised <- gkl_latent(list(site, penalty), prior)
  gp <- gkl_gp(x, y, binomial(), kernel)
  curve <- gkl_gp(z ~ a, frame, kernel = kernel_matern(1.5, 1, 1))
  inversion <- gkl_invert(bump, c(a = -3, b = -3), c(3, 3), prior, tolerance = 0.05)
  flagged <- data.frame(a = x[, 1], b = y > 0)
  discrete <- gkl_invert(
    function(x) plogis(x$a + x$b), data = flagged, prior = prior, tolerance = 0.05
  )
  recovery <- gkl_recovery(inversion, x, y)
  check <- gkl_check(fit, 200)
  sensitivity <- gkl_sensitivity(fit)
  estimate <- gkl_loo(fit)
  comparison <- gkl_compare(fit, fit)
  fit_summary <- summary(model)
  gp_summary <- summary(gp)
  effects <- ranef(mixed)
  variances <- VarCorr(mixed)
  priors <- rstantools::prior_summary(mixed)
  mixed_summary <- summary(mixed)
  # These are left undamaged, for the methods that only call others.
  sound <- list(
    model, curve, mixed, gkl_glm(y ~ a, poisson(), frame), gkl_gp(y ~ a, frame, poisson())
  )
  student <- family_student(3)
  cov <- matrix(c(2, 1, 1, 2), 2)
  as.list(environment())
}

examples <- make_examples()
linear_fits <- c(
  "fit", "model", "counts", "precise", "measured", "custom", "banded", "wide", "latent", "sharded",
  "mixed", "ridge", "timed", "penalised", "graded", "classed", "inflated"
)

example_calls <- expression(
  posterior_moments(0, 1, 1:2, 2), posterior_pdf(0, 0, 1, 1:2, 2), posterior_cdf(0, 0, 1, 1:2, 2),
  posterior_quantile(0.3, 0, 1, 1:2, 2), kl_normal(0, 1, 1:2, 2), kl_normal_grad(0, 1, 1:2, 2),
  kl_prior(1:2, 1), kl_prior_grad(1:2, 1), kl_posterior(0, 1, 1:2, 2),
  kl_posterior_grad(0, 1, 1:2, 2), normal_cdf_grad(0, 1:2, 1), threshold_points(1:2, 0.5),
  error_rates(1:2, 0.5, 0.1), error_rates_grad(1:2, 0.5, 0.1),
  plot_posterior(), plot_kl(), plot_errors(), plot_errors(against = "shift", published = TRUE),
  kl_mvnormal(1:2, cov, 2:3, cov), kl_mvnormal_grad(1:2, cov, 2:3, cov),
  posterior_mvnormal(1:2, cov, 2:3, cov), mvnormal_entropy(cov),
  mvnormal_cross_entropy(1:2, cov, 2:3, cov), mvnormal_fit(x, 1:12),
  gkl_threads(2), expected_loglik(y, 0, 1, binomial()), expected_loglik(y, 0, 1, student, 1),
  family_custom(function(eta, y) eta), family_laplace(), family_negbin(), family_student(),
  family_beta(), family_betabinomial(), family_binomial("loglog"), family_weibull(),
  family_lognormal(), family_loglogistic(), gkl_survival(precise, times = 1:2),
  gkl_survival(precise, p = 0.5), plot(gkl_survival(precise, times = 1:2)),
  prior_normal(0, 1), prior_laplace(0, 1), prior_student(3, 0, 1), prior_cauchy(0, 1), prior_flat(),
  prior_exponential(1), kernel_se(), kernel_matern(), kernel_periodic(), kernel_linear(),
  kernel_sum(kernel, kernel), kernel_product(kernel, kernel), kernel * kernel,
  gkl_fit(x, y, binomial(), prior, 1:12, y), gkl_fit(x, y, gaussian(), prior),
  gkl_fit(x, y, poisson(), prior, covariance = "diagonal"),
  gkl_fit(x, y, student, prior, aux = 1, method = "ep"),
  gkl_glm(y ~ a + g, binomial(), frame), gkl_glm(z ~ a, gaussian(), frame, sparse = TRUE),
  gkl_site(x, y, binomial()), gkl_latent(site, prior), gkl_fit_shards(1:2, read, binomial(), prior),
  gkl_gp(x, y, binomial(), kernel), gkl_gp(x, y), gkl_gp(z ~ a, frame, kernel = kernel, aux = 1),
  family_custom(log_density, exp), prior_normal(c(b = 0, a = 1), c(a = 2, b = 3)),
  gkl_fit(x, y, gaussian(), named_prior, frequency = 1:12, se = 1:12),
  gkl_glm(z ~ a + b, gaussian(), frame, prior = named_prior, frequency = 1:12, se = 1:12),
  gkl_site(x, y, gaussian(), frequency = 1:12, se = 1:12),
  gkl_gp(x, y, frequency = 1:12, se = 1:12),
  gkl_invert(bump, c(a = -3, b = -3), c(3, 3), named_prior, tolerance = 0.05),
  predict(precise, frame, interval = "prediction"), gkl_draws(precise, 5, "log_lik", frame),
  predict(measured, x, interval = "prediction", weights = 1:12), predict(custom, frame, "response"),
  gkl_draws(measured, 5, "observation", x, weights = 1:12),
  predict(curve, frame, interval = "prediction", weights = 1:12),
  gkl_bound(fit, 1:2, cov), gkl_compare(fit, fit), gkl_compare(gp, gp), gkl_sensitivity(fit),
  gkl_check(fit, 200), gkl_hyper(fit), gkl_hyper(gp), gkl_loo(fit), gkl_loo(gp), gkl_loo(curve),
  gkl_invert(bump, c(-3, -3), c(3, 3), prior, tolerance = 0.05),
  gkl_invert(fit, c(-3, -3), c(3, 3), prior, tolerance = 0.05), gkl_recovery(inversion, x, y),
  print(fit), summary(fit), coef(fit), vcov(fit), confint(fit), nobs(fit), sigma(fit), family(fit),
  model.matrix(fit), formula(model), model.frame(model), fitted(fit), residuals(fit), simulate(fit),
  predict(fit), predict(fit, x, interval = "prediction"), predict(model, frame, "response", TRUE),
  predict(counts, frame), gkl_draws(fit, 5), gkl_draws(model, 5, "log_lik", frame),
  as.matrix(fit, 5), plot(fit), plot(fit, "prior"), plot(fit, "prediction"),
  print(gp), summary(gp), coef(gp), nobs(gp), fitted(gp), residuals(gp), predict(gp, x),
  predict(curve, frame, interval = "prediction"), gkl_draws(gp, 5), plot(gp), plot(curve),
  gkl_invert(function(x) rep(1, nrow(x)), data = flagged, prior = prior, tolerance = 0.05),
  gkl_recovery(discrete, flagged, y), print(discrete), plot(discrete), simulate(discrete, 5),
  print(inversion), plot(inversion), simulate(inversion, 5), print(recovery), plot(recovery),
  print(check), plot(check), as.data.frame(check), print(sensitivity), plot(sensitivity),
  print(estimate), print(comparison), print(fit_summary), print(gp_summary), print(kernel),
  print(prior), print(site), print(student), update(model, . ~ a, evaluate = FALSE),
  update(curve, . ~ b, evaluate = FALSE),
  generics::tidy(fit), generics::glance(fit), generics::augment(model), posterior::as_draws(fit, 5),
  rstantools::posterior_linpred(fit, ndraws = 5), rstantools::posterior_epred(fit, ndraws = 5),
  rstantools::posterior_predict(fit, ndraws = 5), rstantools::posterior_interval(fit),
  rstantools::log_lik(fit, ndraws = 5), loo::loo(fit, 500),
  bayesplot::pp_check(fit, function(y, replicates) replicates, 5), emmeans::recover_data(model),
  emmeans::emm_basis(model, delete.response(terms(z ~ a + b + g)), list(), frame),
  gkl_glmer(y ~ a + (1 | g), frame, poisson()), prior_lkj(2), gkl_penalty(x, gaussian(), 1),
  gkl_glm(z ~ s(b, k = 5) + (a | g), data = frame, prior_group = prior, prior_cor = prior_lkj(2)),
  family_ordinal("probit"), family_multinomial(), gkl_glm(g ~ a, family_ordinal(), frame),
  gkl_glm(y ~ a, poisson(), frame, ziformula = ~1, prior_zi = prior),
  gkl_glm(z ~ a, gaussian(), frame, dispformula = ~b, prior_disp = prior),
  predict(graded, frame, "response", TRUE), predict(classed, frame, "class"),
  predict(inflated, frame, "zero"), gkl_draws(inflated, 5, "log_lik", frame),
  print(penalty),
  gkl_effects(mixed), fixef(mixed), ranef(mixed), VarCorr(mixed), ngrps(mixed), print(effects),
  as.data.frame(effects), print(variances), as.data.frame(variances), print(mixed_summary),
  predict(mixed, frame, "response", TRUE), gkl_draws(mixed, 5, effects = TRUE),
  gkl_draws(mixed, 5, "observation", frame, prior = TRUE), gkl_loo(mixed, group = "g"),
  plot(mixed, "effects"), plot(mixed, "smooths"), plot(mixed, "prediction", "a", by = "g"),
  plot(penalised, "signal"), plot(fit, "residuals"), plot(gp, type = "residuals"),
  logLik(fit), BIC(model), deviance(model), df.residual(model), weights(model), hatvalues(fit),
  cooks.distance(model), rstandard(model), residuals(model, "quantile"), anova(sound[[4]]),
  drop1(sound[[4]]), as.array(model, 5), as.data.frame(model, ndraws = 5), formula(fit),
  model.frame(fit), sandwich::estfun(fit), sandwich::bread(model), rstantools::bayes_R2(fit, 5),
  rstantools::prior_summary(fit), print(priors), rstantools::predictive_interval(model),
  loo::waic(fit, 20), performance::r2(mixed), performance::check_overdispersion(counts),
  performance::r2_posterior(sound[[1]], 5), performance::model_performance(sound[[1]]),
  parameters::model_parameters(sound[[3]]), parameters::standard_error(sound[[1]]),
  parameters::p_value(sound[[1]]),
  logLik(gp), hatvalues(gp), loo::waic(gp, 20), simulate(curve), BIC(sound[[2]]),
  deviance(sound[[2]]), df.residual(sound[[2]]), weights(sound[[2]]), cooks.distance(sound[[2]]),
  rstandard(sound[[2]]), anova(sound[[2]], b = sound[[2]]), drop1(sound[[2]]), family(sound[[2]]),
  sigma(sound[[2]]), formula(sound[[2]]), model.frame(sound[[2]]), model.matrix(sound[[2]]),
  vcov(sound[[2]]), confint(sound[[2]]), as.matrix(sound[[2]]), as.array(sound[[2]]),
  generics::tidy(sound[[2]]), generics::glance(sound[[2]]), generics::augment(sound[[2]]),
  posterior::as_draws(sound[[2]]), loo::loo(sound[[2]]), sandwich::estfun(sound[[2]]),
  sandwich::bread(sound[[2]]), bayesplot::pp_check(sound[[2]], function(y, replicates) y, 5),
  rstantools::posterior_linpred(sound[[2]], ndraws = 5), rstantools::log_lik(sound[[2]]),
  rstantools::posterior_epred(sound[[2]], ndraws = 5), rstantools::bayes_R2(sound[[2]], 5),
  rstantools::posterior_predict(sound[[2]], ndraws = 5), rstantools::prior_summary(sound[[2]]),
  rstantools::posterior_interval(sound[[2]]), rstantools::predictive_interval(sound[[2]]),
  performance::r2(sound[[2]]), performance::r2_posterior(sound[[2]], 5),
  performance::model_performance(sound[[2]]), performance::check_overdispersion(sound[[5]]),
  parameters::model_parameters(sound[[2]]),
  insight::find_formula(sound[[3]]), insight::find_formula(sound[[2]]),
  insight::get_data(sound[[3]]), insight::get_data(sound[[2]]), insight::get_predicted(sound[[3]]),
  insight::get_predicted(sound[[2]]), insight::find_parameters(sound[[1]]),
  insight::get_parameters(sound[[1]]), insight::get_loglikelihood(sound[[1]]),
  insight::is_converged(sound[[1]]), insight::get_df(sound[[1]]), insight::get_variance(sound[[3]]),
  insight::link_inverse(sound[[1]]), insight::link_function(sound[[1]]),
  bayestestR::describe_posterior(sound[[1]]), bayestestR::rope(sound[[1]]),
  bayestestR::equivalence_test(sound[[1]]), bayestestR::p_significance(sound[[1]]),
  bayestestR::ci(sound[[1]]), bayestestR::eti(sound[[1]]), bayestestR::hdi(sound[[1]]),
  bayestestR::p_direction(sound[[1]]), bayestestR::point_estimate(sound[[1]]),
  bayestestR::map_estimate(sound[[1]]), bayestestR::estimate_density(sound[[1]])
)

# The name of the package's function that serves a call.
callee <- function(call) {
  name <- sub(".*::", "", sub("^[*]$", "Ops", deparse(call[[1]])))
  classes <- if (length(call) > 1) c(class(eval(call[[2]], examples)), "default")
  intersect(c(paste(name, classes, sep = "."), name), names(asNamespace("gausskl")))[1]
}

grDevices::pdf(NULL)
