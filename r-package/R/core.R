# The way into the C core, and the package's conditions.

call_core <- function(operation, arguments) .Call(C_call_core, operation, arguments)

# `status` is the name of a gkl_status: "type", "shape", "domain", "argument", "unsupported",
# "improper", "numeric", "callback" or "size". `argument` is the one at fault, or "".
abort <- function(status, argument, message) {
  stop(new_condition("error", status, message, sys.nframe() - 1, argument = argument))
}

warn <- function(topic, message) {
  warning(new_condition("warning", topic, message, sys.nframe() - 1))
}

new_condition <- function(kind, topic, message, frame, ...) {
  family <- paste0("gausskl_", kind)
  structure(
    list(message = message, call = user_call(frame), ...),
    class = c(paste0(family, "_", topic), family, kind, "condition")
  )
}

# The outermost call to this package among the callers of a frame.
user_call <- function(frame) {
  parents <- sys.parents()
  package <- environment(user_call)
  call <- NULL
  while (frame > 0) {
    if (identical(environment(sys.function(frame)), package)) call <- sys.call(frame)
    frame <- min(parents[frame], frame - 1)
  }
  call
}

# Each line overwrites the last, and an empty one clears the display.
show_progress <- function(line) {
  if (interactive()) {
    width <- getOption("width") - 1
    message("\r", format(strtrim(line, width), width = width), "\r", appendLF = FALSE)
  }
}
