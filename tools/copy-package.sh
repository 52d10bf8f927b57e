#!/bin/sh
# copy-package.sh FOLDER DESTINATION: a fresh, writable copy of one of the project's folders, with
# its links followed and without what earlier builds left there.
set -eu
root=$(dirname "$0")/..
rm -rf "$2"
mkdir -p "$2"
tar chf - -C "$root/$1" --exclude=objects --exclude=.deps --exclude=.libs --exclude=.dirstamp \
  --exclude='*.o' --exclude='*.lo' --exclude='*.so' --exclude='*.mex' --exclude=Makevars . |
  tar xf - -C "$2"
chmod -R u+w "$2"

if [ "$1" = octave ]; then
  version=$(sed -n 's/^Version: //p' "$root/r-package/DESCRIPTION")
  sed -e "s/@VERSION@/$version/" -e "s/@DATE@/$(date -u +%F)/" "$2/DESCRIPTION.in" >"$2/DESCRIPTION"
  rm "$2/DESCRIPTION.in"
  # `pkg test` looks among the installed files for names that end in -tst.
  mv "$2/tests" "$2/inst/tests"
  for file in "$2"/inst/tests/*.tst; do mv "$file" "${file%.tst}-tst"; done
  [ ! -f "$root/NEWS.md" ] || cp "$root/NEWS.md" "$2/NEWS"
elif [ "$1" = r-package ] && [ -f "$root/NEWS.md" ]; then
  cp "$root/NEWS.md" "$2/NEWS.md"
fi
