# The group terms of new rows: which are wanted, and the levels that the rows belong to.

# The fit's group terms, each with the columns that `re.form` keeps as `wanted`.
chosen_groups <- function(object, re_form) {
  groups <- object[["parts"]][["groups"]]
  is_none <- is.atomic(re_form) && length(re_form) == 1 && is.na(re_form)
  if (!is.null(re_form) && !is_none && !inherits(re_form, "formula")) {
    abort("type", "re.form", "`re.form` must be NULL, NA, or a formula such as `~ (1 | g)`.")
  }
  for (k in seq_along(groups)) {
    groups[[k]]$wanted <- rep(is.null(re_form), length(groups[[k]]$columns))
  }
  if (is.null(re_form) || is_none) {
    return(groups)
  }
  for (asked in asked_groups(re_form)) {
    labels <- labels_of(asked$codes)
    columns <- asked_columns(asked, object[["model"]], groups)
    for (k in seq_along(groups)) {
      if (!setequal(groups[[k]]$labels, labels)) next
      groups[[k]]$wanted <- groups[[k]]$wanted | groups[[k]]$columns %in% columns
      columns <- setdiff(columns, groups[[k]]$columns)
    }
    if (length(columns) > 0) {
      abort("argument", "re.form", paste0(
        "`re.form` asks for the effect `", columns[1], "` of `", paste(labels, collapse = ":"),
        "`, which the fit does not have."
      ))
    }
  }
  groups
}

asked_groups <- function(re_form) {
  split <- tryCatch(split_formula(re_form), gausskl_error = function(error) NULL)
  # lme4 takes a model's whole formula too.
  is_constant <- length(all.vars(re_form)) == 0
  if (length(split$groups) == 0 && (is.null(split) || length(re_form) == 2 && !is_constant)) {
    abort("argument", "re.form", "`re.form` must hold group terms, as in `~ (1 | g)`, or be `~ 0`.")
  }
  split$groups
}

asked_columns <- function(asked, frame, groups) {
  if (is.null(asked$design)) {
    return("(Intercept)")
  }
  unknown <- setdiff(labels_of(variables_of(asked$design)), names(frame))
  if (length(unknown) > 0) {
    return(unknown)
  }
  contrasts <- do.call(c, lapply(groups, function(group) group[["design"]][["contrasts"]]))
  colnames(fitted_design(asked$design, frame, contrasts)$x)
}

wanted_groups <- function(groups) Filter(function(group) any(group$wanted), groups)

refuse_absent_groups <- function(object, newdata, groups, advice) {
  for (group in groups) {
    absent <- absent_columns(object, newdata, as.expression(fitted_codes(object)[group$labels]))
    if (length(absent) > 0) {
      abort("argument", "newdata", paste0("`newdata` has no column `", absent[1], "`. ", advice))
    }
  }
}

# The core's `groups` for the fit's own rows, whose frame may have rounded long identifiers.
own_groups <- function(object, groups) {
  fitted <- object[["data"]][["groups"]]
  group_arguments(groups, object[["model"]], FALSE, lapply(fitted, `[[`, "level"))
}

# The core's `groups` for the rows of `frame`. With `allow_new`, a row whose group is missing is in
# a new one of its own.
group_arguments <- function(groups, frame, allow_new, codes = NULL) {
  rows <- .row_names_info(frame, 2L)
  lapply(seq_along(groups), function(k) {
    group <- groups[[k]]
    if (!any(group$wanted)) {
      return(list(name = group$name, level = numeric(rows)))
    }
    has_slopes <- !is.null(group[["design"]])
    z <- if (has_slopes) named_columns(part_design(group$design, frame), group$columns)
    if (!all(group$wanted)) z[, !group$wanted] <- 0
    level <- if (length(codes) >= k) codes[[k]] else new_levels(group, frame, allow_new)
    list(name = group$name, level = level, z = z)
  })
}

new_levels <- function(group, frame, allow_new) {
  columns <- lapply(group$labels, function(label) {
    group_values(.subset2(frame, label), label, "newdata")
  })
  level <- match_groups(columns, group$values)
  count <- length(group$values[[1]])
  if (allow_new) {
    level[is.na(level)] <- max(count, level, na.rm = TRUE) + seq_len(sum(is.na(level)))
  } else if (any(level > count, na.rm = TRUE)) {
    unseen <- level_labels(lapply(columns, `[`, which(level > count)[1]))
    abort("domain", "newdata", paste0(
      "`", group$name, "` in `newdata` has the level \"", unseen, "\", which the fit has not ",
      "seen. Set `allow.new.levels = TRUE` to draw its effect from the population of groups."
    ))
  }
  level
}

# As lme4 simulates: terms that `re.form` leaves out get as many new groups, with the same rows.
redrawn_groups <- function(arguments, groups) {
  for (k in seq_along(groups)) {
    if (all(groups[[k]]$wanted)) next
    if (any(groups[[k]]$wanted)) {
      abort("argument", "re.form", paste0(
        "To simulate, `re.form` must hold all the correlated effects of `", groups[[k]]$name,
        "`, or none."
      ))
    }
    arguments[[k]]$level <- arguments[[k]]$level + length(groups[[k]]$values[[1]])
  }
  arguments
}
