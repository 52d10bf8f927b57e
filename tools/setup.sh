# The system packages, for ./dev.

# Debian's names for the R package's Suggests, less those that are part of R.
suggested_packages() {
  awk '/^[^ ]/ { inside = sub(/^Suggests:/, "") } inside' r-package/DESCRIPTION |
    sed 's/([^)]*)//g' | tr 'A-Z, ' 'a-z\n\n' |
    grep -Evx '|compiler|graphics|grdevices|grid|methods|parallel|splines|stats|tools|utils' |
    sed 's/^/r-cran-/'
}

DEMO_PACKAGES=(build-essential gfortran libgsl-dev libopenblas-dev r-base-dev r-cran-mass
  r-cran-matrix octave octave-dev)
TEST_PACKAGES=("${DEMO_PACKAGES[@]}" autoconf automake libtool pkgconf git ccache devscripts
  clang clang-format clang-tidy libomp-dev pandoc qpdf gnuplot-nox fonts-dejavu-core
  fonts-freefont-otf ghostscript texinfo
  r-cran-{lintr,remotes,jsonlite,processx,withr} $(suggested_packages))
BENCH_PACKAGES=("${DEMO_PACKAGES[@]}" octave-statistics
  r-cran-{quantreg,glmnet,kernlab,mlbench,rstanarm,rcppeigen,bh})
BENCH_FROM_CRAN='c("fastglm", "speedglm")'

install_missing() {
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu. Make sure that you have the equivalents of: $*"
    return
  fi
  local missing=() package as_root=()
  for package in $(printf '%s\n' "$@" | sort -u); do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  echo "Installing system packages: ${missing[*]}"
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600)
  quietly "${apt[@]}" update
  quietly "${apt[@]}" install -y --no-install-recommends "${missing[@]}"
}

set_up() {
  case $1 in
  demo) install_missing "${DEMO_PACKAGES[@]}" ;;
  test) install_missing "${TEST_PACKAGES[@]}" ;;
  bench)
    install_missing "${BENCH_PACKAGES[@]}"
    # fastglm needs a newer Rcpp than Debian 12 has.
    Rscript -e "absent <- setdiff($BENCH_FROM_CRAN, rownames(installed.packages()))" \
      -e 'if (length(absent)) install.packages(c("Rcpp", absent))'
    ;;
  *)
    usage >&2
    return 2
    ;;
  esac
}
