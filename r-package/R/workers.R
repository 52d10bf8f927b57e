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
  list(nodes = cluster[seq_along(jobs)], jobs = jobs)
}

# A worker returns its error as a value, which keeps the class. This must run without the package.
guarded <- function(arguments, task) {
  tryCatch(list(value = do.call(task, arguments, quote = TRUE)), error = identity)
}
environment(guarded) <- baseenv()

# Waits until worker `w` is idle, and says whether it lives. A round that ended early leaves replies
# unread, which the cluster's next user would get as answers. No function of parallel reads without
# also sending, so they are read from the connection, up to the echo of a token.
catch_up <- function(workers, w) {
  token <- basename(tempfile("token"))
  tryCatch(error = function(error) FALSE, {
    reply <- parallel::clusterCall(workers$nodes[w], identity, token)[[1]]
    while (!identical(reply, token)) reply <- unserialize(workers$nodes[[w]]$con)$value
    TRUE
  })
}

abort_round <- function(workers, error) {
  w <- Position(function(w) !catch_up(workers, w), seq_along(workers$jobs))
  what <- "Could not use `cluster`"
  if (!is.na(w)) {
    job <- workers$jobs[[w]]
    labels <- vapply(seq_along(job$numbers), shard_label, "", job = job)
    what <- paste0(
      "Lost worker ", w, " of `cluster`, which held shard ", toString(labels, width = 300)
    )
  }
  abort("callback", "cluster", paste0(what, ": ", conditionMessage(error)))
}

# Runs `task` on all the workers at once. `arguments` has a list for each.
run_round <- function(workers, task, arguments) {
  replies <- tryCatch(
    parallel::clusterApply(workers$nodes, arguments, guarded, task),
    error = function(error) abort_round(workers, error)
  )
  lapply(seq_along(replies), function(w) {
    reply <- replies[[w]]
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
  alone <- !hosts %in% hosts[duplicated(hosts)]
  run_round(workers, keep_shards, Map(list, workers$jobs, alone))
}

ask_workers <- function(workers, task, request) {
  run_round(workers, task, rep(list(list(request)), length(workers$jobs)))
}

# Leaves each worker that still lives idle and empty, even after an error or an interrupt.
dismiss_workers <- function(workers) {
  for (w in seq_along(workers$jobs)) {
    if (catch_up(workers, w)) {
      try(parallel::clusterCall(workers$nodes[w], guarded, list(), forget_shards), silent = TRUE)
    }
  }
}
