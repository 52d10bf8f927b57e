# The time and the peak memory of one expression.

# From the kernel, so that memory allocated in C counts. NA on systems other than Linux.
resident_megabytes <- function(field) {
  if (!file.exists("/proc/self/status")) return(NA)
  as.numeric(gsub("\\D", "", grep(field, readLines("/proc/self/status"), value = TRUE))) / 1024
}

# The first run gives the memory, and the time too if it is slow. Otherwise the time is the median
# over batches of at least 5 ms, run for `budget` seconds.
measure <- function(code, data, budget) {
  repeat_code <- compiler::cmpfun(eval(
    bquote(function(.count) for (.i in seq_len(.count)) .(code)), data
  ))
  time_batch <- function(count) {
    start <- unclass(Sys.time())
    repeat_code(count)
    unclass(Sys.time()) - start
  }

  gc()
  if (file.exists("/proc/self/clear_refs")) cat("5", file = "/proc/self/clear_refs")
  before <- resident_megabytes("VmRSS")
  times <- time_batch(1)
  megabytes <- max(resident_megabytes("VmHWM") - before, 0)

  count <- 1
  if (times < max(3 * budget, 1)) {
    while ((times <- time_batch(count)) < 0.005) count <- 4 * count
    while (length(times) < 3 || sum(times) < budget) times <- c(times, time_batch(count))
  }
  list(seconds = median(times) / count, megabytes = megabytes)
}
