# The data that a classifier implies.

gkl_invert <- function(classifier, lower = NULL, upper = NULL, prior = NULL, log = FALSE,
                       rows = NULL, tolerance = NULL, data = NULL, predict = NULL,
                       prior_levels = NULL) {
  require_arguments(c(classifier = missing(classifier)))
  lower <- as_bounds(lower, "lower")
  upper <- as_bounds(upper, "upper")
  known_names <- c(names(lower), names(upper), names(data), colnames(data))
  model <- as_classifier(classifier, predict, known_names)
  if (isTRUE(model$is_trained) && !isFALSE(log)) {
    abort("argument", "log", "`log` is for a function, but `classifier` is a trained model.")
  }
  if (is.null(data) && (is.null(lower) || is.null(upper))) {
    name <- if (is.null(lower)) "lower" else "upper"
    abort("argument", name, paste0("`", name, "` is required, unless `data` gives the box."))
  }
  features <- if (is.null(data)) {
    features_from_box(lower, upper, model)
  } else {
    features_from_data(data, lower, upper, model)
  }
  if (is.null(model$score)) features <- in_fitted_order(features, classifier)
  if (is.null(features$names) && is.function(classifier) && inherits(prior, "gkl_prior")) {
    count <- if (is.null(data)) length(lower) else ncol(features$codes)
    features$names <- if (length(prior[["names"]]) == count) prior[["names"]]
  }
  classes <- NULL
  score <- function(x) {
    scores <- if (is.list(data) || isTRUE(model$is_trained)) {
      score_frame(model$score, x, features)
    } else {
      base_matrix(model$score(`colnames<-`(x, features$names)))
    }
    if (is.matrix(scores) && nrow(scores) > 1) classes <<- colnames(scores)
    scores
  }
  values <- features$values
  inversion <- call_core("invert", list(
    classifier = if (is.null(model$score)) classifier else score, lower = features$lower,
    upper = features$upper, prior = prior, log = log, rows = rows, tolerance = tolerance,
    features = features$names, data = features$codes,
    levels = unlist(lapply(values, as.character), use.names = FALSE),
    level_count = if (length(values) > 0) lengths(values[features$names], use.names = FALSE),
    prior_levels = ordered_shares(prior_levels, values)
  ))
  named <- !is.na(classes) & nzchar(classes)
  inversion$classes[named] <- classes[named]
  if (length(values) > 0) inversion$values <- values
  label_inversion(inversion)
}

as_bounds <- function(bounds, name) {
  if (is.data.frame(bounds) && nrow(bounds) > 1) {
    abort("type", name, paste0("`", name, "` has many rows. Name the argument `data`."))
  }
  if (is.list(bounds)) bounds <- unlist(bounds)
  if (!is.null(bounds) && !is.atomic(bounds)) {
    abort("type", name, paste0("`", name, "` must be numbers."))
  }
  bounds
}

# A list like that of `read_model()`. It has no `score` for what the core reads itself.
as_classifier <- function(classifier, predict, known_names) {
  if (!is.null(predict)) {
    predict <- as_function(predict, "predict")
    terms <- tryCatch(stats::terms(classifier), error = function(error) NULL)
    return(list(
      score = function(points) predict(classifier, points),
      response = if (length(terms) == 3) all.vars(terms[[2]])
    ))
  }
  if (is.function(classifier)) {
    return(list(score = classifier))
  }
  if (inherits(classifier, c("gkl_fit", "gkl_gp")) && is.null(.subset2(classifier, "terms"))) {
    return(list(columns = classifier[["names"]]))
  }
  c(read_model(classifier, known_names), is_trained = TRUE)
}

# The core reads a matrix fit's features by position.
in_fitted_order <- function(features, fit) {
  order <- match(intersect(fit[["names"]], features$names), features$names)
  if (length(order) == 0 || length(order) < length(features$names)) {
    return(features)
  }
  for (field in c("lower", "upper", "names")) {
    if (length(features[[field]]) == length(order)) features[[field]] <- features[[field]][order]
  }
  features$codes <- features$codes[, order, drop = FALSE]
  features
}

label_inversion <- function(inversion) {
  features <- inversion$features
  classes <- inversion$classes
  shape <- function(fields, ...) {
    lapply(inversion[fields], array, lengths(list(...)), list(...))
  }
  tables <- c("mean", "sd", "lik_mean", "lik_sd", "reason", "mean_se", "sd_se")
  inversion[tables] <- shape(tables, features, classes)
  inversion[c("cov", "cov_se")] <- shape(c("cov", "cov_se"), features, features, classes)
  curves <- c("grid", "density")
  inversion[curves] <- shape(curves, seq_len(nrow(inversion$grid)), features, classes)
  totals <- c("share", "share_se", "log_share", "ess", "may_hide_peak")
  inversion[totals] <- lapply(inversion[totals], stats::setNames, classes)
  if (!is.null(inversion[["levels"]])) {
    levels <- paste0(rep(features, inversion$level_count), ":", inversion$levels)
    shares <- c("level_share", "level_share_se")
    inversion[shares] <- shape(shares, levels, classes)
    names(inversion$level_prior) <- levels
  }
  colnames(inversion$draws) <- features
  structure(inversion, class = "gkl_inversion")
}

