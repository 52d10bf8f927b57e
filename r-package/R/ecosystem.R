# Methods for the generics of other packages, which are registered when those are loaded.
# nolint start: object_name_linter.

# ---- broom ----

as_tidy <- function(table) {
  row.names(table) <- NULL
  class(table) <- c("tbl_df", "tbl", "data.frame")
  table
}

# A fit with group terms or smooths gets the columns of broom.mixed.
tidy.gkl_fit <- function(x, conf.int = FALSE, conf.level = 0.95, exponentiate = FALSE,
                         effects = NULL, ...) {
  check_number(conf.level, "conf.level", 0, 1)
  is_flag(exponentiate, "exponentiate")
  parts <- check_fit(x)[["parts"]]
  is_mixed <- !is.null(effects) || length(c(parts[["groups"]], parts[["smooths"]])) > 0
  if (is.null(effects)) effects <- c("fixed", if (is_mixed) "ran_pars")
  makers <- list(fixed = tidy_fixed, ran_pars = tidy_hyper, ran_vals = tidy_effects)
  effects <- names(makers)[pick_labelled(effects, names(makers), 3, "effects")]
  table <- do.call(rbind, lapply(unique(effects), function(effect) {
    rows <- makers[[effect]](x, conf.level)
    places <- c("estimate", "conf.low", "conf.high")
    if (exponentiate && effect != "ran_pars") rows[places] <- exp(rows[places])
    cbind(effect = rep(effect, nrow(rows)), rows)
  }))
  unwanted <- c(
    if (!is_mixed) "effect", if (all(effects == "fixed")) "group",
    if (!"ran_vals" %in% effects) "level", if (!"fixed" %in% effects) "p.sign",
    if (!is_flag(conf.int, "conf.int")) c("conf.low", "conf.high")
  )
  as_tidy(table[!names(table) %in% unwanted])
}

tidy_rows <- function(table, term, estimate, group = NA, level = NA, p_sign = NA_real_) {
  count <- length(term)
  data.frame(
    group = rep_len(as.character(group), count), level = rep_len(as.character(level), count),
    term = term, estimate = estimate, std.error = table$sd, p.sign = rep_len(p_sign, count),
    conf.low = table$lower, conf.high = table$upper
  )
}

tidy_fixed <- function(x, level) {
  table <- coefficient_table(x, level)
  terms <- rownames(table)
  table <- as.data.frame(table)
  tidy_rows(table, terms, table$mean, p_sign = table$p_sign)
}

# Medians, since a spread may have no mean.
tidy_hyper <- function(x, level) {
  table <- gkl_hyper(x, level)
  is_own <- !nzchar(table$group)
  term <- ifelse(is_own, "Observation", sub(", ", ".", table$term, fixed = TRUE))
  term <- paste0(table$parameter, ifelse(nzchar(term), "__", ""), term, recycle0 = TRUE)
  tidy_rows(table, term, table$median, ifelse(is_own, "Residual", table$group))
}

tidy_effects <- function(x, level) {
  table <- gkl_effects(x, level)
  tidy_rows(table, table$term, table$mean, table$group, table$level)
}

tidy.gkl_gp <- function(x, conf.int = FALSE, conf.level = 0.95, ...) {
  if (!is_flag(conf.int, "conf.int")) {
    return(as_tidy(data.frame(term = names(coef(x)), estimate = unname(coef(x)))))
  }
  table <- gkl_hyper(x, conf.level)
  rows <- tidy_rows(table, trimws(paste(table$group, table$parameter, table$term)), table$median)
  as_tidy(rows[!names(rows) %in% c("group", "level", "p.sign")])
}

glance.gkl_fit <- function(x, ...) {
  checked_fit(x)
  as_tidy(data.frame(
    log_evidence = x[["log_evidence"]], aux = c(x[["aux"]], NA_real_)[1], method = x[["method"]],
    converged = x[["converged"]], iterations = x[["iterations"]], nobs = x[["nobs"]]
  ))
}

