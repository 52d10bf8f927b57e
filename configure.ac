AC_PREREQ([2.69])
dnl The version is stated in R's DESCRIPTION, which must be complete in a fresh clone.
AC_INIT([gausskl], m4_esyscmd_s([sed -n 's/^Version: //p' r-package/DESCRIPTION]))

# Autoconf takes anything named core for a crash dump, and would delete the sources.
rm () {
  for gkl_word do
    shift
    test "x$gkl_word" = xcore || set -- "$@" "$gkl_word"
  done
  command rm "$@"
}

AC_CONFIG_SRCDIR([core/gausskl.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([build-aux/m4])
m4_syscmd([sh tools/list-sources.sh])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])
AC_SUBST([CONFIGURE_DEPENDENCIES], ['$(top_srcdir)/r-package/DESCRIPTION'])

# The user's flags may make warnings fatal, which Autoconf's own test programs would not survive.
gkl_user_cflags=${CFLAGS-"-g -O2"}
CFLAGS=`echo " $gkl_user_cflags " | sed 's/ -Werror / /g'`

AC_PROG_CC
AM_PROG_AR
LT_INIT

AC_SEARCH_LIBS([dgemm_], [openblas blas], [], [AC_MSG_ERROR([a BLAS is required])])
AC_SEARCH_LIBS([dpotrf_], [lapack], [], [AC_MSG_ERROR([LAPACK is required])])

AC_ARG_ENABLE([openmp], [AS_HELP_STRING([--disable-openmp], [do not use threads])])
AC_ARG_ENABLE([libmvec], [AS_HELP_STRING([--disable-libmvec], [do not use glibc's vector maths])])
AC_SUBST([FEATURES], ["GKL_OPENMP=$enable_openmp GKL_LIBMVEC=$enable_libmvec"])
gkl_probed=`env $FEATURES CC="$CC" CPPFLAGS="$CPPFLAGS" CFLAGS="$CFLAGS" LDFLAGS="$LDFLAGS" \
  sh "$srcdir/core/probe.sh"` || AC_MSG_ERROR([GSL and SuiteSparse are required])
AC_SUBST([GKL_CFLAGS], [`echo "$gkl_probed" | sed -n 1p`])
AC_SUBST([GKL_LIBS], [`echo "$gkl_probed" | sed -n 2p`])
AS_CASE([" $GKL_CFLAGS "], [*" -fopenmp "*], [gkl_openmp=yes], [gkl_openmp=no])
AS_CASE([$GKL_CFLAGS], [*GKL_HAVE_LIBMVEC*], [gkl_libmvec=yes], [gkl_libmvec=no])
CFLAGS=$gkl_user_cflags

dnl GKL_HOST(option, conditional, program): build for a host if its program is there.
AC_DEFUN([GKL_HOST], [
  AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1], [do not build the $1 package])])
  AS_IF([test "x$with_$1" != xno], [AC_CHECK_PROG([found_$1], [$3], [yes], [no])], [found_$1=no])
  AS_IF([test "x$with_$1$found_$1" = xyesno], [AC_MSG_ERROR([$3 was not found])])
  AM_CONDITIONAL([$2], [test "x$found_$1" = xyes])
])
GKL_HOST([r], [HAVE_R], [R])
GKL_HOST([octave], [HAVE_OCTAVE], [mkoctfile])

AC_CONFIG_FILES([Makefile gausskl.pc])
AC_OUTPUT

AC_MSG_NOTICE([gausskl $PACKAGE_VERSION will be built with

  C library       yes, on GSL, SuiteSparse and $LIBS
  OpenMP          $gkl_openmp
  libmvec         $gkl_libmvec
  R package       $found_r
  Octave package  $found_octave
])
