#!/bin/sh
# Writes Automake's lists of files, which Automake cannot find for itself.
set -eu
list=build-aux/sources.am

files() {
  find "$@" \( -name objects -o -name results -o -name html -o -name .deps -o -name .libs \) -prune \
    -o -type f -print | LC_ALL=C sort |
    grep -Ev '\.(l?o|so|mex|log|trs|dirstamp)$|/Makevars$|Rplots\.pdf$|problems\.rds$|^tests/c/[^.]*$|~$'
}
assign() { awk -v name="$1" 'BEGIN { printf "%s =", name } { printf " \\\n  %s", $0 } END { print "" }'; }

compiled='\.(c|h|def)$'
links='^(r-package/(src/core|vignettes)/|octave/(src/core/|COPYING|inst/examples/octave_tour))'
text=$(
  files core | grep -E "$compiled" | assign CORE_FILES
  files r-package vignettes | grep -Ev "$links" | assign R_FILES
  files octave | grep -Ev "$links" | assign OCTAVE_FILES
  files $(ls -d .ci .clang-* .gitignore CITATION* ./*.md bench core dev docs tests tools 2>/dev/null) |
    sed 's|^\./||' | grep -Ev "^core/.*$compiled|^tests/c/.*\.c$" | assign OTHER_FILES
  files tests/c | sed -n 's/\.c$//p' | assign check_PROGRAMS
)
if [ "$text" != "$(cat $list 2>/dev/null)" ]; then
  mkdir -p build-aux/m4
  printf '%s\n' "$text" >$list
fi
