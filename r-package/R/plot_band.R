# The plot of predictions along one variable, with a curve for each level of another.

# With more curves than this, bands would hide one another and colours could not be told apart.
most_banded <- 8
most_curves <- 60

plot_band <- function(fit, which, level, by = NULL, ...) {
  drawn <- if (inherits(fit, "gkl_glm")) {
    band_along_variable(fit, which, level, by)
  } else if (is.null(by)) {
    call_core("plot_band", list(fit = fit, which = which, level = level))
  } else {
    abort("unsupported", "by", "`by` needs a fit from a formula, which knows its variables.")
  }
  count <- max(length(drawn[["curves"]]), 1)
  colours <- curve_colours(count)
  if (count > 1) drawn$predictive <- NULL
  is_banded <- count <= most_banded
  bands <- c(if (is_banded) drawn$credible, drawn$predictive)
  heights <- range(drawn$y, drawn$fit, bands, finite = TRUE)
  is_discrete <- is.factor(drawn$x)
  open_plot(list(
    xlim = if (is_discrete) c(0.6, length(drawn$grid) + 0.4) else range(drawn$grid),
    ylim = if (is_banded) with_headroom(heights) else heights, xlab = drawn$names,
    ylab = response_label(fit, drawn$scale), xaxt = "n"
  ), ...)
  if (is_discrete) {
    graphics::axis(1, seq_along(drawn$grid), drawn$grid)
  } else {
    graphics::Axis(drawn$grid, side = 1)
  }
  for (k in seq_len(count)) draw_curve(drawn, k, count, colours[k])
  draw_band_data(drawn, count, colours)
  draw_band_legend(drawn, count, colours)
  adjusted <- if (drawn$legend[1] == "Data, adjusted") "; data adjusted to match"
  write_above(if (nzchar(drawn$held)) paste0(drawn$held, adjusted))
  drawn
}

curve_colours <- function(count) {
  if (count == 1) return("black")
  if (count > most_banded) return(grDevices::hcl.colors(count, "Dark 3"))
  unname(grDevices::palette.colors(9, "Okabe-Ito")[c(6, 7, 4, 8, 2, 3, 1, 9)][seq_len(count)])
}

# Within a level of a discrete variable, each curve has a slot of this width.
slot_width <- function(count) 0.7 / count
slot_centre <- function(level, curve, count) level + slot_width(count) * (curve - (count + 1) / 2)

draw_curve <- function(drawn, curve, count, colour) {
  places <- seq_along(drawn$grid)
  pieces <- if (is.factor(drawn$x)) lapply(places, rep, 2) else list(places)
  shade <- if (count == 1) "grey80" else grDevices::adjustcolor(colour, 0.25)
  for (piece in pieces) {
    at <- if (is.factor(drawn$x)) {
      slot_centre(piece, curve, count) + c(-0.45, 0.45) * slot_width(count)
    } else {
      as.numeric(drawn$grid)
    }
    rows <- piece + (curve - 1) * length(places)
    if (count <= most_banded) shade_band(at, drawn$credible[rows, , drop = FALSE], shade)
    graphics::lines(at, drawn$fit[rows], lwd = if (count <= most_banded) 2 else 1, col = colour)
    if (!is.null(drawn$predictive)) {
      graphics::matlines(at, drawn$predictive[rows, ], lty = 2, col = "black")
    }
  }
}

# Responses that the band does not describe leave only a rug. Censored ones are crosses.
draw_band_data <- function(drawn, count, colours) {
  x <- as.numeric(drawn$x)
  curve <- if (count > 1) drawn$curve else 1
  if (is.factor(drawn$x)) {
    spread <- (seq_along(x) * 0.618) %% 1 - 0.5
    x <- slot_centre(x, curve, count) + 0.6 * slot_width(count) * spread
  }
  if (nzchar(drawn$legend[1])) {
    symbol <- if (is.null(drawn[["censored"]])) 1 else 1 + 2 * drawn$censored
    graphics::points(x, drawn$y, cex = point_size(length(x)), col = colours[curve], pch = symbol)
  } else if (!is.factor(drawn$x)) {
    graphics::rug(unique(x), 0.02, quiet = TRUE)
  }
}

draw_band_legend <- function(drawn, count, colours) {
  if (count > most_banded) return()
  if (count > 1) {
    return(graphics::legend("topleft", c(paste(drawn$by, "=", drawn$curves), drawn$legend[3]),
      col = c(colours, "grey80"), lwd = 2, lty = c(rep(1, count), NA), pch = c(rep(NA, count), 15),
      pt.cex = 2, ncol = ceiling((count + 1) / 2), bty = "n", cex = 0.85, inset = c(0.02, 0)
    ))
  }
  keys <- which(nzchar(drawn$legend))
  graphics::legend("topleft", drawn$legend[keys],
    pch = c(1, NA, 15, NA)[keys], pt.cex = c(0.7, 1, 2, 1)[keys], lty = c(NA, 1, NA, 2)[keys],
    lwd = c(1, 2, 1, 1)[keys], col = c("black", "black", "grey80", "black")[keys], ncol = 2,
    bty = "n", cex = 0.85, inset = c(0.02, 0)
  )
}

