#!/usr/bin/env bash
# test-in-conda.sh OCTAVE_TARBALL: installs and tests that, and the copy of the R package in the
# current folder, inside a conda environment.
set -eu
tests=$(dirname "$0")/../tests
# conda-forge's mkoctfile remembers the compilers of the machine that built it.
compilers=$(uname -m)-conda-linux-gnu
export CC=$compilers-cc CXX=$compilers-c++ CXXLD=$compilers-c++

echo "Octave version: $(octave-config -v), with $(Rscript -e 'cat(R.version.string)')"
R CMD INSTALL --no-docs r-package

failed=0
# glibc then overwrites each block as it is freed, so a result that points there is visibly wrong.
MALLOC_PERTURB_=165 octave-cli -qH "$tests/octave/run_installed.m" "$1" "$tests"/../vignettes/*.m ||
  failed=1
Rscript "$tests/run.R" r-package/tests/testthat || failed=1
Rscript "$tests/run.R" "$tests/newest" || failed=1
OCTAVE_PATH=$(echo "$PWD"/installed/gausskl-*) Rscript "$tests/run.R" parity || failed=1
exit $failed
