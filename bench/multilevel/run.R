# Rscript bench/multilevel/run.R [--quick] [--threads=N] [ROW...]: times multilevel models and
# smooths beside their peers, with each tool's error. The rows are those of models.R, and `growth`.
library(gausskl)
source("bench/measure.R")
source("bench/report.R")
source("bench/multilevel/models.R")

given <- commandArgs(trailingOnly = TRUE)
is_threads <- startsWith(given, "--threads=")
if (any(is_threads)) gkl_threads(as.integer(sub(".*=", "", given[is_threads][1])))
budget <- if ("--quick" %in% given) 0.15 else 1
known <- c(names(models), "growth")
rows <- setdiff(given[!is_threads], "--quick")
if (!all(rows %in% known)) stop("The rows are: ", toString(known), call. = FALSE)
if (length(rows) == 0) rows <- known
references <- read.csv("bench/multilevel/references.csv")

# The coefficients and then the group sds, named as in the references.
estimates <- function(fit, scope) {
  if (inherits(fit, "GPModel")) {
    sds <- sqrt(rbind(fit$get_cov_pars())[1, ])
    names <- c(colnames(scope$x), paste(names(scope$groups), "(Intercept)"))
    return(setNames(c(rbind(fit$get_coef())[1, ], sds), names))
  }
  part <- function(x) if (inherits(fit, "glmmTMB")) x$cond else x
  sds <- lapply(part(VarCorr(fit)), attr, "stddev")
  names <- unlist(Map(paste, names(sds), lapply(sds, names)))
  c(unlist(part(fixef(fit))), setNames(unlist(sds), names))
}

error_of <- function(row, fit, scope) {
  if (!is.null(scope$truth)) {
    return(sprintf("%.4f rms from the true curves", sqrt(mean((predict(fit) - scope$truth)^2))))
  }
  reference <- references[references$model == row, ]
  if (nrow(reference) == 0) {
    return("")
  }
  errors <- abs(estimates(fit, scope)[reference$name] - reference$value) / reference$sd
  is_sd <- grepl(" ", reference$name)
  sprintf("%.2f; %.2f", max(errors[!is_sd]), max(errors[is_sd]))
}

print_row <- function(...) cat("|", paste(c(...), collapse = " | "), "|\n")

time_row <- function(row) {
  model <- models[[row]]
  set.seed(1)
  scope <- list2env(c(eval(model$setup), fit = NA))
  codes <- c(gausskl = model$ours, model$peers)
  for (tool in names(codes)) {
    package <- if (tool == "bam") "mgcv" else tool
    if (!suppressWarnings(requireNamespace(package, quietly = TRUE))) {
      print_row(row, tool, "not installed", character(4))
      next
    }
    timed <- bquote(fit <<- .(codes[[tool]]))
    result <- try(suppressWarnings(measure(timed, scope, budget)), silent = tool != "gausskl")
    if (inherits(result, "try-error")) {
      print_row(row, tool, "failed", character(4))
      next
    }
    if (tool == "gausskl") ours <- result$seconds
    ratio <- result$seconds / ours
    target <- c(model[[if (tool == "gpboost") "gpboost_target" else "target"]], NA)[1]
    is_peer <- tool != "gausskl"
    print_row(
      row, tool, format_seconds(result$seconds), if (is_peer) paste0(signif(ratio, 3), "x") else "",
      if (is_peer && !is.na(target)) paste0(target, "x", if (ratio < target) " **missed**") else "",
      round(result$megabytes), error_of(row, scope$fit, scope)
    )
  }
}

# Each size has a process of its own, so that memory which one has freed cannot serve the next.
time_growth <- function() {
  cat("\n")
  print_row("Groups of 10 binary rows", "Time", "Growth", "Peak MB", "Growth")
  print_row(rep("---", 5))
  last <- NULL
  for (count in c(1e3, 1e4, 1e5)) {
    code <- bquote({
      library(gausskl)
      gkl_threads(.(gkl_threads()))
      source("bench/measure.R")
      source("bench/multilevel/models.R")
      set.seed(1)
      scope <- list2env(logistic_groups(.(count)))
      # A process's first fit also pays for its fresh pages, which the small sizes never time.
      runs <- replicate(4, unlist(measure(models$million$ours, scope, .(budget) / 4)))
      cat(median(runs[1, -1]), runs[2, 1])
    })
    output <- system2(file.path(R.home("bin"), "Rscript"), "-", TRUE, input = deparse(code))
    cost <- scan(text = output, quiet = TRUE)
    growth <- if (is.null(last)) c("", "") else sprintf("%.1fx", cost / last)
    if (!is.null(last)) growth <- paste0(growth, ifelse(cost > 12 * last, " **over 12x**", ""))
    print_row(sprintf("%d", count), format_seconds(cost[1]), growth[1], round(cost[2]), growth[2])
    last <- cost
  }
}

cat(sprintf("Threads: %d. %s.\n\n", gkl_threads(), R.version.string))
if (any(rows != "growth")) {
  cat("Errors are the largest, in posterior sds: of a coefficient; of a group sd.\n\n")
  print_row("Model", "Tool", "Time", "Over ours", "Target", "Peak MB", "Error")
  print_row(rep("---", 7))
}
for (row in setdiff(rows, "growth")) time_row(row)
if ("growth" %in% rows) time_growth()
