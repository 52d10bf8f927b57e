# The three plots of a fit. Each returns the numbers that it drew.

plot.gkl_fit <- function(x, type = "coefficients", which = NULL, level = 0.95, ...) {
  plots <- list(coefficients = plot_intervals, prior = plot_densities, prediction = plot_band)
  type <- in_full(type, names(plots))
  if (!is.character(type) || !isTRUE(type %in% names(plots))) {
    abort("domain", "type", "`type` must be \"coefficients\", \"prior\" or \"prediction\".")
  }
  invisible(plots[[type]](x, which, level, ...))
}

# Empty axes, on which the user's settings override ours.
open_plot <- function(settings, ...) {
  do.call(graphics::plot.default, utils::modifyList(c(list(NA, NA), settings), list(...)))
}

# Limits that leave room above for a legend of two lines.
with_headroom <- function(limits) {
  share <- min(2.8 * graphics::par("csi") / graphics::par("pin")[2], 0.4)
  limits + c(0, diff(limits) * share / (1 - share))
}

plot_intervals <- function(fit, which, level, per_sd = FALSE, ...) {
  drawn <- call_core("plot_intervals", list(
    fit = fit, which = which, level = level, per_sd = per_sd
  ))
  height <- rev(seq_along(drawn$mean))
  margins <- graphics::par("mar")
  widest <- max(graphics::strwidth(drawn$names, "inches"))
  margins[2] <- 1.5 + min(widest, graphics::par("fin")[1] / 2) / graphics::par("csi")
  before <- graphics::par(mar = margins)
  on.exit(graphics::par(before))
  open_plot(list(
    xlim = range(drawn$outer, 0), ylim = c(0.5, max(height) + 0.5), yaxt = "n", ylab = "",
    xlab = drawn$label
  ), ...)
  graphics::axis(2, height, drawn$names, las = 1)
  graphics::abline(v = 0, lty = "dotted")
  graphics::segments(drawn$outer[, 1], height, drawn$outer[, 2])
  graphics::segments(drawn$inner[, 1], height, drawn$inner[, 2], lwd = 4, lend = "butt")
  graphics::points(drawn$mean, height, pch = 21, bg = "white")
  drawn
}

plot_densities <- function(fit, which, level, ...) {
  drawn <- call_core("plot_densities", list(fit = fit, which = which))
  if (length(drawn$names) > 1) {
    panels <- rev(grDevices::n2mfrow(length(drawn$names)))
    before <- graphics::par(mfrow = panels, mar = c(4, 4, 1, 1))
    on.exit(graphics::par(before))
  }
  for (k in seq_along(drawn$names)) {
    curves <- cbind(drawn$posterior[, k], drawn$prior[, k])
    open_plot(list(
      xlim = range(drawn$x[, k]), ylim = with_headroom(c(0, max(curves))), xlab = drawn$names[k],
      ylab = "Density"
    ), ...)
    graphics::matlines(drawn$x[, k], curves, lty = 1:2, lwd = 2:1, col = "black")
    if (k == 1) {
      graphics::legend("topleft", c("Posterior", "Prior"), lty = 1:2, lwd = 2:1, bty = "n")
    }
  }
  drawn
}

plot_band <- function(fit, which, level, ...) {
  drawn <- if (inherits(fit, "gkl_glm")) {
    band_along_variable(fit, which, level)
  } else {
    call_core("plot_band", list(fit = fit, which = which, level = level))
  }
  is_discrete <- is.factor(drawn$x)
  # A level's band is a short bar, and its data are spread evenly across it.
  along <- if (is_discrete) rep(seq_along(drawn$grid), each = 2) + c(-0.3, 0.3) else drawn$grid
  parts <- if (is_discrete) rep(seq_along(drawn$grid), each = 2) else seq_along(along)
  x <- as.numeric(drawn$x) + is_discrete * ((seq_along(drawn$x) * 0.618) %% 1 - 0.5) * 0.4
  heights <- range(drawn$y, drawn$credible, drawn$predictive, finite = TRUE)
  open_plot(list(
    xlim = range(along), ylim = with_headroom(heights), xlab = drawn$names,
    ylab = response_label(fit, drawn$scale), xaxt = "n"
  ), ...)
  if (is_discrete) {
    graphics::axis(1, seq_along(drawn$grid), drawn$grid)
  } else {
    graphics::Axis(drawn$grid, side = 1)
  }
  for (piece in split(seq_along(along), if (is_discrete) parts else 1)) {
    at <- as.numeric(along[piece])
    rows <- parts[piece]
    edge <- c(drawn$credible[rows, 1], rev(drawn$credible[rows, 2]))
    graphics::polygon(c(at, rev(at)), edge, col = "grey80", border = NA)
    graphics::lines(at, drawn$fit[rows], lwd = 2)
    if (!is.null(drawn$predictive)) {
      graphics::matlines(at, drawn$predictive[rows, ], lty = 2, col = "black")
    }
  }
  graphics::points(x, drawn$y, cex = 0.7)
  # The data have no place on the scale of the linear predictor.
  keys <- if (drawn$scale == "eta") -1 else TRUE
  graphics::legend("topleft", drawn$legend[keys],
    pch = c(1, NA, 15, NA)[keys], pt.cex = c(0.7, 1, 2, 1)[keys], lty = c(NA, 1, NA, 2)[keys],
    lwd = c(1, 2, 1, 1)[keys], col = c("black", "black", "grey80", "black")[keys], ncol = 2,
    bty = "n", cex = 0.85, inset = c(0.02, 0)
  )
  drawn
}