augment.gkl_glm <- function(x, data = model.frame(x), newdata = NULL, type.predict = "link",
                            type.residuals = "deviance", se_fit = FALSE, interval = "none",
                            conf.level = 0.95, ...) {
  table <- if (is.null(newdata)) data else newdata
  if (!is.data.frame(table) && !(is.matrix(table) && is.numeric(table) && ncol(table) > 0)) {
    name <- if (is.null(newdata)) "data" else "newdata"
    abort("type", name, paste0("`", name, "` must be a data frame."))
  }
  table <- as.data.frame(table)
  if (is.null(newdata)) {
    # Data that still hold the incomplete rows get missing values there.
    is_whole <- nrow(table) > nrow(model.frame(x))
    if (!is.null(x[["na.action"]])) class(x$na.action) <- if (is_whole) "exclude" else "omit"
    if (nrow(table) != nrow(model.frame(x)) + is_whole * length(x[["na.action"]])) {
      abort("shape", "data", "`data` must have the rows of the fit. For others use `newdata`.")
    }
  }
  is_flag(se_fit, "se_fit")
  predicted <- predict(x, newdata, type.predict, se_fit, interval, conf.level)
  if (!se_fit) predicted <- list(fit = predicted)
  if (is.character(attr(table, "row.names"))) table <- cbind(.rownames = row.names(table), table)
  has_bounds <- !is.null(interval) && !identical(in_full(interval, "none"), "none")
  columns <- c(
    augmented(predicted$fit, c(".fitted", if (has_bounds) c(".lower", ".upper"))),
    if (se_fit) augmented(predicted$se.fit, ".se.fit")
  )
  if (is.null(newdata)) {
    if (missing(type.residuals) && has_predictors(x)) type.residuals <- "pearson"
    columns <- c(columns, augmented(residuals(x, type.residuals), ".resid"))
  }
  table[names(columns)] <- columns
  attr(table, "terms") <- attr(table, "na.action") <- NULL
  as_tidy(table)
}

# The columns of a result, by `labels` and then, if it has them, by category.
augmented <- function(values, labels) {
  if (is.null(dim(values))) return(stats::setNames(list(unname(values)), labels[1]))
  has_categories <- length(labels) == 1 || length(dim(values)) == 3
  if (has_categories) labels <- paste0(rep(labels, each = ncol(values)), "_", colnames(values))
  stats::setNames(as.list(as.data.frame(matrix(values, nrow(values)))), labels)
}

# ---- posterior, rstantools, loo and bayesplot ----

# The core's draws of the coefficients, the hyperparameters and any effects, named as brms does.
named_draws <- function(fit, draws) {
  has_effects <- !is.null(draws[["effects"]])
  effects <- if (has_effects) call_core("effects", list(fit = fit, intervals = FALSE))
  values <- cbind(draws$values, draws$hyper, draws[["effects"]])
  colnames(values) <- make.unique(c(
    fit[["names"]], hyper_names(call_core("hyper", list(fit = fit))),
    sprintf("r_%s[%s,%s]", effects$group, effects$level, effects$term)
  ))
  values
}

hyper_names <- function(hyper) {
  terms <- ifelse(nzchar(hyper$term), paste0("__", sub(", ", "__", hyper$term, fixed = TRUE)), "")
  own <- ifelse(hyper$parameter == "df", "df", "aux")
  ifelse(nzchar(hyper$group), paste0(hyper$parameter, "_", hyper$group, terms), own)
}

as.matrix.gkl_fit <- function(x, ndraws = 4000, ..., effects = FALSE, prior = FALSE) {
  gkl_draws(x, ndraws, effects = effects, prior = prior)
}

as_draws.gkl_fit <- function(x, ndraws = 4000, ...) {
  posterior::as_draws_matrix(as.matrix.gkl_fit(x, ndraws, ...))
}

# As one chain, which is what bayesplot's mcmc_ functions read.
as.array.gkl_fit <- function(x, ndraws = 4000, ...) {
  draws <- as.matrix.gkl_fit(x, ndraws, ...)
  array(draws, c(nrow(draws), 1, ncol(draws)), list(
    iterations = NULL, chains = "chain:1", parameters = colnames(draws)
  ))
}

