# Fitting data that is read in shards, here or on a cluster.

gkl_fit_shards <- function(shards, read, family, prior, cluster = NULL, aux = NULL,
                           prior_spread = NULL, method = "kl", covariance = "full",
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
  levels <- NULL
  gather <- function(request) {
    tallies <- ask(request)
    levels <<- Reduce(agreed_levels, lapply(tallies, attr, "levels"))
    tallies
  }
  fit <- call_core("fit_shards", list(
    gather = gather, family = family, prior = prior, aux = aux, prior_spread = prior_spread,
    method = method, covariance = covariance, control = control
  ))
  if (!is.null(levels)) fit$reading <- list(levels = levels)
  # The fit holds no rows, so neither does its call.
  unkept <- list(read = quote(`(read)`), cluster = quote(`(cluster)`))
  if (!is.atomic(shards)) unkept$shards <- quote(`(shards)`)
  new_fit(fit, portable_call(match.call(), "gkl_fit_shards", unkept))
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
  levels <- levels(if (is.data.frame(rows$y)) rows$y[[1]] else rows$y)
  rows$x <- core_matrix(rows$x, "x")
  if (!is.null(rows[["se"]])) rows$se <- in_response_units(rows[["se"]], kind_of(rows$y))
  rows$y <- core_response(rows$y, job$family)
  rows$names <- dimnames(rows$x)[[2]]
  structure(lapply(rows, plain_values), levels = levels)
}

tally_shards <- function(job, request, rows_of = function(k) read_shard(job, k)) {
  tally <- levels <- NULL
  for (k in seq_along(job$numbers)) {
    tally <- on_shard(job, k, {
      rows <- rows_of(k)
      levels <- agreed_levels(levels, attr(rows, "levels"))
      call_core("add_shard", c(rows, list(request = request, tally = tally)))
    })
  }
  structure(tally, levels = levels)
}
