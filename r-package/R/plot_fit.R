# The plots of a fit. Each returns the numbers that it drew.

plot.gkl_fit <- function(x, type = "coefficients", which = NULL, level = 0.95, ...) {
  plots <- list(
    coefficients = plot_intervals, prior = plot_densities, prediction = plot_band,
    residuals = plot_residuals, effects = plot_effects, smooths = plot_smooths,
    signal = plot_signal, survival = plot_survival
  )
  type <- pick_option(type, names(plots), "type")
  if ("by" %in% ...names() && !"by" %in% names(formals(plots[[type]]))) {
    abort("argument", "by", "`by` needs the `type` \"prediction\".")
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

# Calls `draw` for each of `count` panels. A lone panel takes its place in the user's own layout.
in_panels <- function(count, draw) {
  if (count > 1) {
    before <- graphics::par(mfrow = rev(grDevices::n2mfrow(count)), mar = c(4, 4, 1, 1))
    on.exit(graphics::par(before))
  }
  for (k in seq_len(count)) draw(k)
}

shade_band <- function(x, bounds, colour = "grey80") {
  graphics::polygon(c(x, rev(x)), c(bounds[, 1], rev(bounds[, 2])), col = colour, border = NA)
}

# Many points are drawn small.
point_size <- function(count) if (count > 2000) 0.2 else 0.7

# Runs `code` with a left margin that holds these labels.
with_room_for <- function(labels, code) {
  margins <- graphics::par("mar")
  widest <- max(graphics::strwidth(labels, "inches"))
  margins[2] <- 1.5 + min(widest, graphics::par("fin")[1] / 2) / graphics::par("csi")
  before <- graphics::par(mar = margins)
  on.exit(graphics::par(before))
  code
}

plot_intervals <- function(fit, which, level, per_sd = FALSE, exponentiate = FALSE, ...) {
  drawn <- call_core("plot_intervals", list(
    fit = fit, which = which, level = level, per_sd = per_sd, exponentiate = exponentiate
  ))
  height <- rev(seq_along(drawn$mean))
  with_room_for(drawn$names, {
    open_plot(list(
      xlim = range(drawn$outer, drawn$reference), ylim = c(0.5, max(height) + 0.5), yaxt = "n",
      ylab = "", xlab = drawn$label, log = if (drawn$reference == 1) "x" else ""
    ), ...)
    graphics::axis(2, height, drawn$names, las = 1)
    graphics::abline(v = drawn$reference, lty = "dotted")
    graphics::segments(drawn$outer[, 1], height, drawn$outer[, 2])
    graphics::segments(drawn$inner[, 1], height, drawn$inner[, 2], lwd = 4, lend = "butt")
    graphics::points(drawn$mean, height, pch = 21, bg = "white")
  })
  drawn
}

plot_densities <- function(fit, which, level, ...) {
  drawn <- call_core("plot_densities", list(fit = fit, which = which))
  in_panels(length(drawn$names), function(k) {
    curves <- cbind(drawn$posterior[, k], drawn$prior[, k])
    open_plot(list(
      xlim = range(drawn$x[, k]), ylim = with_headroom(c(0, max(curves))), xlab = drawn$names[k],
      ylab = "Density"
    ), ...)
    graphics::matlines(drawn$x[, k], curves, lty = 1:2, lwd = 2:1, col = "black")
    if (k == 1) {
      graphics::legend("topleft", c("Posterior", "Prior"), lty = 1:2, lwd = 2:1, bty = "n")
    }
  })
  drawn
}

plot_effects <- function(fit, which, level, ...) {
  drawn <- call_core("plot_effects", list(fit = fit, which = which, level = level))
  in_panels(length(drawn), function(k) {
    panel <- drawn[[k]]
    height <- seq_along(panel$mean)
    is_labelled <- length(height) * 0.75 * graphics::par("csi") <= graphics::par("pin")[2]
    with_room_for(if (is_labelled) panel$levels else "00000000", {
      open_plot(list(
        xlim = range(panel$credible, 0), ylim = c(0.5, max(height) + 0.5), xlab = panel$label,
        yaxt = if (is_labelled) "n" else "s", ylab = if (is_labelled) "" else "Rank"
      ), ...)
      if (is_labelled) graphics::axis(2, height, panel$levels, las = 1, cex.axis = 0.8)
      graphics::segments(panel$credible[, 1], height, panel$credible[, 2],
        col = if (is_labelled) "black" else "grey70"
      )
      graphics::abline(v = 0, lty = "dotted")
      graphics::points(panel$mean, height, pch = 16, cex = if (is_labelled) 0.9 else 0.4)
    })
  })
  drawn
}

plot_smooths <- function(fit, which, level, ...) {
  drawn <- call_core("plot_smooths", list(fit = fit, which = which, level = level))
  smooths <- check_fit(fit)[["parts"]][["smooths"]]
  in_panels(length(drawn), function(k) {
    panel <- drawn[[k]]
    own <- Find(function(smooth) identical(smooth$name, panel$name), smooths)
    open_plot(list(
      xlim = range(panel$grid), ylim = range(panel$credible), xlab = c(own[["x"]], "x")[1],
      ylab = panel$label
    ), ...)
    shade_band(panel$grid, panel$credible)
    graphics::abline(h = 0, lty = "dotted")
    graphics::lines(panel$grid, panel$mean, lwd = 2)
    graphics::rug(unique(panel[["x"]]), 0.02, quiet = TRUE)
  })
  drawn
}

plot_signal <- function(fit, which, level, ...) {
  drawn <- call_core("plot_signal", list(fit = fit, which = which, level = level))
  is_shown <- drawn[["x"]] %in% drawn$index
  open_plot(list(
    xlim = range(drawn$index), ylim = range(drawn$credible, drawn[["y"]][is_shown]),
    xlab = "Coefficient", ylab = drawn$label
  ), ...)
  shade_band(drawn$index, drawn$credible)
  graphics::points(drawn[["x"]][is_shown], drawn[["y"]][is_shown], cex = point_size(sum(is_shown)))
  graphics::lines(drawn$index, drawn$mean, lwd = 2)
  drawn
}

plot_residuals <- function(fit, which, level, ...) {
  panels <- c("fitted", "quantiles")
  panels <- panels[pick_labelled(which, panels, 2, "which")]
  drawn <- call_core("plot_residuals", list(fit = fit))
  size <- point_size(length(drawn$x))
  in_panels(length(panels), function(k) {
    if (panels[k] == "fitted") {
      trend <- drawn$trend
      open_plot(list(
        xlim = range(drawn$x), ylim = range(drawn$residual, -2, 2), xlab = drawn$labels[1],
        ylab = drawn$labels[2]
      ), ...)
      graphics::points(drawn$x, drawn$residual, cex = size, col = "grey45")
      graphics::abline(h = 0, lty = "dotted")
      ends <- trend[, 2] + outer(trend[, 3], c(-1, 1))
      graphics::segments(trend[, 1], ends[, 1], y1 = ends[, 2], col = "#D55E00", lwd = 1.5)
      graphics::lines(trend[, 1:2, drop = FALSE], type = "o", pch = 16, col = "#D55E00", lwd = 2)
    } else {
      open_plot(list(
        xlim = range(drawn$expected), ylim = range(drawn$sorted, drawn$band),
        xlab = drawn$labels[3], ylab = drawn$labels[2]
      ), ...)
      shade_band(drawn$expected, drawn$band, "grey85")
      graphics::abline(0, 1, lty = "dotted")
      graphics::points(drawn$expected, drawn$sorted, cex = size)
    }
  })
  drawn
}
