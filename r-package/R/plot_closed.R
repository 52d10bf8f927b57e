# The closed forms as pictures. The core gives the numbers and the wording.

plot_posterior <- function(prior_mean = 0, prior_sd = 1, lik_mean = 1, lik_sd = 0.5, shift = 0,
                           assumed_sd = NULL, lower = -Inf, upper = Inf, ...) {
  picture <- call_core("posterior_curves", mget(setdiff(names(formals()), "...")))
  style <- list(
    lty = c(3, 1, 1, 2), lwd = c(2, 6, 2, 2), col = c("grey30", "grey80", line_colours(2))
  )
  open_density_picture(picture, 1.35 * max(picture$y), ...)
  do.call(graphics::matlines, c(list(picture$x, picture$y), style))
  do.call(graphics::legend, c(list("top", legend = picture$labels, ncol = 2, bty = "n"), style))
  invisible(picture_table(picture, c("prior", "likelihood", "true", "assumed")))
}

plot_kl <- function(prior_mean = 0, prior_sd = 1, lik_mean = 1, lik_sd = 0.5, shift = 0,
                    assumed_sd = NULL, lower = NULL, upper = NULL, against = "prior_sd",
                    of = "posterior", range = NULL, ..., show = "both", published = FALSE) {
  picture <- call_core("kl_curves", mget(setdiff(names(formals()), "...")))
  draw_sweep(picture, c("kl", "slope"), ...)
}

plot_errors <- function(lik_mean = 1, lik_sd = 0.5, shift = 0.3, threshold = 0.5, assumed_sd = NULL,
                        population_mean = NULL, population_sd = NULL, ..., prior_mean = NULL,
                        prior_sd = NULL, against = NULL, range = NULL, show = "both",
                        published = FALSE) {
  picture <- call_core("error_curves", mget(setdiff(names(formals()), "...")))
  if (!is.null(against)) {
    return(draw_sweep(picture, c("fp", "fn", "fp_slope", "fn_slope"), ...))
  }
  x <- picture$x
  top <- max(picture$y, threshold)
  # Above the curves go a line of text for each gap and then the legends, however small the panel.
  size <- min(1, graphics::par("pin") / c(4.2, 3.4) / graphics::par("cex"))
  line <- size * graphics::par("cex") * graphics::par("cin")[2] / graphics::par("pin")[2]
  height <- top / max(0.3, 1 - line * (nrow(picture$gaps) + 5))
  open_density_picture(picture, height, ...)
  fills <- c("#E69F00", "#56B4E9", "grey76", "grey94")
  for (k in 1:4) {
    graphics::polygon(c(x[1], x, max(x)), c(0, picture$areas[, k], 0), col = fills[k], border = NA)
  }
  shown <- seq_along(picture$labels)
  style <- list(lty = c(1, 2, 4, 5)[shown], lwd = 2, col = line_colours(length(shown)))
  do.call(graphics::matlines, c(list(x, picture$y), style))
  graphics::abline(h = threshold, lty = 3)
  graphics::text(x[1], threshold, "Threshold", adj = c(0, -0.4), cex = size)
  if (length(picture$error_at) > 0) {
    graphics::text(
      picture$error_at, 0, picture$error_labels, adj = c(0.5, -0.2), cex = size, font = 2
    )
  }
  mark_gaps(picture, top + height * line * (seq_len(nrow(picture$gaps)) - 0.3), size)
  do.call(
    graphics::legend, c(list("topleft", legend = picture$labels, bty = "n", cex = size), style)
  )
  graphics::legend("topright", picture$area_labels, fill = fills, bty = "n", cex = size)
  invisible(picture_table(picture, picture$columns))
}

# A labelled bar between two means at each of the `heights`.
mark_gaps <- function(picture, heights, size) {
  ends <- picture$gaps
  graphics::segments(ends, 0, ends, heights, col = "grey45", lwd = 0.7)
  graphics::segments(ends[, 1], heights, ends[, 2], heights, lwd = 2)
  graphics::text(max(ends), heights, picture$gap_labels, pos = 4, cex = size)
}

# One panel leaves the page's layout alone; two take the whole page.
draw_sweep <- function(picture, columns, ...) {
  is_pair <- length(picture$panels) == 2
  if (is_pair) {
    before <- graphics::par(c("mfrow", "cex", "mar"))
    on.exit(graphics::par(before))
    graphics::par(mfrow = c(2, 1))
  }
  count <- length(picture$curves)
  colours <- line_colours(count)
  for (panel in picture$panels) {
    k <- (panel - 1) * count + seq_len(count)
    published <- picture[["published"]][, k, drop = FALSE]
    differs <- any(is.finite(published))
    key <- c(rep(TRUE, count) & (count > 1 || differs), differs)
    limits <- base::range(0, picture$y[, k], published, finite = TRUE)
    settings <- utils::modifyList(list(
      x = picture$x, y = picture$y[, k], type = "l", lty = 1, lwd = 2, col = colours,
      ylim = limits + c(0, 0.25 * any(key) * diff(limits)),
      main = picture$title, xlab = picture$xlabel, ylab = picture$labels[panel]
    ), list(...))
    if (is_pair) {
      graphics::par(mar = list(c(2, 4.5, 3, 1), c(4.2, 4.5, 0.8, 1))[[panel]])
      settings[[c("xlab", "main")[panel]]] <- ""
    }
    do.call(graphics::matplot, settings, quote = TRUE)
    graphics::abline(h = 0, col = "grey70")
    graphics::points(
      rep(picture$given[1], count), picture$given[k + 1], pch = 19, col = settings$col
    )
    if (differs) graphics::matlines(picture$x, published, lty = 3, lwd = 2, col = settings$col)
    if (any(key)) {
      graphics::legend("top", c(picture$curves, "Published")[key],
        lty = c(rep(1, count), 3)[key], col = c(rep_len(settings$col, count), "black")[key],
        lwd = 2, horiz = TRUE, bty = "n"
      )
    }
  }
  picture$y <- cbind(picture$y, picture[["published"]])
  invisible(
    picture_table(picture, c(columns, paste0("published_", columns))[seq_len(ncol(picture$y))])
  )
}

# Empty axes, with room at the top for the legends.
open_density_picture <- function(picture, height, ...) {
  do.call(graphics::plot, quote = TRUE, utils::modifyList(list(
    x = range(picture$x), y = c(0, height), type = "n", main = picture$title,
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
