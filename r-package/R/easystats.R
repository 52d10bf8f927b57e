# Methods for parameters, performance and bayestestR, which are registered when those are loaded.
# nolint start: object_name_linter.

# ---- parameters ----

model_parameters.gkl_fit <- function(model, ci = 0.95, exponentiate = FALSE, effects = "all",
                                     vcov = NULL, vcov_args = NULL, keep = NULL, drop = NULL,
                                     digits = 2, verbose = TRUE, ...) {
  refuse_other_estimates(...)
  check_number(ci, "ci", 0, 1)
  effects <- pick_option(effects, c("all", "fixed", "random"), "effects")
  table <- as.data.frame(coefficient_table(model, ci))
  if (!is.null(vcov)) table <- with_covariance(table, model, vcov, vcov_args, ci)
  places <- c("mean", "lower", "upper")
  if (is_flag(exponentiate, "exponentiate")) {
    table[places] <- exp(table[places])
    table$sd <- table$sd * table$mean
  }
  table <- data.frame(
    Parameter = row.names(table), Coefficient = table$mean, SE = table$sd, CI = ci,
    CI_low = table$lower, CI_high = table$upper, pd = table$p_sign
  )
  if (effects == "random" || effects == "all" && any(nzchar(gkl_hyper(model)$group))) {
    table <- rbind(
      if (effects == "all") cbind(table, Effects = "fixed", Group = ""),
      random_parameters(model, ci)
    )
  }
  if (!is.null(keep)) table <- table[matches_any(keep, table$Parameter, "keep"), ]
  if (!is.null(drop)) table <- table[!matches_any(drop, table$Parameter, "drop"), ]
  # The family's and the groups' unknowns are given by their medians.
  plain <- if (is.null(table[["Effects"]])) "Mean" else "Coefficient"
  ratio <- call_core("summary", list(fit = model, exponentiate = TRUE, cautions = FALSE))$ratio_name
  structure(table,
    class = c("parameters_model", "see_parameters_model", "data.frame"), ci = ci, digits = digits,
    pretty_names = stats::setNames(nm = table$Parameter), exponentiate = exponentiate,
    coefficient_name = if (exponentiate) tools::toTitleCase(ratio) else plain,
    model_class = class(model), ci_method = if (is.null(vcov)) "eti" else "normal",
    effects = effects, verbose = FALSE, object_name = deparse1(substitute(model))
  )
}

matches_any <- function(patterns, labels, name) {
  if (!is.character(patterns) || anyNA(patterns)) {
    abort("type", name, paste0("`", name, "` must be regular expressions."))
  }
  blaming(name, grepl(paste(patterns, collapse = "|"), labels))
}

# To ignore these would print numbers other than those that were asked for.
refuse_other_estimates <- function(standardize = NULL, p_adjust = NULL, bootstrap = FALSE, ...) {
  given <- c(
    standardize = !is.null(standardize) && !isFALSE(standardize),
    p_adjust = !is.null(p_adjust) && !identical(p_adjust, "none"), bootstrap = !isFALSE(bootstrap)
  )
  if (any(given)) {
    name <- names(which(given))[1]
    abort("unsupported", name, paste0(
      "`", name, "` is not offered: the table is the posterior as it was fitted. For standardised ",
      "coefficients refit to scaled data, and for robust errors give `vcov`."
    ))
  }
}

# Normal intervals about the posterior mean, from a sandwich covariance.
with_covariance <- function(table, model, vcov, vcov_args, level) {
  if (is.function(vcov) || is.character(vcov) && length(vcov) == 1) {
    vcov <- blaming("vcov", insight::get_varcov(model, vcov = vcov, vcov_args = vcov_args))
  }
  is_square <- is.numeric(vcov) && identical(dim(vcov), rep(nrow(table), 2))
  if (!is_square || !isTRUE(all(diag(vcov) > 0))) {
    abort("type", "vcov", paste(
      "`vcov` must be a name such as \"HC3\", a covariance of the coefficients, or a function that",
      "gives one."
    ))
  }
  table$sd <- sqrt(diag(vcov))
  scores <- stats::qnorm((1 + c(-1, 1) * level) / 2)
  table[c("lower", "upper")] <- table$mean + outer(table$sd, scores)
  table$p_sign <- stats::pnorm(abs(table$mean) / table$sd)
  table
}

random_parameters <- function(model, level) {
  hyper <- gkl_hyper(model, level)
  is_own <- !nzchar(hyper$group)
  name <- c(sd = "SD", cor = "Cor", scale = "Scale")[hyper$parameter]
  terms <- gsub("(Intercept)", "Intercept", hyper$term, fixed = TRUE)
  data.frame(
    Parameter = ifelse(is_own,
      ifelse(hyper$parameter == "sd", "SD (Observations)", hyper$parameter),
      paste0(name, " (", ifelse(nzchar(terms), terms, hyper$group), ")")
    ),
    Coefficient = hyper$median, SE = hyper$sd, CI = rep(level, nrow(hyper)), CI_low = hyper$lower,
    CI_high = hyper$upper, pd = rep(NA_real_, nrow(hyper)), Effects = rep("random", nrow(hyper)),
    Group = ifelse(is_own, "Residual", hyper$group)
  )
}

standard_error.gkl_fit <- function(model, ...) {
  table <- model_parameters.gkl_fit(model, effects = "fixed", ...)
  data.frame(Parameter = table$Parameter, SE = table$SE)
}

