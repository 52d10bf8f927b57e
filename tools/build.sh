# Incremental builds, for ./dev.

STRICT_WARNINGS='-Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Werror'

# Shows a command's output only if it fails, or as far as it holds compiler warnings.
quietly() {
  local output
  if ! output=$("$@" 2>&1); then
    grep -v -e " -MMD " <<<"$output"
    return 1
  fi
  grep -A4 ': warning:' <<<"$output" || true
}

build_r() { quietly R CMD INSTALL --no-test-load --no-staged-install --no-lock r-package; }

build_octave() { quietly make -s -C octave/src; }

# configure_in FOLDER OPTION...: once made, a folder keeps itself up to date.
configure_in() {
  local folder=$1
  shift
  [ -x configure ] || quietly autoreconf -i
  if [ -f config.status ]; then
    echo "Running \`make distclean\`: Autoconf cannot build apart from a tree configured in place."
    quietly make distclean
  fi
  mkdir -p "$folder"
  [ -f "$folder/Makefile" ] || (cd "$folder" && quietly ../../configure "$@")
}

test_c() {
  configure_in build/c --without-r --without-octave --disable-static
  local programs=("${@%.c}")
  quietly make -s -C build/c "${programs[@]:-check}"
  for program in "${programs[@]}"; do "build/c/$program"; done
}
