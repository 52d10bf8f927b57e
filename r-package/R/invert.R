# The data that a classifier implies.

gkl_invert <- function(classifier, lower, upper, prior, log = FALSE, rows = NULL,
                       tolerance = NULL) {
  require_arguments(c(
    classifier = missing(classifier), lower = missing(lower), upper = missing(upper)
  ))
  if (is.list(lower)) lower <- unlist(lower)
  if (is.list(upper)) upper <- unlist(upper)
  features <- if (is.null(names(lower))) names(upper) else names(lower)
  upper <- in_order(upper, features)
  classes <- NULL
  if (is.list(classifier) && inherits(classifier[["terms"]], "terms")) {
    features <- formula_features(classifier, features, length(lower))
    classifier <- formula_classifier(classifier)
  } else if (is.list(classifier) && !is.null(features)) {
    wanted <- intersect(classifier[["names"]], features)
    if (length(wanted) == length(features) && length(lower) == length(upper)) {
      lower <- lower[match(wanted, features)]
      upper <- upper[match(wanted, features)]
      features <- wanted
    }
  }
  if (missing(prior)) prior <- NULL
  if (is.null(features) && is.function(classifier) && inherits(prior, "gkl_prior")) {
    features <- if (length(prior[["names"]]) == length(lower)) prior[["names"]]
  }
  score <- function(x) {
    colnames(x) <- features
    scores <- base_matrix(classifier(x))
    if (is.matrix(scores) && nrow(scores) > 1) classes <<- colnames(scores)
    scores
  }
  inversion <- call_core("invert", list(
    classifier = if (is.function(classifier)) score else classifier, lower = lower, upper = upper,
    prior = prior, log = log, rows = rows, tolerance = tolerance,
    features = features
  ))
  named <- !is.na(classes) & nzchar(classes)
  inversion$classes[named] <- classes[named]
  label_inversion(inversion)
}

in_order <- function(bounds, features) {
  if (is.null(names(bounds)) || identical(names(bounds), features)) {
    return(bounds)
  }
  if (!setequal(names(bounds), features) || anyDuplicated(features)) {
    abort("argument", "upper", "`lower` and `upper` must name the same features.")
  }
  bounds[features]
}

# The variables of a formula fit, in the order in which the bounds name them, if they do.
formula_features <- function(fit, named, count) {
  terms <- stats::delete.response(fit[["terms"]])
  kinds <- attr(fit[["terms"]], "dataClasses")[-1]
  discrete <- names(kinds)[kinds %in% c("factor", "ordered", "character", "logical")]
  variables <- all.vars(terms)
  if (any(discrete %in% variables) || length(fit[["xlevels"]]) > 0) {
    abort("unsupported", "classifier", paste0(
      "A box holds only numbers, but `classifier` uses `",
      c(names(fit[["xlevels"]]), intersect(discrete, variables))[1],
      "`. Give a function that fixes its value and calls predict()."
    ))
  }
  # A single number in the formula's environment is a setting, such as a polynomial's degree.
  is_setting <- vapply(variables, function(name) {
    value <- get0(name, environment(terms))
    is.numeric(value) && length(value) == 1 &&
      !name %in% c(named, names(kinds), fit[["columns"]], names(fit[["data"]]))
  }, NA)
  variables <- variables[!is_setting]
  if (count != length(variables) || !is.null(named) && !setequal(named, variables)) {
    abort("shape", "lower", paste0(
      "`lower` and `upper` must have an entry for each of the fit's variables: ",
      toString(variables, width = 300), "."
    ))
  }
  if (is.null(named)) variables else named
}

formula_classifier <- function(fit) {
  family <- fit[[if (inherits(fit, "glm")) "family" else "likelihood"]][["family"]]
  if (!any(family %in% c("binomial", "quasibinomial"))) {
    abort("type", "classifier", paste(
      "`classifier` must be a binomial fit, or a function from a matrix of points to",
      "probabilities. For another model, write one that calls predict()."
    ))
  }
  response <- fit[["model"]][[1]]
  levels <- if (is.factor(response) || is.character(response)) levels(as.factor(response))
  function(x) {
    event <- as.vector(predict(fit, as.data.frame(x), type = "response"))
    scores <- cbind(1 - event, event)
    colnames(scores) <- if (length(levels) == 2) levels else c("0", "1")
    scores
  }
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
  totals <- c("share", "share_se", "log_share", "ess")
  inversion[totals] <- lapply(inversion[totals], stats::setNames, classes)
  colnames(inversion$draws) <- features
  structure(inversion, class = "gkl_inversion")
}

print.gkl_inversion <- function(x, digits = 3, ...) {
  check_digits(digits)
  check_result(x, "inversion")
  report <- call_core("inversion_report", list(inversion = x))
  print_lines(report$heading)
  for (k in seq_along(x$classes)) {
    cat("\n", report$classes[k], "\n", sep = "")
    if (x$ess[k] == 0) next
    table <- data.frame(x$mean[, k], x$sd[, k], x$lik_mean[, k], x$lik_sd[, k])
    # Each feature has its own units, so its row is rounded to suit its sd.
    places <- floor(digits) - 1 - floor(log10(abs(x$sd[, k])))
    places <- pmin(15, pmax(0, places, na.rm = TRUE))
    table <- matrix(sprintf("%.*f", places, unlist(table)), ncol = 4)
    reasons <- format(c(if (anyNA(x$lik_mean[, k])) "why no bump" else "", x$reason[, k]))
    table <- cbind(table, reasons[-1])
    dimnames(table) <- list(x$features, c("mean", "sd", "lik_mean", "lik_sd", reasons[1]))
    print(table, quote = FALSE, right = TRUE)
  }
  cat("\n")
  print_lines(report$footing)
  invisible(x)
}

plot.gkl_inversion <- function(x, features = NULL, classes = NULL, ...) {
  check_result(x, "inversion")
  features <- pick_labelled(features, x$features, 12, "features")
  classes <- pick_labelled(classes, x$classes, 6, "classes")
  classes <- classes[x$ess[classes] > 0]
  style <- list(lty = rep_len(1:6, length(classes)), col = line_colours(length(classes)), lwd = 2)
  before <- graphics::par(
    mfrow = grDevices::n2mfrow(length(features)), mar = c(4, 4, 1, 1), oma = c(0, 0, 2, 0)
  )
  on.exit(graphics::par(before))
  for (j in features) {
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
  check_result(object, "inversion", "object")
  refuse_dots(...)
  with_seed(seed, {
    draws <- call_core("inversion_draws", list(inversion = object, n = nsim))
    data <- data.frame(draws$x, factor(draws$class, seq_along(object$classes), object$classes))
    stats::setNames(data, make.unique(c(object$features, "class")))
  })
}