# A custom family without `linkinv` is drawn on the `scale` "eta", which is not the response's.
response_name <- function(fit, scale) {
  if (scale == "eta") "Linear predictor" else c(names(fit[["model"]]), "y")[1]
}

response_label <- function(fit, scale) {
  response <- if (scale == "y") fit[["model"]][[1]]
  name <- response_name(fit, scale)
  if (is.matrix(response) && ncol(response) == 2) {
    return("Share of successes")
  }
  if (is.factor(response)) paste0("P(", name, " = ", toString(levels(response)[-1]), ")") else name
}

band_along_variable <- function(fit, which, level) {
  check_fit(fit)
  variables <- tryCatch(fitted_variables(fit), error = function(error) {
    abort("argument", "fit", paste("The variables of `fit` are lost:", conditionMessage(error)))
  })
  variables <- lapply(variables, plain_values)
  if (any(vapply(variables, function(x) is.numeric(x) && !any(is.finite(x)), NA))) {
    abort("argument", "fit", "The variables of `fit` are lost: a column has no finite value.")
  }
  fit <- with_reading(fit)
  codes <- attr(fit[["terms"]], "predvars")
  # A number that enters only as a factor is discrete too.
  factors <- match(names(fit[["xlevels"]]), names(fit[["model"]]))
  in_factors <- all.vars(codes[c(1, factors + 1)])
  is_label <- vapply(variables, inherits, NA, c("logical", "character", "factor"))
  is_discrete <- is_label | names(variables) %in% in_factors
  in_terms <- all.vars(codes[-c(2, attr(fit[["terms"]], "offset") + 1)])
  choices <- names(variables)[order(is_discrete)]
  choices <- choices[choices %in% in_terms & !vapply(variables[choices], is.matrix, NA)]
  if (is.null(which)) which <- choices[1]
  if (length(which) != 1 || !which %in% choices) {
    known <- if (length(choices) > 0) toString(choices, width = 200) else "there are none"
    abort("domain", "which", paste0("`which` must name one of the predictors: ", known, "."))
  }
  x <- variables[[which]]
  grid <- sort(unique(x))
  if (!is_discrete[[which]] || length(grid) > 50 && is.numeric(x)) {
    is_discrete[[which]] <- FALSE
    ends <- range(as.double(x), finite = TRUE)
    grid <- with_kind(seq(ends[1], ends[2], length.out = 101), kind_of(x))
  }
  rows <- Map(typical_value, variables, is_discrete, length(grid))
  rows[[which]] <- grid
  for (name in names(rows)) {
    kind <- fit[["reading"]][["kinds"]][[name]]
    if ("units" %in% kind[["class"]]) rows[[name]] <- with_kind(rows[[name]], kind)
  }
  design <- new_design(fit, new_frame(fit, rows, offsets = FALSE))
  band <- call_core("plot_band", list(fit = fit, newdata = design, level = level))
  if (is_discrete[[which]]) x <- factor(match(x, grid))
  c(list(names = which, x = x, grid = grid), band)
}

typical_value <- function(values, is_discrete, count) {
  if (is.matrix(values)) {
    return(t(colMeans(values))[rep(1, count), , drop = FALSE])
  }
  commonest <- if (is_discrete) values[which.max(tabulate(match(values, values)))]
  rep(if (is_discrete) commonest else mean(values[is.finite(values)]), count)
}
