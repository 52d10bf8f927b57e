# From a formula and data to a design, for the rows of a fit and for new ones.

# Functions that other modelling packages give a meaning in a formula.
unsupported_terms <- c(
  "|" = "Group-level effects", "||" = "Group-level effects", s = "Penalised smooths",
  te = "Penalised smooths", ti = "Penalised smooths", t2 = "Penalised smooths",
  Error = "Error strata", strata = "Strata", cluster = "Clusters", frailty = "Frailties",
  Surv = "Censored responses", mo = "Monotonic effects", gp = "Gaussian process terms"
)

refuse_unsupported_terms <- function(part, environment) {
  if (!is.call(part)) {
    return(invisible())
  }
  head <- part[[1]]
  name <- as.character(if (is.call(head)) head[[length(head)]] else head)[1]
  if (name %in% c("~", "+", "-", "*", ":", "/", "^", "(", "%in%")) {
    for (k in seq_along(part)[-1]) refuse_unsupported_terms(part[[k]], environment)
  } else if (name %in% names(unsupported_terms)) {
    # A user's own function of that name is an ordinary transformation.
    own <- if (is.name(head)) get0(name, environment, mode = "function")
    if (is.null(own) || is.primitive(own) || isNamespace(environment(own))) {
      abort("unsupported", "formula", paste0(
        unsupported_terms[[name]], " are not supported, but `formula` has `", deparse1(part), "`."
      ))
    }
  }
}

# The model frame for a matched call with glm()'s arguments, made in `environment`.
model_frame <- function(call, formula, data, environment) {
  formula <- stats::as.formula(formula, environment)
  if (length(formula) != 3) {
    abort("argument", "formula", "`formula` must have a response to the left of `~`.")
  }
  refuse_unsupported_terms(formula, environment(formula))
  passed <- c("subset", "weights", "na.action", "offset", "frequency", "se")
  call <- call[c(1L, match(passed, names(call), 0L))]
  call[[1L]] <- quote(stats::model.frame)
  call$formula <- formula
  call$data <- quote(.data)
  call$drop.unused.levels <- TRUE
  # na.omit() copies the whole frame even if nothing is missing.
  if (is.null(call$na.action) && identical(getOption("na.action"), "na.omit")) {
    call$na.action <- omit_if_missing
  }
  frame <- eval(call, list(.data = data), environment)
  if (nrow(frame) == 0) abort("shape", "data", "`data` has no complete rows to fit.")
  frame
}

omit_if_missing <- function(frame) if (anyNA(frame, TRUE)) stats::na.omit(frame) else frame

# The levels of each factor or text among the predictors.
frame_levels <- function(frame) {
  variables <- unclass(frame)[seq_len(length(attr(attr(frame, "terms"), "variables")) - 1)][-1]
  discrete <- vapply(variables, function(x) is.factor(x) || is.character(x), NA)
  lapply(variables[discrete], function(x) levels(as.factor(x)))
}

design_matrix <- function(terms, frame, contrasts = NULL, sparse = FALSE) {
  if (sparse && nrow(frame) > 1 && length(attr(terms, "factors")) > 0) {
    return(sparse_design(terms, frame, contrasts))
  }
  stats::model.matrix(terms, frame, contrasts)
}

# sparse.model.matrix() parses the variables' names, and fails on `a b` or splines::ns(x), so it
# gets plain ones. It also leaves the name of a matrix out of the names of its columns.
sparse_design <- function(terms, frame, contrasts) {
  factors <- attr(terms, "factors")
  labels <- rownames(factors)
  plain <- paste0("gkl", seq_along(labels), "_")
  given <- names(frame)[seq_along(plain)]
  frame <- stats::setNames(frame[seq_along(plain)], plain)
  for (name in plain[vapply(frame, is.matrix, NA)]) {
    columns <- frame[[name]]
    suffixes <- if (ncol(columns) > 1) colnames(columns, do.NULL = FALSE, prefix = "")
    frame[[name]] <- matrix(columns, nrow(columns), dimnames = list(NULL, paste0(name, suffixes)))
  }
  term_labels <- unname(apply(factors > 0, 2, function(used) paste(plain[used], collapse = ":")))
  dimnames(factors) <- list(plain, term_labels)
  attributes(terms)[c("variables", "factors", "term.labels")] <- list(
    as.call(lapply(c("list", plain), as.name)), factors, term_labels
  )
  attr(frame, "terms") <- terms
  if (length(contrasts) > 0) names(contrasts) <- plain[match(names(contrasts), given)]
  x <- Matrix::sparse.model.matrix(terms, frame, contrasts, row.names = FALSE)
  columns <- colnames(x)
  for (k in seq_along(plain)) columns <- gsub(plain[k], labels[k], columns, fixed = TRUE)
  x@Dimnames <- list(NULL, columns)
  used <- attr(x, "contrasts")
  if (length(used) > 0) names(attr(x, "contrasts")) <- given[match(names(used), plain)]
  x
}

