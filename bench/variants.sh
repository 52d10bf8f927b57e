#!/usr/bin/env bash
# Repeats the main R rows on one thread, without AVX-512, and with Debian's reference BLAS, and prints
# a table of times and speed-ups. The peers keep their threads, but share the BLAS.
set -euo pipefail
cd "$(dirname "$0")/.."
out=$PWD/bench/results/variants
rows='^R (closed forms (kl_normal|kl_prior|error_rates) 1e6|fit gkl_fit, logit (532|1e4|1e5|2e4)'
rows+='|families gkl_fit, (gaussian|poisson|student)|gaussian processes gkl_gp probit kl)'

install() {
  rm -rf "${out:?}/$1"
  mkdir -p "$out/$1"
  sh tools/copy-package.sh r-package "$out/$1/source"
  echo "CPPFLAGS = $2" >"$out/$1/Makevars"
  R_MAKEVARS_USER=$out/$1/Makevars R CMD INSTALL --no-docs -l "$out/$1" "$out/$1/source" >/dev/null 2>&1
}
run() { R_LIBS=$out/$1 Rscript bench/run.R --quick "$rows" --out="$out/$2" "${@:3}" >/dev/null; }

install usual ''
install narrow -DGKL_NO_AVX512
libraries=/usr/lib/$(cc -dumpmachine)
run usual 'As usual'
run usual 'One thread' --threads=1
run narrow 'AVX2 only'
R_LD_LIBRARY_PATH=$libraries/blas:$libraries/lapack:$(R RHOME)/lib run usual 'Reference BLAS'

Rscript - "$out" <<'END'
source("bench/report.R")
variants <- c("As usual", "One thread", "AVX2 only", "Reference BLAS")
cells <- sapply(variants, function(variant) {
  timings <- read.csv(file.path(commandArgs(TRUE), variant, "timings.csv"), colClasses = c(size = "character"))
  key <- paste0(timings$name, ", ", timings$size)
  sapply(split(timings, factor(key, unique(key))), function(row) {
    with(as.list(summarise_row(row)), paste0(Time, " (", `Speed-up`, ")"))
  })
})
cells <- rbind(c("Row", variants), "---", cbind(rownames(cells), cells))
writeLines(paste("|", apply(cells, 1, paste, collapse = " | "), "|"))
END
