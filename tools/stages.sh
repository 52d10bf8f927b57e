# The stages of `./dev test`. Each stands alone, and works under build/test.

STAGES=(lint c sanitize r octave parity safety clang plain blas site cross newest git distcheck)
work=$root/build/test

# A stage that cannot run here ends with this. The number is Automake's for a skipped test.
SKIPPED=77
skip() {
  echo "$1"
  exit $SKIPPED
}

# tarball r|octave: makes that package's tarball, and prints its path.
tarball() {
  quietly make -C build/dist "$1-dist" >&2
  case $1 in
  r) ls -t "$root"/build/dist/gausskl_*.tar.gz ;;
  octave) ls -t "$root"/build/dist/gausskl-octave-*.tar.gz ;;
  esac | sed -n 1p
}

stage_lint() { lint; }

# The C library, with warnings as errors; then a program that finds it through pkg-config.
stage_c() {
  configure_in build/strict --without-r --without-octave --disable-static --prefix="$work/c" \
    CFLAGS="-g -O2 $STRICT_WARNINGS"
  make -k -s -C build/strict check install VERBOSE=1
  make -s -C build/strict installcheck
}

stage_sanitize() {
  configure_in build/sanitize --without-r --without-octave --disable-shared \
    CFLAGS='-g -O1 -fsanitize=address,undefined -fno-sanitize-recover=all'
  ASAN_OPTIONS=allocator_may_return_null=1 make -s -C build/sanitize check VERBOSE=1
}

# Runs the tests, examples and vignettes. Any note fails too; the checks that need a network are off.
# Debugging and local symbols are most of the shared library, and are not counted in the installed size.
stage_r() {
  local package
  package=$(tarball r)
  cd "$work/r"
  _R_CHECK_CRAN_INCOMING_=false _R_CHECK_CRAN_INCOMING_REMOTE_=false _R_CHECK_SYSTEM_CLOCK_=false \
    _R_CHECK_TESTS_NLINES_=0 _R_SHLIB_STRIP_=true R_STRIP_SHARED_LIB='strip -x' NOT_CRAN=true \
    R CMD check --as-cran --no-manual "$package"
  grep '^\[ FAIL' gausskl.Rcheck/tests/testthat.Rout | tail -n 1
  grep -q '^Status: OK' gausskl.Rcheck/00check.log
}

stage_octave() {
  local package
  package=$(tarball octave)
  cd "$work/octave"
  octave-cli -qH "$root/tests/octave/run_installed.m" "$package" "$root"/vignettes/*.m
}

stage_parity() { ./dev parity; }

stage_safety() { ./dev safety; }

# The R package's tests, on a copy built with other settings.
test_r_variant() {
  export R_LIBS=$work/$1:$R_LIBS
  sh tools/copy-package.sh r-package "$work/$1/source"
  R CMD INSTALL --no-docs "$work/$1/source"
  Rscript tests/run.R "$work/$1/source/tests/testthat"
}

stage_clang() {
  echo 'CC = clang' >"$work/clang/Makevars"
  R_MAKEVARS_USER=$work/clang/Makevars test_r_variant clang
}

# Neither OpenMP nor libmvec.
stage_plain() {
  GKL_OPENMP=no GKL_LIBMVEC=no test_r_variant plain
  OMP_NUM_THREADS=2 Rscript -e 'stopifnot(gausskl::gkl_threads() == 1)'
}

# From a repository that holds the working tree, so that uncommitted changes count.
stage_git() {
  git init -q "$work/git/source"
  local git=(git --git-dir="$work/git/source/.git" --work-tree="$root")
  "${git[@]}" add -A
  "${git[@]}" -c user.name=test -c user.email=test commit -qm 'Copy the working tree'
  cd "$work/git"
  export R_LIBS=$PWD
  Rscript -e 'url <- paste0("file://", getwd(), "/source")' \
    -e 'remotes::install_git(url, subdir = "r-package", git = "external", dependencies = FALSE)'
  Rscript -e 'library(gausskl); source(system.file("demo", "pima.R", package = "gausskl"))'
}

# In a copy, and configured in place, where Autoconf could take core/ for a crash dump.
stage_distcheck() {
  make -s -C build/dist distdir distdir="$work/distcheck/tree"
  cd "$work/distcheck/tree"
  autoreconf -i
  ./configure
  test -f core/gausskl.h -a ! -e confdefs.h
  make -s distcheck VERBOSE=1
}

run_stages() {
  local passed=0 failed=0 skipped=0 stage start status
  [ $# -gt 0 ] || set -- "${STAGES[@]}"
  for stage; do
    if ! declare -F "stage_$stage" >/dev/null; then
      echo "There is no stage $stage. The stages are: ${STAGES[*]}" >&2
      return 2
    fi
  done
  # R CMD check needs a UTF-8 locale, and a bare machine has only this one.
  export LC_ALL=C.UTF-8 TZ=UTC
  configure_in build/dist
  for stage; do
    [ ! -d "$work/$stage" ] || chmod -R u+w "$work/$stage"
    rm -rf "${work:?}/$stage"
    mkdir -p "$work/$stage"
    printf '%-10s ' "$stage"
    start=$SECONDS
    # Inside an `if`, bash would ignore -e.
    set +e
    (
      set -e
      shopt -s nullglob inherit_errexit
      "stage_$stage"
    ) >"$work/$stage.log" 2>&1 </dev/null
    status=$?
    set -e
    if [ $status = 0 ]; then
      passed=$((passed + 1))
      echo "ok      $((SECONDS - start)) s"
      grep -E '^(\[ FAIL|Octave [a-z]+:|# PASS)' "$work/$stage.log" | uniq | sed 's/^/           /' || true
    elif [ $status = $SKIPPED ]; then
      skipped=$((skipped + 1))
      echo "skipped: $(tail -n 1 "$work/$stage.log")"
    else
      failed=$((failed + 1))
      echo "FAILED  $((SECONDS - start)) s; the end of build/test/$stage.log:"
      grep -Ev ' -MMD |^checking |^  CC| \.\.\. OK$' "$work/$stage.log" | tail -n 80 || true
    fi
  done
  echo "$passed passed, $failed failed, $skipped skipped"
  [ $failed = 0 ]
}
