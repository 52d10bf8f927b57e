# The stages of `./dev test` that try other hosts, compilers and libraries than the system's own.

# with_blas PACKAGE COMMAND...: runs the command on one of Debian's other builds of OpenBLAS.
with_blas() {
  unpack "$1"
  # OpenBLAS itself comes first, since its libblas and liblapack would load the system's.
  local libraries
  libraries=$(find "$root/build/unpacked/$1" -name 'lib*.so.[03]' | LC_ALL=C sort -r | xargs)
  # The loader only warns of a library that it cannot preload.
  grep "/$1/.*/libopenblas" <<<"$(LD_PRELOAD=$libraries ldd /bin/sh)"
  LD_PRELOAD=$libraries "${@:2}"
}

stage_blas() {
  command -v apt-get >/dev/null || skip "it needs Debian's packages of OpenBLAS"
  configure_in build/c --without-r --without-octave --disable-static
  make -s -C build/c tests/c/blas tests/c/operations
  build_r
  local package
  for package in libopenblas0-serial libopenblas0-openmp; do
    with_blas $package build/c/tests/c/blas
    with_blas $package Rscript tests/run.R r-package/tests/testthat/test-threads.R
  done
  # R and Octave themselves need 32-bit integers here, but all three builds share linalg/blas.c.
  with_blas libopenblas64-0-pthread build/c/tests/c/blas
  with_blas libopenblas64-0-pthread build/c/tests/c/operations
}

# Makevars.site names a compiler that lacks OpenMP, where R's own has it.
stage_site() {
  cd "$work/site"
  cat >compiler <<'END'
#!/bin/sh
case " $* " in *" -fopenmp "*) exit 1 ;; esac
exec clang "$@"
END
  chmod +x compiler
  printf 'CC = "%s"\nCFLAGS = -O0\n' "$PWD/compiler" >Makevars.site
  sh "$root/tools/copy-package.sh" r-package source
  export R_LIBS=$PWD R_MAKEVARS_SITE=$PWD/Makevars.site R_MAKEVARS_USER=/dev/null
  R CMD INSTALL --no-docs --no-byte-compile source
  OMP_NUM_THREADS=2 Rscript -e 'stopifnot(gausskl::gkl_threads() == 1, gausskl::kl_normal(2, 1, 0, 1) == 2)'
}

# import_library NAME FILE: a Windows import library with the names that a shared library here has.
import_library() {
  { echo EXPORTS && nm -D --defined-only -j --without-symbol-versions "$2"; } >"$1.def"
  x86_64-w64-mingw32-dlltool -d "$1.def" -D "$1.dll" -l "lib$1.a"
}

# The R package is compiled and linked for Windows by its Makevars.win, and the core for musl.
# Neither is run.
stage_cross() {
  cd "$work/cross"
  sh "$root/tools/copy-package.sh" r-package source
  cd source/src
  # The libraries' headers suit any system, but their neighbours do not.
  mkdir include
  ln -s "$(gsl-config --prefix)/include/gsl" /usr/include/suitesparse include
  local name flags="-Iinclude $STRICT_WARNINGS"
  for name in gsl gslcblas amd suitesparseconfig openblas; do
    import_library $name "$(cc -print-file-name=lib$name.so)"
  done
  import_library R "$(R RHOME)/lib/libR.so"
  make -s -f Makevars.win -f - CC=x86_64-w64-mingw32-gcc-posix SHLIB_OPENMP_CFLAGS=-fopenmp \
    BLAS_LIBS=-lopenblas gausskl.dll <<END
CFLAGS = -O2 \$(PKG_CPPFLAGS) \$(PKG_CFLAGS) $flags -isystem $(Rscript -e 'cat(R.home("include"))')
CFLAGS += -Wno-conversion # MinGW's isnan sets it off, as does the 32-bit long in GSL's interface
init.o: CFLAGS += -Wno-attributes # these headers of R's are configured for Linux
gausskl.dll: \$(OBJECTS) ; \$(CC) -shared -o \$@ \$^ -L. \$(PKG_LIBS) -lR
END
  find core -name '*.c' -print0 |
    xargs -0 -n 16 -P "$(getconf _NPROCESSORS_ONLN)" musl-gcc -Icore -fopenmp $flags -fsyntax-only
}

# Both packages' tests, and those of one against the other, in conda-forge's newest R and Octave.
stage_newest() {
  command -v micromamba >/dev/null || skip "micromamba is not installed"
  local prefix=$root/build/conda action=create octave_package
  [ ! -d "$prefix/conda-meta" ] || action=install
  micromamba $action -qy -p "$prefix" --override-channels -c conda-forge "${CONDA_PACKAGES[@]}"
  octave_package=$(tarball octave)
  cd "$work/newest"
  sh "$root/tools/copy-package.sh" r-package r-package
  sh "$root/tools/copy-package.sh" tests/parity parity
  mkdir library
  # The system's R libraries are built for another R.
  export R_LIBS=$PWD/library R_LIBS_USER=$PWD/library NOT_CRAN=true
  micromamba run -p "$prefix" bash "$root/tools/test-in-conda.sh" "$octave_package"
}
