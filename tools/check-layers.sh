#!/bin/sh
# Checks the structure of the core, which docs/architecture.md describes. Run from the project's root.
set -eu
cd core

# Each layer may include only those before it.
NUMERICAL='base special linalg closed sites quadrature families model forms inference posterior
  hyper fit predict correct gp audit invert'
EDGE='request record report api'

files=$(find . -name '*.[ch]' | sed 's|^\./||' | sort)
failed=0

NUMERICAL=$NUMERICAL EDGE=$EDGE awk '
  function complain(text) { print "core/" FILENAME ":" FNR ": " text; failed = 1 }
  function layer_of(path) { return sub("/.*", "", path) ? path : "base" }
  # One file may define a name on both sides of an #if.
  function define(name) {
    if (name in home && home[name] != FILENAME) complain(name " is also defined in core/" home[name])
    home[name] = FILENAME
  }
  BEGIN {
    last_numerical = split(ENVIRON["NUMERICAL"], layers)
    for (k = split(ENVIRON["NUMERICAL"] " " ENVIRON["EDGE"], layers); k > 0; k--) rank[layers[k]] = k
  }
  FNR == 1 {
    own = rank[layer_of(FILENAME)]
    if (!own) complain("its folder is not a layer")
    is_sealed = own > 1 && own <= last_numerical
    opening = ""
  }
  /^#include "/ {
    split($0, quoted, "\"")
    # Operations that make wording live in report/, and take their prototypes from the one list.
    is_prototypes = quoted[2] == "api/operations.h" && own == rank["report"]
    if (rank[layer_of(quoted[2])] > own && !is_prototypes) complain(quoted[2] " is in a later layer")
  }
  is_sealed && /gkl_value([^a-z_]|$)|"base\/(value|arguments)\.h"/ {
    complain("a numerical layer must not see a gkl_value")
    is_sealed = 0
  }
  /^(}|typedef) / && match($0, /gkl_[a-z0-9_]+;/) { define(substr($0, RSTART, RLENGTH - 1)) }
  /^typedef / && match($0, /gkl_[a-z0-9_]+\(/) { define(substr($0, RSTART, RLENGTH - 1)) }
  /^#define GKL_/ && !/GKL_OPERATION/ { sub(/\(.*/, "", $2); define($2) }
  /^enum / {
    for (rest = $0; match(rest, /[{,] GKL_[A-Z0-9_]+/); rest = substr(rest, RSTART + RLENGTH))
      define(substr(rest, RSTART + 2, RLENGTH - 2))
  }
  # A function is defined where a declaration from the first column reaches a brace.
  opening != "" || /^[A-Za-z_]/ { opening = opening $0 }
  opening ~ /[{;=]/ {
    if (opening ~ /^[^{;=]*\) *[{]/ && match(opening, /^[^(]*gkl_[a-z0-9_]+\(/)) {
      name = substr(opening, 1, RLENGTH - 1)
      sub(/.*[ *]/, "", name)
      define(name)
    }
    opening = ""
  }
  END { exit failed }
' $files || failed=1

# tsort names the files of any cycle of includes.
grep -H '^#include "' $files | sed 's/:#include "/ /; s/".*//' | tsort >/dev/null || failed=1
exit $failed