as.data.frame.gkl_fit <- function(x, row.names = NULL, optional = FALSE, ndraws = 4000, ...) {
  as.data.frame(as.matrix.gkl_fit(x, ndraws, ...))
}

# rstanarm calls the number of draws `draws`, and brms `ndraws`.
draw_rows <- function(object, type, newdata, ndraws = draws, draws = 4000, seed = NULL, ...) {
  values <- with_seed(seed, gkl_draws(object, ndraws, type, newdata, ...))
  attr(values, "seed") <- NULL
  values
}

posterior_linpred.gkl_fit <- function(object, transform = FALSE, newdata = NULL, ...) {
  draw_rows(object, if (is_flag(transform, "transform")) "response" else "link", newdata, ...)
}

posterior_epred.gkl_fit <- function(object, newdata = NULL, ...) {
  draw_rows(object, "response", newdata, ...)
}

posterior_predict.gkl_fit <- function(object, newdata = NULL, ...) {
  draw_rows(object, "observation", newdata, ...)
}

log_lik.gkl_fit <- function(object, newdata = NULL, ...) {
  values <- draw_rows(object, "log_lik", newdata, ...)
  copies <- if (is.null(newdata)) call_core("observed", list(fit = object))[["frequency"]]
  if (all(copies == 1)) values else sweep(values, 2, copies, "*")
}

posterior_interval.gkl_fit <- function(object, prob = 0.9, ...) {
  check_number(prob, "prob", 0, 1)
  hyper <- gkl_hyper(object, prob)
  bounds <- rbind(
    coefficient_table(object, prob)[, c("lower", "upper"), drop = FALSE],
    matrix(c(hyper$lower, hyper$upper), ncol = 2, dimnames = list(hyper_names(hyper), NULL))
  )
  colnames(bounds) <- paste0(tail_percentages(prob), "%")
  bounds
}

predictive_interval.gkl_fit <- function(object, prob = 0.9, newdata = NULL, ...) {
  check_number(prob, "prob", 0, 1)
  bounds <- predict(object, newdata, "observation", interval = "prediction", level = prob, ...)
  bounds <- bounds[, c("lwr", "upr"), drop = FALSE]
  colnames(bounds) <- paste0(tail_percentages(prob), "%")
  bounds
}

bayes_R2.gkl_fit <- function(object, ndraws = 4000, ...) {
  refuse_dots(...)
  check_number(ndraws, "ndraws", 1, Inf)
  call_core("r2", list(fit = object, n = ndraws))$draws
}

prior_summary.gkl_fit <- function(object, ...) {
  found <- call_core("prior_summary", list(fit = object))
  structure(list2DF(found$table), notes = found$notes, class = c("gkl_priors", "data.frame"))
}

print.gkl_priors <- function(x, ...) {
  check_table(x)
  print(as.data.frame(x), right = FALSE, row.names = FALSE)
  print_lines(attr(x, "notes"))
  invisible(x)
}

# In the shape of loo's own, so that loo_compare() reads it.
waic.gkl_fit <- function(x, ndraws = 4000, ...) {
  refuse_dots(...)
  check_number(ndraws, "ndraws", 2, Inf)
  observed <- call_core("observed", list(fit = x))
  copies <- row_copies(observed)
  found <- call_core("waic", list(fit = x, n = ndraws))
  labels <- c("elpd_waic", "p_waic", "waic")
  pointwise <- cbind(found$pointwise, -2 * found$pointwise[, 1])[copies, , drop = FALSE]
  estimates <- rbind(found$estimates, c(-2, 2) * found$estimates[1, ])
  colnames(pointwise) <- labels
  dimnames(estimates) <- list(labels, c("Estimate", "SE"))
  structure(list(estimates = estimates, pointwise = pointwise),
    dims = c(ndraws, length(copies)), yhash = observed$y[copies], class = c("waic", "loo")
  )
}

