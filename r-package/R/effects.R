# Reading the group effects of a fit: our own table, and lme4's accessors.
# nolint start: object_name_linter.

gkl_effects <- function(fit, level = 0.95) {
  require_arguments(c(fit = missing(fit)))
  if (!inherits(fit, "gkl_fit")) abort("type", "fit", "`fit` must come from gkl_glm or gkl_glmer.")
  list2DF(call_core("effects", list(fit = check_fit(fit), level = level)))
}

# These names are generics of nlme and lme4, which need not be installed. Our methods are registered
# with them, and these functions pass other objects on to them, so either may mask the other.
fixef <- function(object, ...) accessor("fixef", "nlme", fixef.gkl_fit, object)(object, ...)

ranef <- function(object, ...) accessor("ranef", "nlme", ranef.gkl_fit, object)(object, ...)

VarCorr <- function(x, ...) accessor("VarCorr", "nlme", VarCorr.gkl_fit, x)(x, ...)

ngrps <- function(object, ...) accessor("ngrps", "lme4", ngrps.gkl_fit, object)(object, ...)

accessor <- function(name, home, method, object) {
  require_arguments(c(object = missing(object)))
  if (inherits(object, "gkl_fit")) {
    return(method)
  }
  for (place in setdiff(grep("^package:", search(), value = TRUE), "package:gausskl")) {
    masked <- get0(name, as.environment(place), mode = "function", inherits = FALSE)
    if (!is.null(masked) && !identical(environment(masked), topenv())) return(masked)
  }
  if (!is.object(object) || inherits(object, "gkl_gp") || !requireNamespace(home, quietly = TRUE)) {
    abort("type", "object", paste0("`", name, "` needs a fit from gkl_glm or gkl_glmer."))
  }
  getExportedValue(home, name)
}

fixef.gkl_fit <- function(object, ...) {
  refuse_dots(...)
  coef(object)
}

# A multinomial fit has each column once for each category, and a slope may name its origin.
effect_names <- function(term) term[[if (is.null(term[["effects"]])) "terms" else "effects"]]

# The fit's group terms in lme4's order, which puts the group with the most levels first.
lme4_groups <- function(object) {
  groups <- check_fit(object)[["parts"]][["groups"]]
  if (length(groups) == 0) abort("unsupported", "object", "The fit has no group terms.")
  check_fields(object, list(groups = function(terms) {
    length(terms) == length(groups) &&
      is_list_of(terms, function(term) {
        is.list(term) && is.character(effect_names(term)) && !anyNA(effect_names(term))
      }) && identical(lapply(unname(terms), `[[`, "name"), lapply(unname(groups), `[[`, "name"))
  }), "object")
  for (k in seq_along(groups)) groups[[k]]$columns <- effect_names(object[["groups"]][[k]])
  counts <- vapply(groups, function(group) length(group$values[[1]]), 0)
  names(groups) <- vapply(groups, lme4_name, "")
  groups[order(-counts)]
}

ngrps.gkl_fit <- function(object, ...) {
  refuse_dots(...)
  groups <- lme4_groups(object)
  vapply(groups[!duplicated(names(groups))], function(group) length(group$values[[1]]), 0)
}

ranef.gkl_fit <- function(object, condVar = TRUE, drop = FALSE, whichel = NULL, ...) {
  refuse_dots(...)
  groups <- lme4_groups(object)
  names <- unique(names(groups))
  effects <- list2DF(call_core("effects", list(fit = object, intervals = FALSE)))
  is_flag(condVar, "condVar")
  tables <- sapply(names[pick_labelled(whichel, names, Inf, "whichel")], function(name) {
    effects_table(groups[names(groups) == name], effects, condVar)
  }, simplify = FALSE)
  if (is_flag(drop, "drop")) {
    tables <- lapply(tables, function(table) {
      if (ncol(table) > 1) return(table)
      structure(table[[1]], names = row.names(table), postVar = drop(attr(table, "postVar")))
    })
  }
  structure(tables, class = c("gkl_ranef", "ranef.mer"))
}

# One group's effects, a row a level. A fit keeps no covariances within a level, so those are NA.
effects_table <- function(terms, effects, has_variances) {
  group <- terms[[1]]
  columns <- unlist(lapply(terms, `[[`, "columns"), use.names = FALSE)
  values <- group$values[group$lme4_order]
  rows <- if (is.unsorted(group$lme4_order)) do.call(order, values) else seq_along(values[[1]])
  own <- effects[effects$group == group$name, ]
  at <- lapply(stats::setNames(nm = columns), function(column) which(own$term == column)[rows])
  table <- list2DF(lapply(at, function(places) own$mean[places]))
  row.names(table) <- level_labels(values)[rows]
  if (has_variances) {
    variances <- array(NA_real_, c(length(columns), length(columns), length(rows)))
    for (k in seq_along(columns)) variances[k, k, ] <- own$sd[at[[k]]]^2
    attr(table, "postVar") <- variances
  }
  table
}

check_effects <- function(x) {
  is_intact <- function(table) {
    if (!is.data.frame(table)) return(is.numeric(table))
    variances <- attr(table, "postVar")
    is_table(table) && all(dim(table) > 0) && !anyDuplicated(names(table)) &&
      all(vapply(table, function(column) is.numeric(column) && is.null(dim(column)), NA)) &&
      (is.null(variances) || is.numeric(variances) && length(dim(variances)) == 3)
  }
  if (length(names(x)) == 0 || !is_list_of(unclass(x), is_intact)) {
    abort("type", "x", "`x` is damaged: it is not as ranef() made it.")
  }
}

