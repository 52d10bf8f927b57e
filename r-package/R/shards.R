# Fitting data that is read in shards, here or on a cluster.

gkl_fit_shards <- function(shards, read, family, prior, cluster = NULL, aux = NULL,
                           prior_spread = NULL, method = "auto", covariance = "full",
                           control = list()) {
  require_arguments(c(
    shards = missing(shards), read = missing(read), family = missing(family), prior = missing(prior)
  ))
  if (!is.vector(unclass(shards)) || is.data.frame(shards) || length(shards) == 0) {
    abort("type", "shards", "`shards` must be a vector or a list, with at least one item.")
  }
  if (!is.function(read)) abort("type", "read", "`read` must be a function of one shard.")
  family <- fitted_family(family)
  job <- list(shards = shards, numbers = seq_along(shards), read = read, family = family)
  if (is.null(cluster)) {
    ask <- function(request) list(tally_shards(job, request))
  } else {
    workers <- new_workers(cluster, job)
    on.exit(dismiss_workers(workers))
    load_workers(workers)
    ask <- function(request) ask_workers(workers, tally_kept_shards, request)
  }
  reading <- NULL
  gather <- function(request) {
    tallies <- ask(request)
    reading <<- Reduce(agreed_reading, lapply(tallies, attr, "reading"))
    tallies
  }
  fit <- call_core("fit_shards", list(
    gather = gather, family = family, prior = prior, aux = aux, prior_spread = prior_spread,
    method = method, covariance = covariance, control = control
  ))
  reading <- reading[c("kinds", "kind", "levels")]
  if (any(lengths(reading) > 0)) fit$reading <- reading[lengths(reading) > 0]
  # The fit holds no rows, so neither does its call.
  unkept <- list(read = quote(`(read)`), cluster = quote(`(cluster)`))
  if (!is.atomic(shards)) unkept$shards <- quote(`(shards)`)
  new_fit(fit, portable_call(match.call(), "gkl_fit_shards", unkept))
}

# What new rows and other shards need to know of a shard. `measures` says what each part holds, if
# not plain numbers, and `codes` what each of its labels stands for.
shard_reading <- function(rows, number) {
  y <- if (is.data.frame(rows$y) && ncol(rows$y) == 1) rows$y[[1]] else rows$y
  reading <- c(matrix_reading(rows$x, NULL), list(levels = levels(y), number = number))
  parts <- list(x = rows$x, y = y, weights = rows[["weights"]], offset = rows[["offset"]])
  # Otherwise they are converted to the units of `y`.
  if (!inherits(y, "units")) parts$se <- rows[["se"]]
  for (argument in names(parts)) {
    part <- parts[[argument]]
    columns <- if (is.data.frame(part)) as.list(part) else list(part)
    for (k in special_columns(columns)) {
      values <- columns[[k]]
      name <- paste0("`", argument, if (is.data.frame(part)) paste0("$", names(part)[k]), "`")
      reading$measures[[name]] <- shard_measure(values)
      labels <- if (inherits(values, "haven_labelled")) attr(values, "labels")
      reading$codes[sprintf("The label \"%s\" of %s", names(labels), name)] <- as.list(labels)
    }
  }
  reading
}

# Classes that only store numbers in another way, as integer64 does, have none.
shard_measure <- function(values) {
  if (inherits(values, "units")) {
    require_package("units")
    return(paste("in", as.character(units(values))))
  }
  if (inherits(values, "haven_labelled")) "labelled" else if (is.factor(values)) "a factor"
}

# `known` is the reading of the shards so far, and has the number of the first.
agreed_reading <- function(known, reading) {
  if (is.null(known)) {
    return(reading)
  }
  for (name in union(names(known$measures), names(reading$measures))) {
    both <- lapply(list(known, reading), function(x) c(x$measures[[name]], "plain numbers")[1])
    if (both[[1]] != both[[2]]) {
      abort("type", "read", sprintf(
        "%s is %s in shard %d, but %s in shard %d. `read` must give it one class and unit.",
        name, both[[1]], known$number, both[[2]], reading$number
      ))
    }
  }
  for (name in intersect(names(known$codes), names(reading$codes))) {
    if (isTRUE(known$codes[[name]] != reading$codes[[name]])) {
      abort("type", "read", sprintf(
        "%s has the code %s in one shard, but %s in another. `read` must give it one code.",
        name, known$codes[[name]], reading$codes[[name]]
      ))
    }
  }
  known$codes[names(reading$codes)] <- reading$codes
  known$levels <- agreed_levels(known$levels, reading$levels)
  known
}

# A level must mean the same in every shard.
agreed_levels <- function(known, levels) {
  if (!is.null(known) && !is.null(levels) && known[1] != levels[1]) {
    abort("domain", "y", paste0(
      "The factor `y` must have the same first level in every shard, but has \"", known[1],
      "\" and \"", levels[1], "\"."
    ))
  }
  union(known, levels)
}

shard_label <- function(job, k) {
  shard <- job$shards[[k]]
  name <- names(job$shards)[k]
  if (is.null(name) && is.atomic(shard) && length(shard) == 1) name <- as.character(shard)
  shown <- !is.null(name) && !name %in% c("", job$numbers[k])
  paste0(job$numbers[k], if (shown) paste0(" (", strtrim(name, 200), ")"))
}

# Any error in `code` names the shard, and keeps its own class.
on_shard <- function(job, k, code) {
  withCallingHandlers(code, error = function(error) {
    error$message <- paste0("In shard ", shard_label(job, k), ": ", conditionMessage(error))
    if (!inherits(error, "gausskl_error")) abort("callback", "read", error$message)
    stop(error)
  })
}

read_shard <- function(job, k) {
  rows <- job$read(job$shards[[k]])
  if (!is.list(rows) || is.null(rows[["x"]]) || is.null(rows[["y"]])) {
    abort("callback", "read", "`read` must return a list with `x` and `y`.")
  }
  rows <- as.list(rows)
  reading <- shard_reading(rows, job$numbers[k])
  rows$x <- core_matrix(rows$x, "x")
  if (!is.null(rows[["se"]])) rows$se <- in_response_units(rows[["se"]], kind_of(rows$y))
  rows$y <- core_response(rows$y, job$family)
  rows$names <- dimnames(rows$x)[[2]]
  structure(lapply(rows, plain_values), reading = reading)
}

tally_shards <- function(job, request, rows_of = function(k) read_shard(job, k)) {
  tally <- reading <- NULL
  for (k in seq_along(job$numbers)) {
    tally <- on_shard(job, k, {
      rows <- rows_of(k)
      reading <- agreed_reading(reading, attr(rows, "reading"))
      call_core("add_shard", c(rows, list(request = request, tally = tally)))
    })
  }
  structure(tally, reading = reading)
}