# As for other Bayesian fits, twice the probability of the less likely sign.
p_value.gkl_fit <- function(model, ...) {
  table <- model_parameters.gkl_fit(model, effects = "fixed", ...)
  data.frame(Parameter = table$Parameter, p = 2 * (1 - table$pd))
}

model_parameters.gkl_gp <- function(model, ...) refuse_process("model")

# ---- performance ----

r2.gkl_fit <- function(model, ci = NULL, ...) {
  if (!is.null(ci)) abort("unsupported", "ci", "For an interval use r2_bayes().")
  if (length(model[["parts"]][["groups"]]) == 0) {
    share <- call_core("r2", list(fit = model))$r2
    return(structure(list(R2 = c(R2 = share)), class = "r2_generic"))
  }
  found <- call_core("variances", list(fit = model))
  structure(
    list(
      R2_conditional = c(`Conditional R2` = found$r2_conditional),
      R2_marginal = c(`Marginal R2` = found$r2_marginal)
    ),
    class = c("r2_nakagawa", "list")
  )
}

r2_posterior.gkl_fit <- function(model, ndraws = 4000, ...) {
  list(R2_Bayes = bayes_R2.gkl_fit(model, ndraws))
}

# A measure that the fit's family or form lacks is left out.
model_performance.gkl_fit <- function(model, metrics = "all", verbose = TRUE, ...) {
  evidence <- checked_fit(model)[["log_evidence"]]
  if_offered <- function(code) tryCatch(code, gausskl_error_unsupported = function(error) NULL)
  loo <- if_offered(gkl_loo(model))
  r2 <- if_offered(call_core("r2", list(fit = model)))
  shares <- if_offered(call_core("variances", list(fit = model)))
  measures <- list(
    ELPD = loo$elpd, ELPD_SE = loo$se, LOOIC = -2 * loo$elpd, LOOIC_SE = 2 * loo$se,
    Log_evidence = if (!is.na(evidence)) evidence, R2 = if (is.null(shares)) r2$r2,
    R2_conditional = shares$r2_conditional, R2_marginal = shares$r2_marginal, ICC = shares$icc,
    RMSE = r2$rmse,
    Sigma = if (isTRUE(model[["aux_name"]] %in% c("sd", "scale"))) sigma(model)
  )
  measures <- measures[lengths(measures) > 0]
  if (!is.character(metrics)) abort("type", "metrics", "`metrics` must be the measures' names.")
  if (!isTRUE(metrics %in% c("all", "common"))) {
    measures <- measures[pick_labelled(toupper(metrics), toupper(names(measures)), Inf, "metrics")]
  }
  structure(list2DF(measures), class = c("performance_model", "data.frame"))
}

check_overdispersion.gkl_fit <- function(x, ...) {
  found <- call_core("dispersion", list(fit = x))
  structure(
    list(
      chisq_statistic = found$statistic, dispersion_ratio = found$ratio, residual_df = found$df,
      p_value = found$p
    ),
    class = "check_overdisp"
  )
}

check_overdispersion.gkl_gp <- check_overdispersion.gkl_fit
r2.gkl_gp <- r2.gkl_fit
r2_posterior.gkl_gp <- r2_posterior.gkl_fit
model_performance.gkl_gp <- model_performance.gkl_fit

# ---- bayestestR, which reads draws of the coefficients ----

coefficient_draws <- function(fit, ndraws) {
  draws <- gkl_draws(fit, ndraws, "coefficients")
  as.data.frame(draws[, seq_along(coef(fit)), drop = FALSE], optional = TRUE)
}

# Its default region for a table of draws takes no account of the response's units.
rope_of <- function(fit, range) {
  if (identical(range, "default")) bayestestR::rope_range(fit, verbose = FALSE) else range
}

describe_posterior.gkl_fit <- function(posterior, ..., rope_range = "default", ndraws = 4000) {
  draws <- coefficient_draws(posterior, ndraws)
  bayestestR::describe_posterior(draws, ..., rope_range = rope_of(posterior, rope_range))
}

rope.gkl_fit <- function(x, range = "default", ..., ndraws = 4000) {
  bayestestR::rope(coefficient_draws(x, ndraws), rope_of(x, range), ...)
}

equivalence_test.gkl_fit <- function(x, range = "default", ..., ndraws = 4000) {
  bayestestR::equivalence_test(coefficient_draws(x, ndraws), rope_of(x, range), ...)
}

p_significance.gkl_fit <- function(x, threshold = "default", ..., ndraws = 4000) {
  bayestestR::p_significance(coefficient_draws(x, ndraws), max(rope_of(x, threshold)), ...)
}

from_draws <- function(name) {
  force(name)
  function(x, ..., ndraws = 4000) {
    getExportedValue("bayestestR", name)(coefficient_draws(x, ndraws), ...)
  }
}

ci.gkl_fit <- from_draws("ci")
eti.gkl_fit <- from_draws("eti")
hdi.gkl_fit <- from_draws("hdi")
p_direction.gkl_fit <- from_draws("p_direction")
point_estimate.gkl_fit <- from_draws("point_estimate")
map_estimate.gkl_fit <- from_draws("map_estimate")
estimate_density.gkl_fit <- from_draws("estimate_density")
# nolint end
