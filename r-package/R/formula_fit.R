# The parts of a fit that come from its formula.

# The frame with columns of its own. A large one reads those that the design `x` holds from there.
own_frame <- function(frame, x = NULL) {
  columns <- unclass(frame)
  places <- if (is.matrix(x) && length(x) >= 1e5) design_places(frame, x)
  for (k in seq_along(columns)) {
    is_held <- !is.null(places) && !is.na(places[k]) && is.double(columns[[k]]) &&
      is.null(attributes(columns[[k]]))
    columns[[k]] <- if (is_held) .Call(C_column_view, x, places[k]) else own_copy(columns[[k]])
  }
  class(columns) <- "data.frame"
  columns
}

# For each variable that is a term by itself, the first column of that term.
design_places <- function(frame, x) {
  terms <- attr(frame, "terms")
  alone <- match(rownames(attr(terms, "factors")), attr(terms, "term.labels"))
  match(alone, attr(x, "assign"))[seq_along(frame)]
}

# The fields that a fit from a formula adds, given its `model_frame()` and `own_frame()`.
formula_fields <- function(model, frame, parts = NULL) {
  dropped <- attr(frame, "na.action")
  levels <- frame_levels(frame, if (!is.null(parts)) design_labels(parts))
  list(
    terms = attr(frame, "terms"), model = frame, xlevels = levels, na.action = dropped,
    dropped = as.vector(dropped), columns = model$columns, reading = model$reading
  )
}

# After do.call(), a call holds the data themselves. It keeps the columns that update() needs.
formula_call <- function(call, name, model, data, parts = NULL) {
  used_columns <- function() {
    codes <- c(attr(terms, "variables"), as.list(call)[row_arguments])
    used <- c(unlist(lapply(codes, all.vars)), model$columns)
    columns <- portable(as.list(data)[intersect(names(data), used)])
    if (!is.data.frame(data)) return(columns)
    structure(columns, row.names = .row_names_info(data, 0L), class = "data.frame")
  }
  terms <- attr(model$frame, "terms")
  has_data <- holds_objects(call$data)
  if (has_data || is.object(call$formula)) {
    call$formula <- if (is.null(parts)) formula(terms) else parts$formula
  }
  portable_call(call, name, list(formula = call$formula, data = if (has_data) used_columns()))
}

# The formula of a fit has left its workspace, so new variables are looked up where it is updated.
update.gkl_glm <- function(object, formula., ..., evaluate = TRUE) { # nolint: object_name_linter.
  request <- match.call()
  request[[1]] <- quote(stats::update.default)
  request$object <- check_fields(check_fit(object), list(call = is.call), "object")
  if (!missing(formula.)) request[["formula."]] <- checked_change(object, formula.)
  request$evaluate <- FALSE
  call <- eval(request, parent.frame())
  scope <- environment(object[["terms"]])
  if (inherits(call$formula, "formula") && identical(environment(call$formula), scope)) {
    held <- if (!is_shared_scope(scope)) as.list(scope, all.names = TRUE)
    if (!is.null(object[["reading"]])) {
      environment(call$formula) <- list2env(as.list(held), parent = parent.frame())
    }
  }
  if (is_flag(evaluate, "evaluate")) eval(call, parent.frame()) else call
}

checked_change <- function(object, change) {
  if (is.null(object[["terms"]])) abort("unsupported", "formula.", "The fit has no formula.")
  if (is.null(change)) abort("type", "formula.", "`formula.` must be a formula, not NULL.")
  stats::as.formula(change)
}

update.gkl_gp <- update.gkl_glm
