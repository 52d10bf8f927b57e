# Times gausskl beside its peers, in R and Octave. Run it by `./dev bench`; see bench/README.md.
source("bench/measure.R")
source("bench/report.R")

given <- commandArgs(trailingOnly = TRUE)
option <- function(name, default) {
  prefix <- paste0("--", name, "=")
  c(substring(given[startsWith(given, prefix)], nchar(prefix) + 1), default)[1]
}
unknown <- grep("^--(quick$|threads=|out=)|^[^-]", given, invert = TRUE, value = TRUE)
if (length(unknown)) stop("Unknown option: ", unknown[1], call. = FALSE)
pattern <- c(given[!startsWith(given, "--")], ".")[1]
threads <- as.integer(option("threads", 0))
budget <- if ("--quick" %in% given) 0.15 else 1
out <- option("out", "bench/results")

library(gausskl)
gkl_threads(threads)
timings <- list()

# The packages that the code names by `::` and that are not installed.
missing_packages <- function(code) {
  words <- all.names(code)
  named <- unique(words[which(words == "::") + 1])
  named[!vapply(named, requireNamespace, NA, quietly = TRUE)]
}

bench <- function(group, name, size, ours, peers = list(), setup = NULL, limit = NULL,
                  target = NA) {
  title <- paste("R", group, name, size)
  if (!grepl(pattern, title, perl = TRUE)) return(invisible())
  message(title)
  can_run <- function(label, code) {
    absent <- missing_packages(code)
    if (length(absent)) message("  skipped ", label, ", which needs ", toString(absent))
    !length(absent)
  }
  if (!can_run("the row", substitute(list(setup, ours)))) return(invisible())
  data <- new.env(parent = parent.frame())
  set.seed(1)
  eval(substitute(setup), data)
  codes <- c(list(ours = substitute(ours)), peers, limit = substitute(limit))
  for (label in names(codes)) {
    if (!can_run(label, codes[[label]])) next
    timings[[length(timings) + 1]] <<- data.frame(
      host = "R", group, name, size = as.character(size), target, label,
      measure(codes[[label]], data, budget)
    )
  }
}

for (file in Sys.glob("bench/cases/*.R")) source(file, local = new.env())

if (!startsWith(pattern, "^R") && nzchar(Sys.which("octave-cli"))) {
  exchange <- tempfile()
  Sys.setenv(GKL_BENCH_PATTERN = pattern, GKL_BENCH_BUDGET = budget, GKL_BENCH_FILE = exchange)
  status <- system2("octave-cli", c("-qH", "bench/octave/run_cases.m", threads))
  if (status != 0) stop("An Octave case failed.", call. = FALSE)
  if (file.exists(exchange)) {
    columns <- c("host", "group", "name", "size", "target", "label", "seconds", "megabytes")
    timings <- c(timings, list(read.delim(
      exchange, header = FALSE, quote = "", col.names = columns, colClasses = c(size = "character")
    )))
  }
}

if (!length(timings)) stop("No row matches ", pattern, call. = FALSE)
write_report(do.call(rbind, timings), out, gkl_threads())