print.gkl_ranef <- function(x, ...) {
  check_effects(x)
  print(lapply(unclass(x), function(table) structure(table, postVar = NULL)), ...)
  invisible(x)
}

as.data.frame.gkl_ranef <- function(x, ...) {
  check_effects(x)
  rows <- Map(function(table, name) {
    if (!is.data.frame(table)) abort("type", "x", "`x` must come from ranef() with `drop = FALSE`.")
    long <- data.frame(
      grpvar = name, term = factor(rep(names(table), each = nrow(table)), names(table)),
      grp = factor(row.names(table), row.names(table)[order(table[[1]])]),
      condval = unlist(table, use.names = FALSE)
    )
    variances <- attr(table, "postVar")
    # Taking rows of a table leaves its variances whole.
    if (identical(dim(variances), dim(table)[c(2, 2, 1)])) {
      long$condsd <- sqrt(unlist(lapply(seq_along(table), function(k) variances[k, k, ])))
    }
    long
  }, unclass(x), names(x))
  shared <- Reduce(intersect, lapply(rows, names))
  do.call(rbind, lapply(unname(rows), `[`, shared))
}

# Sds are posterior medians. Correlations are means, which always form a correlation matrix.
VarCorr.gkl_fit <- function(x, ...) {
  refuse_dots(...)
  groups <- lme4_groups(x)
  hyper <- gkl_hyper(x)
  matrices <- lapply(groups, function(group) {
    own <- hyper[hyper$group == group$name, ]
    sds <- which(own$parameter == "sd")
    sds <- sds[match(group$columns, own$term[sds])]
    cor <- diag(length(sds))
    cors <- which(own$parameter == "cor" & seq_len(nrow(own)) > max(sds))
    cor[lower.tri(cor)] <- own$mean[cors[seq_len(choose(length(sds), 2))]]
    cor[upper.tri(cor)] <- t(cor)[upper.tri(cor)]
    dimnames(cor) <- list(group$columns, group$columns)
    sd <- stats::setNames(own$median[sds], group$columns)
    structure(cor * outer(sd, sd), stddev = sd, correlation = cor)
  })
  names(matrices) <- make.unique(names(groups))
  has_residual <- isTRUE(x[["aux_name"]] %in% c("sd", "scale"))
  scale <- if (has_residual) sigma(x) else 1
  structure(matrices, sc = scale, useSc = has_residual, class = "gkl_varcorr")
}

as.data.frame.gkl_varcorr <- function(x, ...) {
  check_variances(x)
  rows <- Map(function(cov, name) {
    sd <- attr(cov, "stddev")
    pairs <- which(lower.tri(cov), arr.ind = TRUE)
    data.frame(
      grp = name, var1 = names(sd)[c(seq_along(sd), pairs[, 2])],
      var2 = names(sd)[c(rep(NA_integer_, length(sd)), pairs[, 1])],
      vcov = unname(c(sd^2, cov[pairs])), sdcor = unname(c(sd, attr(cov, "correlation")[pairs]))
    )
  }, unclass(x), names(x))
  sd <- attr(x, "sc")
  residual <- data.frame(grp = "Residual", var1 = NA, var2 = NA, vcov = sd^2, sdcor = sd)
  do.call(rbind, c(unname(rows), if (attr(x, "useSc")) list(residual), make.row.names = FALSE))
}

print.gkl_varcorr <- function(x, digits = max(3, getOption("digits") - 2), comp = "Std.Dev.", ...) {
  check_digits(digits)
  check_variances(x)
  scales <- c("Variance", "Std.Dev.")
  comp <- unlist(lapply(comp, in_full, tolower(scales)))
  scales <- scales[pick_labelled(comp, tolower(scales), 2, "comp")]
  rows <- as.data.frame(x)
  rows <- rows[is.na(rows$var2), ]
  table <- cbind(
    Groups = ifelse(duplicated(rows$grp), "", rows$grp),
    Name = ifelse(is.na(rows$var1), "", rows$var1),
    Variance = format(rows$vcov, digits = digits), Std.Dev. = format(rows$sdcor, digits = digits)
  )[, c("Groups", "Name", scales), drop = FALSE]
  cors <- matrix("", nrow(rows), max(vapply(x, nrow, 0)) - 1)
  colnames(cors) <- c("Corr", character(ncol(cors)))[seq_len(ncol(cors))]
  for (name in names(x)) {
    cor <- attr(x[[name]], "correlation")
    pairs <- which(lower.tri(cor), arr.ind = TRUE)
    cors[cbind(match(name, rows$grp) - 1 + pairs[, 1], pairs[, 2])] <- sprintf("% .3f", cor[pairs])
  }
  table <- cbind(table, cors)
  rownames(table) <- character(nrow(table))
  print(table, quote = FALSE)
  invisible(x)
}

check_variances <- function(x) {
  is_term <- function(cov) {
    is.numeric(cov) && is.matrix(cov) && identical(dim(cov), dim(attr(cov, "correlation"))) &&
      is.numeric(attr(cov, "stddev")) && length(names(attr(cov, "stddev"))) == nrow(cov)
  }
  is_whole <- length(names(x)) > 0 && all(vapply(x, is_term, NA)) && is.numeric(attr(x, "sc")) &&
    (isTRUE(attr(x, "useSc")) || isFALSE(attr(x, "useSc")))
  if (!is_whole) abort("type", "x", "`x` is damaged: it is not as VarCorr() made it.")
}
# nolint end
