# The parts of a model beside its population-level design: group terms, smooths, and the predictors
# of the zeros and the spread. A fit keeps, as `parts`, what makes their columns from a model frame.

# The variables that the parts of a `split_formula()` and the `predictors` need in the frame.
part_variables <- function(split, predictors) {
  codes <- list()
  for (part in c(split$groups, split$smooths)) {
    codes <- c(codes, variables_of(part[["design"]]), part[["codes"]])
  }
  for (terms in predictors) codes <- c(codes, variables_of(terms))
  codes
}

# The fit's `parts`, and the core's `arguments` for the fitted rows of a `model_frame()`.
fitted_parts <- function(split, predictors, model, contrasts) {
  frame <- model$frame
  groups <- fitted_groups(split$groups, model, contrasts)
  smooths <- do.call(c, lapply(split$smooths, fitted_smooths, frame))
  predictors <- lapply(predictors, function(terms) fitted_design(terms, frame, contrasts))
  parts <- list(
    formula = whole_formula(split, model$terms), variables = model$extra, groups = groups$parts,
    smooths = smooths, predictors = lapply(predictors, `[[`, "design")
  )
  arguments <- c(
    list(groups = groups$arguments, smooths = smooth_arguments(smooths, frame, "data")),
    lapply(predictors, function(predictor) predictor_argument(predictor$design, predictor$x, frame))
  )
  list(parts = parts, arguments = arguments[lengths(arguments) > 0])
}

# The formula as it was written, unless the population's `terms` have rewritten it, as for a dot.
whole_formula <- function(split, terms) {
  formula <- formula(terms)
  if (length(split$added) > 0 && identical(formula[[3]], split$population[[3]])) {
    formula[[3]] <- split$right
  } else {
    for (term in split$added) formula[[3]] <- call("+", formula[[3]], term)
  }
  formula
}

# A part's columns `x`, and the `design` that makes them again.
fitted_design <- function(terms, frame, contrasts) {
  labels <- labels_of(variables_of(terms))
  design <- list(terms = terms, labels = labels)
  design$contrasts <- contrasts[names(contrasts) %in% labels]
  x <- part_design(design, frame)
  design$contrasts <- attr(x, "contrasts")
  list(design = design, x = x)
}

part_design <- function(design, frame) {
  terms <- design[["terms"]]
  columns <- .subset(frame, design[["labels"]])
  rows <- .row_names_info(frame, 2L)
  # Most slopes are bare numbers, which model.matrix() takes ten times as long to bind.
  is_bare <- length(special_columns(columns)) == 0 && length(columns) > 0 &&
    identical(attr(terms, "term.labels"), names(columns))
  if (is_bare) {
    if (attr(terms, "intercept") == 1) columns <- c(list(`(Intercept)` = rep(1, rows)), columns)
    x <- as.double(unlist(columns, use.names = FALSE))
    attributes(x) <- list(dim = c(rows, length(columns)), dimnames = list(NULL, names(columns)))
    return(x)
  }
  attributes(columns) <- list(
    names = names(columns), row.names = .set_row_names(rows), class = "data.frame", terms = terms
  )
  contrasts <- design[["contrasts"]]
  x <- design_matrix(terms, columns, if (length(contrasts) > 0) contrasts)
  rownames(x) <- NULL
  x
}

# ---- Group terms ----

# Each term as the fit keeps it, and as the core reads it. Independent effects are a term each.
fitted_groups <- function(groups, model, contrasts) {
  parts <- arguments <- coded <- list()
  for (group in groups) {
    labels <- labels_of(group$codes)
    name <- paste(labels, collapse = ":")
    # `a:b` and `b:a` are one group, under the name that came first.
    same <- Position(function(other) setequal(other$labels, labels), coded)
    if (is.na(same)) {
      same <- length(coded) + 1
      found <- code_groups(lapply(labels, fitted_group_values, model))
      coded[[same]] <- c(found, list(
        name = name, labels = labels, lme4_order = group$lme4_order,
        levels = level_labels(found$values)
      ))
    }
    own <- coded[[same]]
    effects <- if (!is.null(group$design)) fitted_design(group$design, model$frame, contrasts)
    columns <- if (is.null(effects)) "(Intercept)" else colnames(effects$x)
    for (kept in if (group$is_independent) as.list(columns) else list(columns)) {
      if (is_repeated(own$name, kept, parts)) next
      part <- c(own[c("name", "labels", "lme4_order", "values")], list(columns = kept))
      if (!identical(kept, "(Intercept)")) part$design <- effects$design
      parts[[length(parts) + 1]] <- part
      arguments[[length(parts)]] <- c(
        list(name = own$name, level = own$code, levels = own$levels),
        if (!is.null(part$design)) list(z = named_columns(effects$x, kept), terms = kept)
      )
    }
  }
  list(parts = parts, arguments = arguments)
}

