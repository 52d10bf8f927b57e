# Pictures of an audit.

plot.gkl_sensitivity <- function(x, which = NULL, ...) {
  check_result(c(x, notes = ""), "sensitivity")
  rows <- pick_labelled(which, x$term, 30, "which", order(-x$kl))
  reach <- stats::qnorm(0.975)
  shown <- as.data.frame(x)[rows, ]
  centre <- (shown$lik_mean - shown$mean) / shown$sd
  half <- reach * shown$lik_sd / shown$sd
  widest <- range(abs(centre) + pmin(half, 10), reach, finite = TRUE)[2]
  heights <- rev(seq_along(rows))
  inches <- function(labels) max(graphics::strwidth(labels, "inches")) + 0.3
  old <- graphics::par(mai = c(0.9, inches(shown$term), 0.5, inches(shown$verdict)))
  on.exit(graphics::par(old))
  open_plot(list(
    xlim = c(-widest, widest), ylim = c(0.5, length(rows) + 0.5), yaxt = "n", ylab = "",
    xlab = "Posterior sds from the posterior mean"
  ), ...)
  graphics::abline(v = 0, col = "grey80")
  graphics::axis(2, heights, shown$term, las = 1, tick = FALSE, gap.axis = -1)
  graphics::axis(4, heights, shown$verdict, las = 1, tick = FALSE, gap.axis = -1)
  graphics::segments(-reach, heights + 0.12, reach, lwd = 3, col = audit_colours[1])
  graphics::segments(centre - half, heights - 0.12, centre + half, col = audit_colours[2])
  graphics::points(0 * heights, heights + 0.12, pch = 19, col = audit_colours[1])
  graphics::points(centre, heights - 0.12, pch = 1, col = audit_colours[2])
  unbounded <- heights[is.infinite(shown$lik_sd)] - 0.12
  graphics::abline(h = unbounded, lty = 3, lwd = 2, col = audit_colours[2])
  graphics::legend(
    "bottom", c("posterior", "without its prior"), col = audit_colours, lwd = c(3, 1),
    pch = c(19, 1), horiz = TRUE, inset = c(0, 1), xpd = NA, bty = "n"
  )
  invisible(x)
}

plot.gkl_check <- function(x, which = NULL, ...) {
  check_result(x, "check")
  error <- (abs(x$fit_mean - x$mean) + abs(x$fit_sd - x$sd)) / x$sd
  columns <- pick_labelled(which, x$names, 6, "which", order(-error))
  old <- graphics::par(
    mfrow = rev(grDevices::n2mfrow(length(columns))), mar = c(4, 1, 1, 1), oma = c(0, 0, 2, 0)
  )
  on.exit(graphics::par(old))
  for (j in columns) {
    ends <- range(x$mean[j] + c(-4, 4) * x$sd[j], x$fit_mean[j] + c(-3, 3) * x$fit_sd[j])
    breaks <- seq(ends[1], ends[2], length.out = 41)
    bins <- cut(x$draws[, j], breaks)
    height <- tapply(x$weights, bins, sum, default = 0) / (breaks[2] - breaks[1])
    grid <- seq(ends[1], ends[2], length.out = 200)
    fitted <- stats::dnorm(grid, x$fit_mean[j], x$fit_sd[j])
    open_plot(list(
      xlim = ends, ylim = c(0, max(height, fitted)), xlab = x$names[j], ylab = "",
      yaxt = "n", bty = "n"
    ), ...)
    graphics::rect(breaks[-41], 0, breaks[-1], height, col = "grey75", border = "white")
    graphics::lines(grid, fitted, lwd = 2, col = audit_colours[1])
  }
  heading <- sprintf(
    "The fit (line) and %s (bars); Pareto k = %.2f",
    if (x$reliable) "its correction" else "an unreliable correction", x$pareto_k
  )
  graphics::mtext(heading, outer = TRUE, line = 0.5)
  invisible(x)
}

audit_colours <- c("#0072B2", "#D55E00")
