# The linters, for ./dev.

# files_like PATTERN [FILE...]: those of the files, or of the whole project, that match.
files_like() {
  local pattern=$1
  shift
  if [ $# = 0 ]; then
    find bench core octave r-package tests tools vignettes -type f -not -path '*/objects/*' | sort
  else
    printf '%s\n' "$@"
  fi | { grep -E "$pattern" || true; }
}

# Each host's glue needs that host's headers, whose own warnings are not ours.
lint_c_file() {
  local flags="-Icore $GKL_CFLAGS $STRICT_WARNINGS" host=
  case $1 in
  r-package/*) host="-DR_NO_REMAP $(R CMD config --cppflags)" ;;
  octave/*) host=$(mkoctfile -p INCFLAGS) ;;
  esac
  flags="$flags $(sed -E 's/(^| )-I/ -isystem /g' <<<"$host")"
  gcc $flags -fsyntax-only "$1" &&
    clang-tidy --quiet "$1" -- ${flags/-Werror} 2> >(grep -v 'generated\.$' >&2)
}

lint() {
  local failed=0
  [ $# != 0 ] || sh tools/check-layers.sh || failed=1
  GKL_CFLAGS=$(sh core/probe.sh | sed -n 1p)
  export GKL_CFLAGS STRICT_WARNINGS
  export -f lint_c_file
  files_like '\.[ch]$' "$@" | xargs -r clang-format --dry-run -Werror || failed=1
  files_like '\.c$' "$@" |
    xargs -r -n 1 -P "$(getconf _NPROCESSORS_ONLN)" bash -c 'lint_c_file "$0"' || failed=1
  files_like '\.m$' "$@" | xargs -r octave-cli -qH tools/lint_octave.m || failed=1
  local r_files
  r_files=$(files_like '\.(R|Rmd)$' "$@")
  # lintr looks up the package's own functions in the installed copy.
  [ -z "$r_files" ] || { build_r && Rscript tools/lint.R $r_files; } || failed=1
  return $failed
}