named_columns <- function(x, names) {
  if (!all(names %in% colnames(x))) {
    abort("shape", "fit", "`fit` is damaged: `parts` names a column that its design lacks.")
  }
  if (identical(colnames(x), names)) x else x[, names, drop = FALSE]
}

fitted_group_values <- function(label, model) {
  values <- group_values(model$exact[[label]], label, "formula")
  if (anyNA(values)) {
    row <- row.names(model$frame)[which(is.na(values))[1]]
    abort("domain", "data", paste0("The group `", label, "` is missing in row ", row, "."))
  }
  values
}

# A term that is written twice counts once, as in any formula.
is_repeated <- function(name, columns, parts) {
  for (part in parts) if (part$name == name && setequal(part$columns, columns)) return(TRUE)
  FALSE
}

# `prior_group` may call a nested group by lme4's name for it.
by_group_name <- function(priors, groups) {
  if (!is.list(priors) || is.object(priors) || is.null(names(priors))) {
    return(priors)
  }
  for (group in groups) names(priors)[names(priors) == lme4_name(group)] <- group$name
  priors
}

lme4_name <- function(group) paste(group$labels[group$lme4_order], collapse = ":")

# ---- Smooths ----

# As in mgcv, a factor `by` gives a smooth for each level, less the first if it is ordered.
fitted_smooths <- function(smooth, frame) {
  labels <- labels_of(smooth$codes)
  part <- list(name = paste0("s(", labels[1], ")"), x = labels[1], k = smooth$k)
  if (length(labels) == 1) {
    return(list(part))
  }
  part$name <- paste0(part$name, ":", labels[2])
  part$by <- labels[2]
  by <- .subset2(frame, labels[2])
  if (!is.factor(by) && !is.character(by) && !is.logical(by)) {
    return(list(part))
  }
  levels <- levels(as.factor(by))
  lapply(if (is.ordered(by)) levels[-1] else levels, function(level) {
    c(replace(part, "name", paste0(part$name, level)), list(level = level))
  })
}

smooth_arguments <- function(smooths, frame, argument) {
  numbers <- function(label, name) {
    values <- .subset2(frame, label)
    if (mode(values) != "numeric" || is.factor(values) || NCOL(values) != 1) {
      abort("type", argument, paste0("`", name, "` needs one column of numbers in `", label, "`."))
    }
    as.double(values)
  }
  lapply(smooths, function(smooth) {
    by <- smooth[["by"]]
    level <- smooth[["level"]]
    if (!is.null(level)) {
      by <- as.double(.subset2(frame, by) == level)
    } else if (!is.null(by)) {
      by <- numbers(by, smooth$name)
    }
    list(
      name = smooth$name, x = numbers(smooth[["x"]], smooth$name), k = smooth[["k"]], by = by,
      centred = is.null(by) || !is.null(level)
    )
  })
}

# ---- The predictors of the zeros and the spread ----

predictor_argument <- function(design, x, frame) {
  terms <- design[["terms"]]
  offsets <- .subset(frame, design[["labels"]][attr(terms, "offset")])
  list(
    x = x, offset = Reduce(`+`, offsets), names = colnames(x),
    intercept = if (attr(terms, "intercept") == 1) "first" else "none"
  )
}

# The labels of the frame's columns that these parts read as numbers or as the fit's levels.
design_labels <- function(parts, groups = parts[["groups"]]) {
  designs <- c(lapply(groups, `[[`, "design"), parts[["predictors"]])
  smooths <- lapply(parts[["smooths"]], function(smooth) c(smooth[["x"]], smooth[["by"]]))
  unique(as.character(unlist(c(lapply(designs, `[[`, "labels"), smooths))))
}
