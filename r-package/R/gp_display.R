# Printing and plotting Gaussian processes.

summary.gkl_gp <- function(object, ...) {
  check_fit(object)
  refuse_dots(...)
  about <- call_core("gp_summary", list(fit = object))
  structure(list(
    call = object[["call"]], heading = about$heading,
    hyperparameters = data.frame(
      value = about$value, source = about$source, row.names = make.unique(paste(about$names))
    ),
    notes = c(about$notes, Filter(nzchar, stats::naprint(object[["na.action"]])))
  ), class = "summary.gkl_gp")
}

print.summary.gkl_gp <- function(x, digits = 4, ...) {
  check_digits(digits)
  check_fields(x, list(heading = is.character, hyperparameters = is_table, notes = is.character))
  if (!is.null(x$call)) cat("Call:", deparse(x$call, nlines = 4), "", sep = "\n")
  print_lines(x$heading)
  table <- x$hyperparameters
  values <- format(vapply(table$value, format, "", digits = digits), justify = "right")
  writeLines(c("", paste("", format(row.names(table)), values, table$source, sep = "  "), ""))
  print_lines(x$notes)
  invisible(x)
}

print.gkl_gp <- function(x, digits = 4, ...) {
  print(replace(summary(x), "call", list(NULL)), digits = digits)
  invisible(x)
}

plot.gkl_gp <- function(x, which = NULL, level = 0.95, type = "prediction", ...) {
  check_fit(x)
  if (pick_option(type, c("prediction", "residuals"), "type") == "residuals" ||
    identical(which, "residuals") && !which %in% x$names) {
    return(invisible(plot_residuals(x, if (!identical(which, "residuals")) which, level, ...)))
  }
  grid <- call_core("gp_plot", list(fit = x, which = which, level = level))
  labels <- c(x$names[grid$which], response_name(x, grid$scale))
  draw <- if (length(grid$which) == 1) draw_gp_line else draw_gp_surface
  draw(grid, x$data$x[, grid$which, drop = FALSE], labels, list(...))
  if (all(is.na(grid$y)) && length(grid$which) == 1) graphics::rug(x$data$x[, grid$which])
  write_above(grid$held)
  drawn <- data.frame(expand.grid(as.data.frame(grid$axes)), grid$fit, grid$bounds)
  invisible(stats::setNames(drawn, c(x$names[grid$which], "fit", "lwr", "upr")))
}

draw_gp_line <- function(grid, inputs, labels, settings) {
  along <- grid$axes[, 1]
  do.call(plot, utils::modifyList(list(
    x = range(along), y = range(grid$y, grid$bounds, grid$prediction, finite = TRUE),
    type = "n", xlab = labels[1], ylab = labels[2], xaxs = "i"
  ), settings))
  if (!is.null(grid$prediction)) shade_band(along, grid$prediction, "#E4EDF6")
  shade_band(along, grid$bounds, "#AECBE6")
  graphics::points(inputs, grid$y, pch = 20, col = "grey30")
  graphics::lines(along, grid$fit, lwd = 2, col = "#14528C")
  graphics::box()
}

# The data share the surface's colours, so a point stands out where the fit misses it.
draw_gp_surface <- function(grid, inputs, labels, settings) {
  fit <- grid$fit
  surface <- list(x = grid$axes[, 1], y = grid$axes[, 2], z = matrix(fit, nrow(grid$axes)))
  limits <- range(fit, grid$y, finite = TRUE)
  colours <- grDevices::hcl.colors(64, "YlGnBu", rev = TRUE)[1:52]
  do.call(graphics::image, utils::modifyList(c(surface, list(
    zlim = limits, col = colours, xlab = labels[1], ylab = labels[2],
    main = if (grid$scale == "eta") labels[3] else paste("Mean of", labels[3])
  )), settings))
  if (isTRUE(diff(range(fit)) > 1e-9 * max(abs(fit)))) {
    graphics::contour(surface, add = TRUE, col = "grey15", labcex = 0.8)
  }
  breaks <- seq(limits[1], limits[2], length.out = length(colours) + 1)
  shades <- findInterval(grid$y, breaks, all.inside = TRUE)
  graphics::points(inputs, pch = 21, bg = colours[shades])
  graphics::box()
}
