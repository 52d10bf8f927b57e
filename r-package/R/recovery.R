# An inversion against real data.

gkl_recovery <- function(inversion, x, class, threshold = 0.5) {
  require_arguments(c(inversion = missing(inversion), x = missing(x), class = missing(class)))
  if (!inherits(inversion, "gkl_inversion")) {
    abort("type", "inversion", "`inversion` must be a result of gkl_invert().")
  }
  features <- check_result(inversion, "inversion", "inversion")$features
  if (!is.null(inversion[["level_count"]])) inversion_report(inversion, "inversion")
  if (!anyDuplicated(features) && all(features %in% colnames(x))) {
    x <- x[, features, drop = FALSE]
  } else if (any(features %in% colnames(x)) && !identical(features, colnames(x))) {
    absent <- setdiff(features, colnames(x))[1]
    abort("argument", "x", paste0("`x` has no column `", absent, "`."))
  }
  if (is.data.frame(class) && ncol(class) == 1) class <- class[[1]]
  table <- call_core("recovery", list(
    inversion = inversion, x = core_dense(core_matrix(with_level_codes(x, inversion), "x")),
    class = class_labels(class, inversion$classes), threshold = threshold
  ))
  table <- list2DF(table[names(table) != "kind"])
  structure(table, class = c("gkl_recovery", "data.frame"))
}

with_level_codes <- function(x, inversion) {
  rows <- level_rows(inversion)
  if (any(lengths(rows) > 0) && NCOL(x) == length(rows)) x <- as.data.frame(core_dense(x))
  for (j in if (is.data.frame(x) && ncol(x) == length(rows)) which(lengths(rows) > 0)) {
    labels <- as.character(plain_values(x[[j]]))
    x[[j]] <- match(labels, inversion$levels[rows[[j]]])
    unknown <- labels[is.na(x[[j]]) & !is.na(labels)]
    if (length(unknown) > 0) {
      abort("domain", "x", paste0(
        "`", inversion$features[j], "` in `x` has the level \"", unknown[1],
        "\", which the inversion has not seen."
      ))
    }
  }
  x
}

# A factor's levels are matched by name if they can be. Unnamed classes take them in order, and a
# lone class takes the last, as a binomial response would.
class_labels <- function(class, classes) {
  if (!is.factor(class) && !is.character(class)) {
    return(class)
  }
  labels <- as.character(class)
  is_unnamed <- all(classes %in% 0:length(classes))
  if (is.factor(class) && is_unnamed && !any(labels %in% classes)) {
    if (nlevels(class) == length(classes)) labels <- classes[class]
    if (nlevels(class) == 2 && length(classes) == 1) labels <- c("-", classes)[class]
  }
  replace(labels, is.na(labels), "")
}

print.gkl_recovery <- function(x, digits = 3, ...) {
  check_number(digits, "digits", 0, 22)
  check_table(x)
  shown <- as.data.frame(x)
  numbers <- vapply(shown, is.numeric, NA)
  shown[numbers] <- lapply(shown[numbers], round, digits)
  groups <- if (is.null(shown[["class"]])) character(nrow(shown)) else shown[["class"]]
  for (group in unique(groups)) {
    rows <- shown[groups == group, names(shown) != "class", drop = FALSE]
    if (nzchar(group)) cat("Class ", group, "\n", sep = "")
    print(rows, ..., row.names = FALSE)
    cat("\n")
  }
  print_lines(call_core("recovery_note", list()))
  invisible(x)
}

plot.gkl_recovery <- function(x, rows = NULL, ...) {
  check_result(x, "recovery")
  labels <- paste0(x$class, ": ", x$feature)
  rows <- pick_labelled(rows, labels, 40, "rows")
  shown <- x[rows, ]
  at <- rev(seq_along(rows))
  margin <- min(max(graphics::strwidth(labels[rows], "inches")), graphics::par("din")[1] / 2)
  before <- graphics::par(mai = c(0.9, margin + 0.3, 0.1, 0.2), oma = c(0, 0, 2, 0))
  on.exit(graphics::par(before))
  ends <- cbind(shown$data_mean, shown$mean)
  spreads <- cbind(shown$data_sd, shown$sd)
  do.call(graphics::plot, quote = TRUE, utils::modifyList(list(
    x = range(0, ends, ends - spreads, ends + spreads, finite = TRUE), y = range(at) + c(-0.5, 0.5),
    type = "n", yaxt = "n", ylab = "",
    xlab = paste0(
      "Mean and one sd, in sds of all the data", if (any(rowSums(is.na(spreads)) == 2)) "; or share"
    )
  ), list(...)))
  graphics::axis(2, at, labels[rows], las = 1, tick = FALSE)
  graphics::abline(v = 0, h = at[-1] + 0.5, col = "grey85")
  style <- list(pch = c(19, 21), lty = 1:2, col = line_colours(2))
  for (k in 1:2) {
    y <- at + c(0.18, -0.18)[k]
    graphics::segments(ends[, k] - spreads[, k], y, ends[, k] + spreads[, k], y,
      lty = k, col = style$col[k], lwd = 2
    )
    graphics::points(ends[, k], y, pch = style$pch[k], col = style$col[k], bg = "white")
  }
  legend_above(c(list(legend = c("Data", "Recovered"), lwd = 2, pt.bg = "white"), style))
  invisible(x)
}
