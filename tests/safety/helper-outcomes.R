# Judging what a call does with bad input. GAUSSKL_SHARE=1 tries every case, not a seeded sample.

is_sampled <- function(count, usual_share) {
  stats::runif(count) <= as.numeric(Sys.getenv("GAUSSKL_SHARE", usual_share))
}

# Whether R's own handling of formulas and data frames is at work.
in_formula_machinery <- function() {
  names <- vapply(sys.calls(), function(call) deparse(call[[1]], nlines = 1), "")
  any(grepl("^(stats|Matrix)::.*(formula|model)|^model.*default$|^recover_data.call", names))
}

observe <- function(call, variables) {
  seen <- list(warned = FALSE)
  note <- function(condition, ours) {
    is_clear <- inherits(condition, ours) || in_formula_machinery() ||
      grepl("is missing, with no default|^Some Pareto k", conditionMessage(condition))
    if (!is_clear) seen$fault <<- conditionMessage(condition)
  }
  printed <- textConnection("lines", "w", local = TRUE)
  sink(printed)
  setTimeLimit(elapsed = 20)
  on.exit({
    setTimeLimit()
    sink()
    close(printed)
  })
  value <- tryCatch(error = function(error) NULL, withCallingHandlers(
    eval(call, variables),
    error = function(error) note(error, "gausskl_error"),
    message = function(message) invokeRestart("muffleMessage"),
    warning = function(warning) {
      note(warning, "gausskl_warning")
      seen$warned <<- TRUE
      invokeRestart("muffleWarning")
    }
  ))
  c(seen, list(value = value, printed = textConnectionValue(printed)))
}

# The fields that hold a missing number, apart from those that only repeat the input.
fields_with_nan <- function(value, path = "") {
  if (is.double(value)) return(if (anyNA(value)) path)
  if (!is.list(value)) return(NULL)
  labels <- if (is.null(names(value))) character(length(value)) else names(value)
  kept <- !labels %in% c("data", "reading", "call")
  unlist(Map(fields_with_nan, unclass(value)[kept], paste0(path, "$", labels[kept])))
}

# The help gives these fields a missing value where they have no meaning, or overflow.
documented_nan <-
  "\\$(log_evidence.*|lik_(mean|sd)|kl|(d|published)_.*|prior_sd|df|posterior\\$aux)$"

# NULL if the outcome is sound; else what is wrong with it. `usual` is the outcome on good input.
find_fault <- function(call, variables, usual, may_be_nan = FALSE) {
  seen <- observe(call, variables)
  if (!is.null(seen$fault) || seen$warned || may_be_nan) return(seen$fault)
  if (length(seen$printed) > 0) {
    shows_nan <- function(outcome) any(grepl("\\b(NaN|NA)\\b", outcome$printed))
    return(if (shows_nan(seen) && !shows_nan(usual)) "prints NaN")
  }
  if (is.null(seen$value) || any(vapply(variables, identical, NA, seen$value))) return(NULL)
  fields <- setdiff(fields_with_nan(seen$value), fields_with_nan(usual$value))
  fields <- grep(documented_nan, fields, value = TRUE, invert = TRUE)
  if (length(fields) > 0) paste0("silent NaN in result", fields[1])
}

# One line for each call and fault, with the first few inputs that led to it.
expect_no_faults <- function(faults) {
  faults <- do.call(rbind, faults)
  groups <- if (!is.null(faults)) {
    split(faults[, 2], paste0(faults[, 1], ": ", gsub("[0-9]+|\\s*\n.*", "", faults[, 3])))
  }
  lines <- paste0(names(groups), " <- ", vapply(groups, toString, "", width = 90))
  testthat::expect(length(groups) == 0, paste(lines, collapse = "\n"))
}