# Small print between the plot and its title, in at most two lines.
write_above <- function(text) {
  if (length(text) == 0 || !nzchar(text)) return()
  share <- graphics::par("pin")[1] / graphics::strwidth(text, "inches", cex = 0.75)
  width <- max(floor(0.95 * share * nchar(text)), 20)
  lines <- if (share >= 1) text else strwrap(text, width)
  if (length(lines) > 2) lines <- c(lines[1], paste(strtrim(lines[2], width - 4), "..."))
  graphics::mtext(lines, line = 0.15 + 0.7 * rev(seq_along(lines) - 1), adj = 0,
    cex = 0.75 * graphics::par("cex")
  )
}

# A custom family without `linkinv` is drawn on the `scale` "eta", which is not the response's.
response_name <- function(fit, scale) {
  if (scale == "eta") "Linear predictor" else c(names(fit[["model"]]), "y")[1]
}

response_label <- function(fit, scale) {
  if (scale == "probability") return("Probability")
  response <- if (scale == "y") fit[["model"]][[1]]
  name <- response_name(fit, scale)
  code <- fit[["terms"]][[2]]
  if (inherits(response, "Surv")) {
    at <- 2 + identical(attr(response, "type"), "counting")
    return(if (is.call(code) && length(code) >= at) deparse1(code[[at]]) else name)
  }
  if (is.matrix(response) && ncol(response) == 2) {
    return("Share of successes")
  }
  if (is.factor(response)) paste0("P(", name, " = ", toString(levels(response)[-1]), ")") else name
}

band_along_variable <- function(fit, which, level, by) {
  rows <- rows_along_variable(fit, which, by)
  if (has_predictors(fit)) return(c(rows$about, band_of_predictors(fit, rows, level)))
  band <- call_core("plot_band", list(fit = fit, level = level, grid = rows$grid, held = rows$held))
  c(rows$about, band)
}

# The core's arguments for the `grid` of every curve in turn, and for the fit's own rows as `held`
# on their curves. `about` has the axis, the `curves` with each row's `curve`, and what is `held`.
rows_along_variable <- function(fit, which, by = NULL) {
  known <- plotted_variables(fit)
  fit <- with_reading(fit)
  if (is.null(which)) which <- setdiff(known$choices, by)[1]
  which <- pick_variable(which, known$choices, "which")
  if (!is.null(by)) by <- pick_variable(by, setdiff(c(known$choices, known$groups), which), "by")
  variables <- known$values[!names(known$values) %in% setdiff(known$groups, c(known$choices, by))]
  is_discrete <- known$is_discrete[names(variables)]
  x <- variables[[which]]
  grid <- sort(unique(x))
  if (!is_discrete[[which]] || length(grid) > 50 && is.numeric(x)) {
    is_discrete[[which]] <- FALSE
    ends <- range(as.double(x), finite = TRUE)
    grid <- with_kind(seq(ends[1], ends[2], length.out = 101), kind_of(x))
  }
  curves <- if (!is.null(by)) curve_levels(variables[[by]], is_discrete[[by]], by)
  re_form <- group_terms_of(fit, by)
  arguments_at <- function(along, curve) {
    rows <- Map(typical_value, variables, is_discrete, length(along))
    rows[[which]] <- along
    if (!is.null(by)) rows[[by]] <- curves$levels[curve]
    for (name in names(rows)) {
      kind <- fit[["reading"]][["kinds"]][[name]]
      has_units <- is.character(kind[["class"]]) && "units" %in% kind[["class"]]
      if (has_units) rows[[name]] <- with_kind(rows[[name]], kind)
    }
    arguments <- rows_for(fit, rows, list(offset = 0), re.form = re_form)$arguments
    arguments[names(arguments) != "fit"]
  }
  curve <- seq_len(max(length(curves$levels), 1))
  others <- setdiff(known$in_terms, c(which, by))
  about <- list(
    names = which, x = if (is_discrete[[which]]) factor(match(x, grid)) else x, grid = grid,
    held = describe_held(fit, variables[others], is_discrete[others], by)
  )
  if (!is.null(by)) {
    about[c("by", "curves", "curve")] <- list(by, shown_values(curves$levels), curves$of)
  }
  list(
    grid = arguments_at(rep(grid, length(curve)), rep(curve, each = length(grid))),
    held = arguments_at(x, curves$of), about = about
  )
}

