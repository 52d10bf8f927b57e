#!/bin/sh
# Finds the flags that the core needs, for all three builds: the C library, R's and Octave's.
# Prints one line of compiler flags, then one of libraries, BLAS and LAPACK apart.
#
# It reads CC, CPPFLAGS, CFLAGS, LDFLAGS and OPENMP_CFLAGS (the flag to try). GKL_OPENMP=no and
# GKL_LIBMVEC=no turn those features off.
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# links BODY FLAGS...: whether a program with that body builds.
links() {
  printf '%s\n' "$1" >"$work/probe.c"
  shift
  ${CC:-cc} ${CPPFLAGS-} ${CFLAGS-} ${LDFLAGS-} "$work/probe.c" -o "$work/probe" "$@" \
    >/dev/null 2>&1
}
plain='int main(void) { return 0; }'

if ! flags=$(gsl-config --cflags); then
  echo "gausskl needs the GNU Scientific Library (libgsl-dev, gsl-devel or gsl)." >&2
  exit 1
fi
libs=$(gsl-config --libs)
# Naming the system's own folder would reorder the search for headers.
[ "$flags" != -I/usr/include ] || flags=

# Of SuiteSparse, only the ordering AMD is used. A static copy needs the second library too.
amd='#if __has_include(<suitesparse/amd.h>)
#include <suitesparse/amd.h>
#else
#include <amd.h>
#endif
int main(void) { return amd_order(0, 0, 0, 0, 0, 0); }'
if links "$amd" $flags $libs -lamd; then
  libs="$libs -lamd"
elif links "$amd" $flags $libs -lamd -lsuitesparseconfig -lm; then
  libs="$libs -lamd -lsuitesparseconfig"
else
  echo "gausskl needs SuiteSparse (libsuitesparse-dev, suitesparse-devel or suite-sparse)." >&2
  exit 1
fi

# The first two let loops with sqrt and with selects become vector code; neither changes a result.
# Octave's errors and interrupts pass through the core as exceptions.
for flag in -fno-math-errno -fno-trapping-math -fexceptions -fvisibility=hidden; do
  if links "$plain" -Werror $flag; then flags="$flags $flag"; fi
done

openmp=${OPENMP_CFLAGS--fopenmp}
if [ "${GKL_OPENMP-}" != no ] && [ -n "$openmp" ] && links '#include <omp.h>
int main(void) { return omp_get_num_procs() < _OPENMP; }' $openmp; then
  flags="$flags $openmp"
  libs="$openmp $libs"
elif links "$plain" -Werror -fopenmp-simd; then
  flags="$flags -fopenmp-simd"
fi

# These three came last to glibc, in 2.35.
if [ "${GKL_LIBMVEC-}" != no ] && links 'void _ZGVdN4v_erfc(void), _ZGVdN4v_log1p(void),
  _ZGVdN4v_expm1(void);
int main(void) { _ZGVdN4v_erfc(); _ZGVdN4v_log1p(); _ZGVdN4v_expm1(); }' -lmvec -lm; then
  flags="$flags -DGKL_HAVE_LIBMVEC"
  libs="$libs -lmvec"
fi
# Unless -gz compresses it, the debugging data would be most of the installed package.
for flag in -ldl -gz; do
  if links "$plain" -Werror $flag; then libs="$libs $flag"; fi
done

echo $flags
echo $libs
