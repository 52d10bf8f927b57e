# Cutting functions, formulas and calls loose from the workspace that they were made in, so that a
# fit neither follows that workspace nor carries it into a file.

call_name <- function(code) {
  head <- if (is.call(code)) code[[1]]
  if (is.call(head) && identical(head[[1]], quote(`::`))) head <- head[[3]]
  if (is.name(head)) as.character(head) else ""
}

are_names <- function(codes) {
  is_name <- logical(length(codes))
  for (k in seq_along(codes)) is_name[k] <- is.name(codes[[k]])
  is_name
}

# The names that `code` looks up outside itself, as `values` and as `functions`.
free_names <- function(code) {
  values <- functions <- character()
  # Returns the names that are certain to be local once `code` has run.
  visit <- function(code, local) {
    if (is.name(code)) values <<- c(values, setdiff(as.character(code), c("", local)))
    # As in do.call("name", ...).
    if (is.character(code)) functions <<- c(functions, grep("^[[:alnum:]._]+$", code, value = TRUE))
    if (!is.call(code)) return(local)
    head <- if (is.name(code[[1]])) as.character(code[[1]]) else ""
    functions <<- c(functions, head[nzchar(head)])
    parts <- if (nzchar(head)) as.list(code)[-1] else as.list(code)
    if (head %in% c("<-", "=") && is.name(parts[[1]])) {
      return(c(visit(parts[[2]], local), as.character(parts[[1]])))
    }
    bound <- switch(head, `function` = names(parts[[1]]), `for` = as.character(parts[[1]]))
    inner <- c(local, bound)
    parts <- switch(head,
      `function` = c(as.list(parts[[1]]), parts[2]), `$` = , `@` = parts[1], `::` = , `:::` = NULL,
      parts
    )
    for (k in seq_along(parts)) {
      after <- visit(parts[[k]], inner)
      if (head == "{") inner <- local <- after
    }
    local
  }
  visit(code, character())
  list(values = unique(values), functions = unique(functions))
}

# R saves these by name, not by content.
is_shared_scope <- function(scope) {
  identical(scope, globalenv()) || identical(scope, baseenv()) || identical(scope, emptyenv()) ||
    isNamespace(scope)
}

shared_scope <- function(scope) {
  while (!is_shared_scope(scope)) scope <- parent.env(scope)
  scope
}

# The environment that binds `name`, or the empty one.
scope_of <- function(name, scope, mode) {
  while (!identical(scope, emptyenv()) && !exists(name, scope, mode = mode, inherits = FALSE)) {
    scope <- parent.env(scope)
  }
  scope
}

# A stand-in for `scope` that holds copies of what the `free_names()` find there. `made` records the
# stand-ins so far, which lets functions call each other.
small_scope <- function(names, scope, made = new.env()) {
  position <- Position(function(other) identical(other, scope), made$scopes)
  if (is.na(position)) {
    position <- length(made$scopes) + 1
    made$scopes <- c(made$scopes, scope)
    made$copies <- c(made$copies, new.env(parent = shared_scope(scope)))
  }
  small <- made$copies[[position]]
  # An argument that was never given, or cannot be evaluated, has no value to keep.
  keep <- function(name, mode) {
    tryCatch(copy_binding(name, mode, scope, small, made), error = function(error) NULL)
  }
  for (name in names$functions) keep(name, "function")
  for (name in names$values) keep(name, "any")
  if (length(small) > 0) small else parent.env(small)
}

copy_binding <- function(name, mode, scope, small, made) {
  home <- scope_of(name, scope, mode)
  label <- environmentName(home)
  is_everywhere <- isNamespace(home) || label %in% c("base", "R_EmptyEnv", "package:stats") ||
    startsWith(label, "imports:")
  if (is_everywhere || exists(name, small, inherits = FALSE)) {
    return()
  }
  if (startsWith(label, "package:")) {
    # Fetched when first used, as the package need not be attached where the fit is opened.
    fetch <- call("::", as.name(sub("package:", "", label)), as.name(name))
    return(do.call(delayedAssign, list(name, fetch, baseenv(), small)))
  }
  value <- get(name, home, mode = mode)
  assign(name, NULL, small)
  assign(name, portable(value, made), small)
}

# What a function with one of these needs of its environment cannot be read from its code.
dynamic_lookups <- c(
  "<<-", "get", "get0", "mget", "exists", "eval", "evalq", "environment", "parent.env", "UseMethod"
)

portable_function <- function(f, made) {
  if (is.primitive(f) || isS4(f) || isNamespace(environment(f))) {
    return(f)
  }
  names <- free_names(call("function", formals(f), body(f)))
  if (any(names$functions %in% dynamic_lookups) || any(grepl("^[.][.][.0-9]", names$values))) {
    return(f)
  }
  small <- small_scope(names, environment(f), made)
  # A source reference holds the whole script.
  if (!is.null(attr(f, "srcref"))) f <- utils::removeSource(f)
  environment(f) <- small
  f
}

portable <- function(value, made = new.env()) {
  if (is.function(value)) {
    return(portable_function(value, made))
  }
  if (inherits(value, "formula") && is.environment(environment(value))) {
    environment(value) <- small_scope(free_names(value), environment(value), made)
  }
  if (typeof(value) != "list" || isS4(value)) {
    return(own_copy(value))
  }
  parts <- lapply(unclass(value), portable, made)
  attributes(parts) <- attributes(value)
  parts
}

# Whether code holds objects, as after do.call(), where typed code has only names and constants.
holds_objects <- function(code) {
  if (!is.call(code)) {
    return(!is.name(code) && (length(code) > 1 || is.recursive(code) || is.object(code)))
  }
  if (is.object(code)) return(TRUE)
  if (identical(code[[1]], quote(`function`))) return(!is.null(code[4][[1]]))
  for (k in seq_along(code)) if (holds_objects(code[[k]])) return(TRUE)
  FALSE
}

portable_code <- function(code) {
  if (!is.call(code) || is.object(code)) {
    return(portable(code))
  }
  # The fourth part is a source reference.
  if (identical(code[[1]], quote(`function`))) code[4] <- list(NULL)
  for (k in seq_along(code)) {
    if (!is.pairlist(code[[k]]) && holds_objects(code[[k]])) code[[k]] <- portable_code(code[[k]])
  }
  code
}

# The call that a fit keeps. Arguments that hold objects give way to their `stand_ins`, if any.
portable_call <- function(call, name, stand_ins = list()) {
  if (is.function(call[[1]])) call[[1]] <- as.name(name)
  for (k in seq_along(call)[-1]) {
    if (is.name(call[[k]])) next
    argument <- names(call)[k]
    is_typed_formula <- identical(argument, "formula") && !is.object(call[[k]])
    if (is_typed_formula || !holds_objects(call[[k]])) next
    is_replaced <- isTRUE(argument %in% names(stand_ins))
    call[k] <- list(if (is_replaced) stand_ins[[argument]] else portable_code(call[[k]]))
  }
  call
}
