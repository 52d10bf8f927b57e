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
  family <- core_family(family)
  job <- list(shards = shards, numbers = seq_along(shards), read = read, family = family)
  if (is.null(cluster)) {
    gather <- function(request) list(tally_shards(job, request))
  } else {
    workers <- new_workers(cluster, job)
    on.exit(dismiss_workers(workers))
    load_workers(workers)
    gather <- function(request) ask_workers(workers, tally_kept_shards, request)
  }
  fit <- call_core("fit_shards", list(
    gather = gather, family = family, prior = prior, aux = aux, prior_spread = prior_spread,
    method = method, covariance = covariance, control = control
  ))
  new_fit(fit, match.call())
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
  rows$x <- core_matrix(rows$x, "x")
  rows$y <- core_response(rows$y, job$family)
  rows$names <- dimnames(rows$x)[[2]]
  rows
}

tally_shards <- function(job, request, rows_of = function(k) read_shard(job, k)) {
  tally <- NULL
  for (k in seq_along(job$numbers)) {
    tally <- on_shard(
      job, k, call_core("add_shard", c(rows_of(k), list(request = request, tally = tally)))
    )
  }
  tally
}