# Making the report also checks the box, the prior and the factors.
inversion_report <- function(x, name = "x") {
  call_core("inversion_report", list(inversion = check_result(x, "inversion", name)))
}

print.gkl_inversion <- function(x, digits = 3, ...) {
  check_digits(digits)
  report <- inversion_report(x)
  print_lines(report$heading)
  is_factor <- lengths(level_rows(x)) > 0
  for (k in seq_along(x$classes)) {
    cat("\n", report$classes[k], "\n", sep = "")
    if (x$ess[k] == 0) next
    if (!all(is_factor)) print_moments(x, which(!is_factor), k, digits)
    if (any(is_factor)) {
      print(round(cbind(share = x$level_share[, k], prior = x$level_prior), floor(digits)))
    }
  }
  cat("\n")
  print_lines(report$footing)
  invisible(x)
}

print_moments <- function(x, rows, k, digits) {
  table <- data.frame(x$mean[rows, k], x$sd[rows, k], x$lik_mean[rows, k], x$lik_sd[rows, k])
  # Each feature has its own units, so its row is rounded to suit its sd.
  places <- floor(digits) - 1 - floor(log10(abs(x$sd[rows, k])))
  places <- pmin(15, pmax(0, places, na.rm = TRUE))
  table <- matrix(sprintf("%.*f", places, unlist(table)), ncol = 4)
  reasons <- format(c(if (anyNA(x$lik_mean[rows, k])) "why no bump" else "", x$reason[rows, k]))
  table <- cbind(table, reasons[-1])
  dimnames(table) <- list(x$features[rows], c("mean", "sd", "lik_mean", "lik_sd", reasons[1]))
  print(table, quote = FALSE, right = TRUE)
}

# For each feature, the positions of its levels in `levels` and `level_share`.
level_rows <- function(inversion) {
  feature <- factor(seq_along(inversion$features))
  counts <- inversion[["level_count"]]
  if (is.null(counts)) counts <- integer(length(feature))
  split(seq_len(sum(counts)), rep(feature, counts))
}

plot.gkl_inversion <- function(x, features = NULL, classes = NULL, ...) {
  inversion_report(x)
  features <- pick_labelled(features, x$features, 12, "features")
  classes <- pick_labelled(classes, x$classes, 6, "classes")
  classes <- classes[x$ess[classes] > 0]
  style <- list(lty = rep_len(1:6, length(classes)), col = line_colours(length(classes)), lwd = 2)
  before <- graphics::par(
    mfrow = grDevices::n2mfrow(length(features)), mar = c(4, 4, 1, 1), oma = c(0, 0, 2, 0)
  )
  on.exit(graphics::par(before))
  for (j in features) {
    rows <- level_rows(x)[[j]]
    if (length(rows) > 0) {
      do.call(graphics::barplot, quote = TRUE, utils::modifyList(list(
        height = t(x$level_share[rows, classes, drop = FALSE]), beside = TRUE, col = style$col,
        border = NA, ylim = range(0, 1.08 * x$level_share[rows, classes], finite = TRUE),
        names.arg = x$levels[rows], xlab = x$features[j], ylab = "Implied share"
      ), list(...)[intersect(...names(), c("main", "xlab", "ylab", "ylim", "col", "las"))]))
      next
    }
    density <- x$density[, j, classes]
    do.call(graphics::matplot, quote = TRUE, utils::modifyList(c(style, list(
      x = x$grid[, j, classes], y = density, type = "l", ylim = range(0, density, finite = TRUE),
      xlab = x$features[j], ylab = "Implied density"
    )), list(...)))
  }
  legend_above(c(list(legend = x$classes[classes]), style))
  invisible(x)
}

simulate.gkl_inversion <- function(object, nsim = 1000, seed = NULL, ...) {
  inversion_report(object, "object")
  check_fields(object, list(values = function(values) {
    counts <- stats::setNames(lengths(level_rows(object)), object$features)
    is.list(values) && identical(lengths(values), counts[counts > 0]) && !anyNA(values, TRUE)
  }), "object", if (is.null(object[["levels"]])) "values")
  refuse_dots(...)
  with_seed(seed, {
    draws <- call_core("inversion_draws", list(inversion = object, n = nsim))
    data <- c(
      points_frame(draws$x, object$features, object[["values"]]),
      list(factor(draws$class, seq_along(object$classes), object$classes))
    )
    list2DF(stats::setNames(data, make.unique(c(object$features, "class"))))
  })
}