# The `values` of the variables in the fitted rows, and which of them are `in_terms`, are `choices`
# for an axis, or name `groups`.
plotted_variables <- function(fit) {
  check_fit(fit)
  values <- tryCatch(fitted_variables(fit), error = function(error) {
    abort("argument", "fit", paste("The variables of `fit` are lost:", conditionMessage(error)))
  })
  values <- lapply(values, plain_values)
  if (any(vapply(values, function(x) is.numeric(x) && !any(is.finite(x)), NA))) {
    abort("argument", "fit", "The variables of `fit` are lost: a column has no finite value.")
  }
  codes <- fitted_codes(fit)
  population <- seq_len(length(attr(fit[["terms"]], "predvars")) - 1)
  is_used <- seq_along(codes) %in% setdiff(population, c(1, attr(fit[["terms"]], "offset"))) |
    names(codes) %in% design_labels(fit[["parts"]], NULL)
  in_terms <- intersect(names(values), all.vars(as.expression(codes[is_used])))
  labels <- lapply(fit[["parts"]][["groups"]], `[[`, "labels")
  plain <- names(codes)[vapply(codes, is.name, NA)]
  groups <- intersect(unlist(labels[lengths(labels) == 1]), plain)
  extra <- setdiff(c(groups, intersect(design_labels(fit[["parts"]]), plain)), names(values))
  values[extra] <- lapply(.subset(fit[["model"]], extra), plain_values)
  # A number that enters only as a factor is discrete too.
  in_factors <- all.vars(as.expression(codes[names(codes) %in% names(fit[["xlevels"]])]))
  is_discrete <- vapply(values, inherits, NA, c("logical", "character", "factor")) |
    names(values) %in% c(in_factors, setdiff(groups, in_terms))
  choices <- in_terms[order(is_discrete[in_terms])]
  list(
    values = values, is_discrete = is_discrete, in_terms = in_terms, groups = groups,
    choices = choices[!vapply(values[choices], is.matrix, NA)]
  )
}

pick_variable <- function(given, choices, name) {
  if (!is.character(given) || length(given) != 1 || !given %in% choices) {
    known <- if (length(choices) > 0) toString(choices, width = 200) else "there are none"
    abort("domain", name, paste0("`", name, "` must name one of the predictors: ", known, "."))
  }
  given
}

# The `levels` that get a curve, and the curve `of` each row. A continuous variable is drawn at its
# 10%, 50% and 90% points, and each row goes with the nearest.
curve_levels <- function(values, is_discrete, name) {
  levels <- sort(unique(values))
  if (!is_discrete && length(levels) > 5) {
    at <- unique(stats::quantile(as.double(values), c(0.1, 0.5, 0.9), names = FALSE, type = 1))
    of <- 1 + findInterval(as.double(values), (at[-1] + at[-length(at)]) / 2)
    return(list(levels = values[match(at, as.double(values))], of = of))
  }
  if (length(levels) > most_curves) {
    abort("size", "by", sprintf(
      "`%s` has %d levels, and `by` draws at most %d curves.", name, length(levels), most_curves
    ))
  }
  list(levels = levels, of = match(values, levels))
}

# The `re.form` that keeps the effects of the groups whose variables are all among `names`.
group_terms_of <- function(fit, names) {
  terms <- list()
  for (group in fit[["parts"]][["groups"]]) {
    if (!all(group$labels %in% names)) next
    effects <- if (is.null(group[["design"]])) 1 else group$design$terms[[2]]
    grouping <- Reduce(function(a, b) call(":", a, b), lapply(group$labels, as.name))
    terms <- c(terms, call("(", call("|", effects, grouping)))
  }
  if (length(terms) == 0) return(NA)
  right <- Reduce(function(left, term) call("+", left, term), unique(terms))
  stats::as.formula(call("~", right), baseenv())
}

typical_value <- function(values, is_discrete, count) {
  if (is.matrix(values)) {
    return(t(colMeans(values))[rep(1, count), , drop = FALSE])
  }
  commonest <- if (is_discrete) values[which.max(tabulate(match(values, values)))]
  rep(if (is_discrete) commonest else mean(values[is.finite(values)]), count)
}

shown_values <- function(values) {
  if (is.numeric(values)) vapply(values, format, "", digits = 4) else as.character(values)
}

describe_held <- function(fit, variables, is_discrete, by) {
  values <- vapply(names(variables), function(name) {
    value <- typical_value(variables[[name]], is_discrete[[name]], 1)
    paste(name, if (is.matrix(value)) "at its means" else paste("=", shown_values(value)))
  }, "")
  groups <- setdiff(vapply(fit[["parts"]][["groups"]], `[[`, "", "name"), by)
  parts <- c(
    values, if (isTRUE(fit[["has_offset"]])) "the mean offset",
    if (length(groups) > 0) paste(paste(groups, collapse = " and "), "effects = 0")
  )
  if (length(parts) == 0) "" else paste("At", toString(parts))
}