# The model frame of new rows for a fit with `terms`, `xlevels` and `call`. Missing values stay.
new_frame <- function(object, newdata, response = FALSE) {
  if (is.matrix(newdata)) newdata <- as.data.frame(newdata)
  if (!is.list(newdata) && !is.environment(newdata)) {
    abort("type", "newdata", "`newdata` must be a data frame.")
  }
  terms <- if (response) object[["terms"]] else stats::delete.response(object[["terms"]])
  # Otherwise a namesake in the workspace would silently stand in for a missing column.
  absent <- setdiff(intersect(all.vars(terms), object[["columns"]]), names(newdata))
  if (length(absent) > 0) {
    abort("argument", "newdata", paste0("`newdata` has no column `", absent[1], "`."))
  }
  frame <- stats::model.frame(terms, newdata, na.action = stats::na.pass)
  if (is.data.frame(newdata) && nrow(frame) != nrow(newdata)) {
    abort("argument", "newdata", paste0(
      "`newdata` must hold the formula's variables: ", toString(all.vars(terms)), "."
    ))
  }
  for (name in names(object[["xlevels"]])) {
    frame[[name]] <- with_levels(frame[[name]], object[["xlevels"]][[name]], name)
  }
  expected <- attr(terms, "dataClasses")
  for (name in setdiff(intersect(names(frame), names(expected)), names(object[["xlevels"]]))) {
    frame[[name]] <- with_class(frame[[name]], expected[[name]], name)
  }
  frame
}

with_levels <- function(values, levels, name) {
  if (identical(levels(values), levels)) {
    return(values)
  }
  known <- factor(values, levels, exclude = NULL)
  unknown <- is.na(known) & !is.na(values)
  if (any(unknown)) {
    abort("domain", "newdata", paste0(
      "`", name, "` in `newdata` has the level \"", values[unknown][1],
      "\", which the fit has not seen."
    ))
  }
  known
}

with_class <- function(values, expected, name) {
  found <- stats::.MFclass(values)
  if (found == expected || expected %in% c("factor", "ordered", "character")) {
    return(values)
  }
  if (found == "logical" && expected == "numeric") {
    return(as.double(values))
  }
  abort("type", "newdata", paste0(
    "`", name, "` was fitted as ", expected, ", but is ", found, " in `newdata`."
  ))
}

# The offsets of the formula and of the call, for a frame of new rows.
new_offset <- function(object, frame, newdata) {
  offset <- stats::model.offset(frame)
  given <- object[["call"]][["offset"]]
  if (is.null(given) || is.null(object[["model"]][["(offset)"]])) {
    return(offset)
  }
  variables <- all.vars(given)
  is_found <- all(intersect(variables, object[["columns"]]) %in% names(newdata)) &&
    !"$" %in% all.names(given)
  value <- if (is_found) eval(given, newdata, environment(object[["terms"]]))
  if (!any(variables %in% names(newdata)) && length(unique(value)) != 1) value <- NULL
  if (length(value) == 0 || length(value) != nrow(frame) && any(value != value[1])) {
    abort("argument", "offset", paste0(
      "The fit's offset, `", strtrim(deparse1(given), 60), "`, cannot be computed from `newdata`. ",
      "Add its variables there, or give `offset`."
    ))
  }
  rep_len(value, nrow(frame)) + if (is.null(offset)) 0 else offset
}
