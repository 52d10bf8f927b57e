# The closed forms as pictures. The core gives the numbers and the wording.

plot_posterior <- function(prior_mean = 0, prior_sd = 1, lik_mean = 1, lik_sd = 0.5, shift = 0,
                           assumed_sd = NULL, lower = -Inf, upper = Inf, ...) {
  picture <- call_core("posterior_curves", mget(setdiff(names(formals()), "...")))
  style <- list(
    lty = c(3, 1, 1, 2), lwd = c(2, 6, 2, 2), col = c("grey30", "grey80", line_colours(2))
  )
  open_density_picture(picture, ...)
  do.call(graphics::matlines, c(list(picture$x, picture$y), style))
  do.call(graphics::legend, c(list("top", legend = picture$labels, ncol = 2, bty = "n"), style))
  invisible(picture_table(picture, c("prior", "likelihood", "true", "assumed")))
}

plot_kl <- function(prior_mean = 0, prior_sd = 1, lik_mean = 1, lik_sd = 0.5, shift = 0,
                    assumed_sd = NULL, lower = NULL, upper = NULL, against = "prior_sd",
                    of = "posterior", range = NULL, ...) {
  picture <- call_core("kl_curves", mget(setdiff(names(formals()), "...")))
  before <- graphics::par(mfrow = c(2, 1))
  on.exit(graphics::par(before))
  margins <- graphics::par("mar")
  on.exit(graphics::par(mar = margins), add = TRUE)
  for (k in 1:2) {
    graphics::par(mar = list(c(2, 4.5, 3, 1), c(4.2, 4.5, 0.8, 1))[[k]])
    settings <- utils::modifyList(list(
      x = picture$x, y = picture$y[, k], type = "l", lwd = 2,
      ylim = base::range(0, picture$y[, k], finite = TRUE),
      main = picture$title, xlab = picture$xlabel, ylab = picture$labels[k]
    ), list(...))
    settings[[c("xlab", "main")[k]]] <- ""
    do.call(graphics::plot, settings, quote = TRUE)
    graphics::abline(h = 0, col = "grey70")
    graphics::points(picture$given[1], picture$given[k + 1], pch = 19)
  }
  invisible(picture_table(picture, c("kl", "slope")))
}

plot_errors <- function(lik_mean = 1, lik_sd = 0.5, shift = 0.3, threshold = 0.5, assumed_sd = NULL,
                        population_mean = NULL, population_sd = NULL, ...) {
  picture <- call_core("error_curves", mget(setdiff(names(formals()), "...")))
  open_density_picture(picture, ...)
  fills <- c("grey25", "grey52", "grey76", "grey94")
  x <- picture$x
  for (k in 1:4) {
    graphics::polygon(c(x[1], x, max(x)), c(0, picture$areas[, k], 0), col = fills[k], border = NA)
  }
  shown <- seq_along(picture$labels)
  colours <- line_colours(length(shown))
  graphics::matlines(x, picture$y, lty = c(1, 2, 4), lwd = 2, col = colours)
  graphics::abline(h = threshold, lty = 3)
  graphics::legend("topleft", c(picture$labels, "Threshold"),
    lty = c(c(1, 2, 4)[shown], 3), lwd = c(rep(2, length(shown)), 1), col = c(colours, "black"),
    bty = "n"
  )
  graphics::legend("topright", picture$area_labels, fill = fills, bty = "n")
  invisible(picture_table(picture, c("true", "assumed", "population")[shown]))
}

# Empty axes, with room at the top for the legends.
open_density_picture <- function(picture, ...) {
  top <- max(picture$y, picture$threshold, na.rm = TRUE)
  do.call(graphics::plot, quote = TRUE, utils::modifyList(list(
    x = range(picture$x), y = c(0, 1.35 * top), type = "n", main = picture$title,
    xlab = picture$xlabel, ylab = "Density"
  ), list(...)))
}

picture_table <- function(picture, columns) {
  stats::setNames(data.frame(picture$x, picture$y), c("x", columns))
}

# Okabe and Ito's colours, less the pale ones. Line types repeat what they say.
line_colours <- function(count) {
  rep_len(c("#000000", "#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00"), count)
}

# One legend for a page of panels, in the outer margin above them.
legend_above <- function(settings) {
  do.call(graphics::legend, c(settings, list(
    x = graphics::grconvertX(0.5, "ndc"), y = graphics::grconvertY(1, "ndc"), xjust = 0.5,
    horiz = TRUE, bty = "n", xpd = NA
  )))
}
