# Survival curves and quantiles of a continuous response, and their plots.

gkl_survival <- function(fit, newdata = NULL, times = NULL, p = NULL, level = 0.95, offset = NULL,
                         weights = NULL,
                         re.form = NULL, allow.new.levels = FALSE) { # nolint: object_name_linter.
  require_arguments(c(fit = missing(fit)))
  if (inherits(fit, "gkl_gp")) {
    abort("unsupported", "fit", "Survival curves need a fit from gkl_glm(), not gkl_gp().")
  }
  if (!inherits(fit, "gkl_fit")) abort("type", "fit", "`fit` must come from gkl_glm or gkl_fit.")
  given <- list(offset = offset, weights = weights)
  rows <- rows_for(fit, newdata, given, "noise", na.pass, re.form, allow.new.levels)
  curves <- survival_curves(rows, times, p, level)
  count <- nrow(curves$fit)
  labels <- if (is.null(rows$names)) as.character(seq_len(count)) else rows$names
  by_row <- function(values) as.vector(t(values))
  table <- data.frame(
    rep(labels, each = length(curves$at)), rep(curves$at, count), by_row(curves$fit),
    by_row(curves$lower), by_row(curves$upper)
  )
  columns <- if (is.null(p)) c("time", "survival") else c("p", "time")
  names(table) <- c("row", columns, "lower", "upper")
  class(table) <- c("gkl_survival", "data.frame")
  table
}

survival_curves <- function(rows, times, p, level) {
  request <- list(times = plain_values(times), p = plain_values(p), level = level)
  call_core("survival", c(rows$arguments, request))
}

# For predict(): a row for each case and a column for each time or p, as in predict.survreg(). An
# interval adds a last dimension of fit, lwr and upr.
predict_survival <- function(rows, request, times, p) {
  if (request$se || !isTRUE(request$interval %in% c("none", "credible", "confidence"))) {
    abort("unsupported", if (request$se) "se.fit" else "interval", paste(
      "Survival probabilities and quantiles have a credible `interval`, but no `se.fit` and no",
      "prediction interval."
    ))
  }
  if (request$type == "quantile" && is.null(p)) p <- 0.5
  if (request$type == "survival" && is.null(times)) {
    abort("argument", "times", "`times` is required for the `type` \"survival\".")
  }
  curves <- survival_curves(rows, times, p, request$level)
  shaped <- lapply(curves[c("fit", "lower", "upper")], function(values) {
    dimnames(values) <- list(rows$names, as.character(signif(curves$at, 6)))
    stats::napredict(rows$omitted, values)
  })
  fit <- shaped$fit
  if (request$interval != "none") {
    fit <- array(unlist(shaped), c(dim(fit), 3), c(dimnames(fit), list(c("fit", "lwr", "upr"))))
  }
  if (ncol(fit) != 1) {
    return(fit)
  }
  if (is.matrix(fit)) fit[, 1] else array(fit, dim(fit)[-2], dimnames(fit)[-2])
}

# Past this many curves, bands and a legend would hide them.
most_labelled_curves <- 8

plot.gkl_survival <- function(x, ...) {
  of_quantiles <- "p" %in% names(x)
  columns <- c(if (of_quantiles) c("p", "time") else c("time", "survival"), "lower", "upper")
  is_whole <- is.data.frame(x) && all(c("row", columns) %in% names(x))
  if (!is_whole || !all(vapply(x[columns], is.numeric, NA))) {
    abort("type", "x", "`x` must be a table from gkl_survival(), with all its columns.")
  }
  known <- is.finite(rowSums(x[columns]))
  if (!any(known)) abort("domain", "x", "`x` has no finite values to plot.")
  curves <- split(x[known, columns], factor(x$row[known], unique(x$row[known])))
  is_labelled <- length(curves) <= most_labelled_curves
  colours <- if (is_labelled) grDevices::palette.colors(9)[-5] else rep("#00000040", length(curves))
  open_plot(list(
    xlim = range(x[known, columns[1]]), xlab = if (of_quantiles) "Probability" else "Time",
    ylim = if (of_quantiles) range(x[known, columns[-1]]) else c(0, 1),
    ylab = if (of_quantiles) "Quantile of time" else "Survival probability"
  ), ...)
  for (k in seq_along(curves)) {
    curve <- curves[[k]][order(curves[[k]][[1]]), ]
    if (is_labelled) shade_band(curve[[1]], curve[3:4], grDevices::adjustcolor(colours[k], 0.2))
    graphics::lines(
      curve[[1]], curve[[2]],
      type = if (nrow(curve) > 1) "l" else "p", col = colours[k], lwd = 1 + is_labelled
    )
  }
  if (is_labelled && length(curves) > 1) {
    corner <- if (of_quantiles) "topleft" else "topright"
    graphics::legend(corner, names(curves), col = colours, lwd = 2, bty = "n")
  }
  invisible(x)
}

# plot(fit, "survival"): the curves of `newdata`, or else the whole sample's beside Kaplan-Meier's.
plot_survival <- function(fit, which, level, newdata = NULL, ...) {
  if (!is.null(which)) abort("argument", "which", "`which` has no meaning in a survival plot.")
  if (!is.null(newdata)) {
    return(plot.gkl_survival(gkl_survival(fit, newdata, level = level), ...))
  }
  drawn <- call_core("survival_check", list(fit = fit))
  open_plot(list(
    xlim = range(drawn$time), ylim = c(0, 1), xlab = "Time", ylab = "Survival probability"
  ), ...)
  graphics::lines(drawn$step_time, drawn$step_survival, type = "s", col = "grey50")
  graphics::lines(drawn$time, drawn$fitted, lwd = 2)
  labels <- c("Fitted", if (length(drawn$step_time) > 0) "Kaplan-Meier")
  graphics::legend("topright", labels, col = c("black", "grey50"), lwd = 2:1, bty = "n")
  drawn
}
