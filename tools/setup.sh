# The system packages, for ./dev.

# Debian's names for the R package's Suggests, less those that are part of R.
suggested_packages() {
  awk '/^[^ ]/ { inside = sub(/^Suggests:/, "") } inside' r-package/DESCRIPTION |
    sed 's/([^)]*)//g' | tr 'A-Z, ' 'a-z\n\n' |
    grep -Evx '|compiler|graphics|grdevices|grid|methods|parallel|splines|stats|tools|utils' |
    sed 's/^/r-cran-/'
}

DEMO_PACKAGES=(build-essential gfortran libgsl-dev libsuitesparse-dev libopenblas-dev r-base-dev r-cran-mass
  r-cran-matrix octave octave-dev)
TEST_PACKAGES=("${DEMO_PACKAGES[@]}" autoconf automake libtool pkgconf git ccache devscripts
  clang clang-format clang-tidy libomp-dev pandoc qpdf gnuplot-nox fonts-dejavu-core
  fonts-freefont-otf ghostscript texinfo gcc-mingw-w64-x86-64-posix musl-tools
  r-cran-{lintr,remotes,jsonlite,processx,withr} $(suggested_packages))
BENCH_PACKAGES=("${DEMO_PACKAGES[@]}" octave-statistics
  r-cran-{ordinal,pscl,glmmtmb,quantreg,glmnet,kernlab,mlbench,rstanarm,rcppeigen,bh})
BENCH_FROM_CRAN='c("fastglm", "speedglm", "betareg")'

# For the stage `newest`. Octave's mkoctfile and R both build with conda-forge's own compilers.
CONDA_PACKAGES=(octave r-base gsl suitesparse c-compiler cxx-compiler pkg-config make
  r-{testthat,mass,matrix,data.table,emmeans,loo,posterior,generics,broom,tibble,rstantools}
  r-{bayesplot,jsonlite,processx,withr,marginaleffects,collapse,parameters,performance}
  r-{bayestestr,ggeffects,insight,sandwich,ggplot2,lme4,survival})

apt_get() {
  local as_root=()
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  quietly "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600 "$@"
}

# unpack PACKAGE: puts its files under build/unpacked/PACKAGE. To install a second BLAS instead could
# make it the whole system's.
unpack() {
  local folder=$root/build/unpacked/$1
  [ ! -d "$folder/usr" ] || return 0
  mkdir -p "$folder"
  (
    cd "$folder"
    apt-get -qq download "$1" || { apt_get update && apt-get -qq download "$1"; }
    dpkg-deb -x ./*.deb .
  )
}

install_missing() {
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu. Make sure that you have the equivalents of: $*"
    return
  fi
  local missing=() package
  for package in $(printf '%s\n' "$@" | sort -u); do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  echo "Installing system packages: ${missing[*]}"
  apt_get update
  apt_get install -y --no-install-recommends "${missing[@]}"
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
