# Rscript bench/calibration.R [PROBLEMS]: how often the default's central intervals cover
# coefficients that were drawn from the prior, on 5 to 100 rows, beside those of the plain Gaussian.
library(gausskl)
source("r-package/tests/testthat/helper-calibration.R")

seeds <- seq_len(as.integer(c(commandArgs(trailingOnly = TRUE), 8000)[1]))
runs <- list(auto = run_calibration(seeds), kl = run_calibration(seeds, "kl"))
coverage <- function(rows) {
  share <- function(column) sprintf("%.1f (%.1f)", 100 * mean(column), 100 * se(column))
  se <- function(column) sd(column) / sqrt(length(column))
  c(
    `50%` = share(runs$auto$half[rows]), `95%` = share(runs$auto$most[rows]),
    warned = sum(runs$auto$warned[rows]),
    `kl 50%` = share(runs$kl$half[rows]), `kl 95%` = share(runs$kl$most[rows])
  )
}
groups <- c(
  split(seeds, runs$auto$family), split(seeds, paste(runs$auto$prior, "prior")), list(all = seeds)
)
print(t(vapply(groups, coverage, character(5))), quote = FALSE)
cat("Percentages, with Monte Carlo standard errors.\n")
