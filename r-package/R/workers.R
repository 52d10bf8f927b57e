# The workers of a cluster from the parallel package. Each keeps its shards for one fit.

kept <- new.env(parent = emptyenv())

# These three run on a worker.

keep_shards <- function(job, alone_on_host) {
  kept$threads <- if (!alone_on_host) gkl_threads(1)
  kept$job <- job
  kept$rows <- lapply(seq_along(job$numbers), function(k) on_shard(job, k, read_shard(job, k)))
  NULL
}

tally_kept_shards <- function(request) tally_shards(kept$job, request, function(k) kept$rows[[k]])

forget_shards <- function() {
  if (!is.null(kept$threads)) gkl_threads(kept$threads)
  rm(list = names(kept), envir = kept)
}

new_workers <- function(cluster, job) {
  if (!inherits(cluster, "cluster") || length(cluster) == 0) {
    abort("type", "cluster", "`cluster` must come from parallel::makeCluster().")
  }
  shares <- parallel::splitIndices(length(job$numbers), min(length(cluster), length(job$numbers)))
  jobs <- lapply(shares, function(share) {
    job$shards <- job$shards[share]
    job$numbers <- share
    job
  })
  list2env(list(nodes = cluster[seq_along(jobs)], jobs = jobs, busy = logical(length(jobs))))
}

# clusterCall() cannot say which worker was lost, and leaves the others' replies unread. So this
# uses the two halves of it, which parallel does not export.
send_call <- function(workers, w, task, ...) {
  guarded <- function(task, ...) tryCatch(list(value = task(...)), error = identity)
  environment(guarded) <- baseenv()
  utils::getFromNamespace("sendCall", "parallel")(workers$nodes[[w]], guarded, list(task, ...))
  workers$busy[w] <- TRUE
}

receive_reply <- function(workers, w) {
  reply <- utils::getFromNamespace("recvResult", "parallel")(workers$nodes[[w]])
  workers$busy[w] <- FALSE
  reply
}

with_worker <- function(workers, w, code) {
  tryCatch(code, error = function(error) {
    job <- workers$jobs[[w]]
    labels <- vapply(seq_along(job$numbers), shard_label, "", job = job)
    abort("callback", "cluster", paste0(
      "Lost worker ", w, " of `cluster`, which held shard ", toString(labels, width = 300), ": ",
      conditionMessage(error)
    ))
  })
}

collect_replies <- function(workers) {
  lapply(seq_along(workers$jobs), function(w) {
    reply <- with_worker(workers, w, receive_reply(workers, w))
    if (inherits(reply, "gausskl_error")) stop(reply)
    if (inherits(reply, "error")) {
      abort("callback", "cluster", paste0(
        "Worker ", w, " of `cluster` cannot run gausskl: ", conditionMessage(reply)
      ))
    }
    reply$value
  })
}

load_workers <- function(workers) {
  hosts <- vapply(workers$nodes, function(node) toString(node$host), "")
  for (w in seq_along(hosts)) {
    alone <- sum(hosts == hosts[w]) == 1
    with_worker(workers, w, send_call(workers, w, keep_shards, workers$jobs[[w]], alone))
  }
  collect_replies(workers)
}

ask_workers <- function(workers, task, request) {
  for (w in seq_along(workers$jobs)) with_worker(workers, w, send_call(workers, w, task, request))
  collect_replies(workers)
}

# Leaves each worker that still lives idle and empty, even after an error or an interrupt.
dismiss_workers <- function(workers) {
  for (w in seq_along(workers$jobs)) {
    try(silent = TRUE, {
      if (workers$busy[w]) receive_reply(workers, w)
      send_call(workers, w, forget_shards)
      receive_reply(workers, w)
    })
  }
}
