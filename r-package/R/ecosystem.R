# Methods for the generics of other packages, which are registered when those are loaded.
# nolint start: object_name_linter.

# ---- broom ----

as_tidy <- function(table) {
  row.names(table) <- NULL
  class(table) <- c("tbl_df", "tbl", "data.frame")
  table
}

tidy.gkl_fit <- function(x, conf.int = FALSE, conf.level = 0.95, exponentiate = FALSE, ...) {
  table <- summary(x, level = conf.level)$coefficients
  places <- c("mean", "lower", "upper")
  if (is_flag(exponentiate, "exponentiate")) table[, places] <- exp(table[, places])
  as_tidy(data.frame(
    term = rownames(table), estimate = table[, "mean"], std.error = table[, "sd"],
    p.sign = table[, "p_sign"], conf.low = table[, "lower"], conf.high = table[, "upper"],
    row.names = NULL
  )[seq_len(if (is_flag(conf.int, "conf.int")) 6 else 4)])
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
  predicted <- predict(x, newdata, type.predict, TRUE, interval, conf.level)
  fitted <- unname(as.matrix(predicted$fit))
  if (is.character(attr(table, "row.names"))) table <- cbind(.rownames = row.names(table), table)
  table[c(".fitted", ".lower", ".upper")[seq_len(ncol(fitted))]] <- as.data.frame(fitted)
  if (is_flag(se_fit, "se_fit")) table$.se.fit <- unname(predicted$se.fit)
  if (is.null(newdata)) table$.resid <- unname(residuals(x, type.residuals))
  attr(table, "terms") <- attr(table, "na.action") <- NULL
  as_tidy(table)
}

# ---- posterior, rstantools, loo and bayesplot ----

as_draws.gkl_fit <- function(x, ndraws = 4000, ...) posterior::as_draws_matrix(gkl_draws(x, ndraws))

as.matrix.gkl_fit <- function(x, ndraws = 4000, ...) gkl_draws(x, ndraws)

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
  summary <- summary(object, level = prob)
  aux <- if (!is.null(object[["prior_spread"]])) summary[["aux"]][-1]
  bounds <- rbind(summary$coefficients[, c("lower", "upper"), drop = FALSE], aux = aux)
  colnames(bounds) <- paste0(tail_percentages(prob), "%")
  bounds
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

pp_check.gkl_fit <- function(object, fun = "dens_overlay", ndraws = 50, ...) {
  if (is.character(fun)) fun <- sub("^(ppc_)?", "ppc_", fun)
  fun <- as_function(fun, "fun", asNamespace("bayesplot"))
  observed <- call_core("observed", list(fit = object))
  copies <- row_copies(observed)
  replicates <- if (identical(copies, seq_along(observed$y)) || is.null(object[["likelihood"]])) {
    gkl_draws(object, ndraws, "observation")[, copies, drop = FALSE]
  } else {
    draw_copies(object, ndraws, copies, observed[["weights"]])
  }
  fun(observed$y[copies], replicates, ...)
}

# Each copy of a row gets a response of its own.
draw_copies <- function(object, n, copies, weights) {
  data <- object[["data"]]
  request <- list(
    fit = object, n = n, type = "observation", newdata = cbind(data[["x"]])[copies, , drop = FALSE],
    offset = if (!is.null(data[["offset"]])) rep_len(data[["offset"]], length(weights))[copies]
  )
  if (any(weights != 1) || isTRUE(object[["has_weights"]])) {
    request[[if (is_binomial(object)) "trials" else "weights"]] <- weights[copies]
  }
  call_core("draws", request)$values
}
# nolint end
