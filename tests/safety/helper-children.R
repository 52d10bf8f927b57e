# Child processes of both hosts.

octave_child <- function(...) {
  processx::run("octave-cli", c("-qH", ...), error_on_status = FALSE, timeout = 3000)
}

expect_octave_sound <- function(part, usual_share) {
  child <- octave_child("fuzz.m", part, Sys.getenv("GAUSSKL_SHARE", usual_share))
  testthat::expect(child$status == 0, child$stderr)
  expect_no_faults(strsplit(strsplit(child$stdout, "\n")[[1]], "\t"))
}

# An interactive session on a terminal, which ends with the calling test. `cap` is in kilobytes.
new_session <- function(host, cap = "unlimited", frame = parent.frame()) {
  command <- c(R = "R -q --vanilla --no-readline", Octave = "octave-cli -qH --no-line-editing")
  process <- processx::process$new(
    "sh", c("-c", paste("ulimit -v", cap, "&& exec", command[[host]])),
    pty = TRUE, env = c("current", OPENBLAS_NUM_THREADS = "2", OMP_NUM_THREADS = "2")
  )
  withr::defer(process$kill(), frame)
  await <- function(pattern) {
    shown <- ""
    deadline <- Sys.time() + 60
    while (!grepl(pattern, shown)) {
      if (!process$is_alive() || Sys.time() > deadline) stop(host, " has not answered: ", shown)
      process$poll_io(200)
      shown <- paste0(shown, process$read_output())
    }
    shown
  }
  send <- function(...) process$write_input(paste0(c(...), "\n", collapse = ""))
  # Runs the lines, and returns what they printed.
  ask <- function(...) {
    send(..., if (host == "R") "cat('ready', 6 * 7)" else "printf('ready %d', 6 * 7)")
    await("ready 42")
  }
  if (host == "R") ask("library(gausskl)")
  list(send = send, await = await, ask = ask, interrupt = process$interrupt)
}

# The numbers that follow a word.
numbers_after <- function(word, shown) {
  scan(text = sub(paste0(".*", word, "([-0-9.e ]+).*"), "\\1", shown), quiet = TRUE)
}