# The rows, each as many times as its frequency.
row_copies <- function(observed) {
  frequency <- observed[["frequency"]]
  if (any(frequency != round(frequency))) {
    abort("unsupported", "frequency", paste(
      "This needs whole numbers of copies of each row, in `frequency` or `weights`."
    ))
  }
  rep(seq_along(frequency), frequency)
}

loo.gkl_fit <- function(x, ndraws = 4000, ...) {
  check_number(ndraws, "ndraws", 2, Inf)
  observed <- call_core("observed", list(fit = x))
  copies <- row_copies(observed)
  values <- gkl_draws(x, ndraws, "log_lik")[, copies, drop = FALSE]
  # By this loo_compare() warns of fits to different responses.
  structure(loo::loo(values, r_eff = rep(1, length(copies)), ...), yhash = observed$y[copies])
}

pp_check.gkl_fit <- function(object, fun = "dens_overlay", ndraws = 50, ..., prior = FALSE) {
  if (is_flag(prior, "prior") && inherits(object, "gkl_gp")) {
    abort("unsupported", "prior", "Draws from the prior are offered only for linear models.")
  }
  if (is.character(fun)) fun <- sub("^(ppc_)?", "ppc_", fun)
  fun <- as_function(fun, "fun", asNamespace("bayesplot"))
  observed <- call_core("observed", list(fit = object))
  if (is.list(object[["data"]][["y"]])) {
    abort("unsupported", "object", paste(
      "Simulated responses are not censored, so they cannot be set beside those of `object`.",
      "Use plot(fit, \"residuals\"), which allows for censoring."
    ))
  }
  copies <- row_copies(observed)
  request <- list(fit = check_fit(object), n = ndraws, type = "observation")
  request$prior <- if (prior) TRUE
  is_expanded <- !identical(copies, seq_along(observed$y)) && !is.null(object[["likelihood"]])
  if (is_expanded) request <- c(request, copied_rows(object, copies, observed[["weights"]]))
  replicates <- if (inherits(object, "gkl_gp")) {
    call_core("gp_draws", request)
  } else {
    call_core("draws", request)$values
  }
  if (!is_expanded) replicates <- replicates[, copies, drop = FALSE]
  fun(observed$y[copies], replicates, ...)
}

# Each copy of a row gets a response of its own.
copied_rows <- function(object, copies, weights) {
  data <- object[["data"]]
  request <- list(
    newdata = cbind(data[["x"]])[copies, , drop = FALSE],
    offset = if (!is.null(data[["offset"]])) rep_len(data[["offset"]], length(weights))[copies]
  )
  if (any(weights != 1) || isTRUE(object[["has_weights"]])) {
    request[[if (is_binomial(object)) "trials" else "weights"]] <- weights[copies]
  }
  of_copies <- function(part, fields) {
    fields <- intersect(fields, names(Filter(length, part)))
    replace(part, fields, lapply(part[fields], take_rows, copies))
  }
  if (!is.null(data[["groups"]])) request$groups <- lapply(data$groups, of_copies, c("level", "z"))
  if (!is.null(data[["smooths"]])) request$smooths <- lapply(data$smooths, of_copies, c("x", "by"))
  for (name in intersect(c("zi", "disp"), names(data))) {
    request[[name]] <- of_copies(data[[name]], c("x", "offset"))
  }
  request
}

glance.gkl_gp <- glance.gkl_fit
augment.gkl_gp <- augment.gkl_glm
posterior_linpred.gkl_gp <- posterior_linpred.gkl_fit
posterior_epred.gkl_gp <- posterior_epred.gkl_fit
posterior_predict.gkl_gp <- posterior_predict.gkl_fit
predictive_interval.gkl_gp <- predictive_interval.gkl_fit
bayes_R2.gkl_gp <- bayes_R2.gkl_fit
waic.gkl_gp <- waic.gkl_fit
pp_check.gkl_gp <- pp_check.gkl_fit
# nolint end
