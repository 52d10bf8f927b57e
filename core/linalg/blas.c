#include "linalg/blas.h"
#include "base/simd.h"
#include "base/threads.h"

#include <gsl/gsl_matrix.h>
#include <stdint.h>
#include <string.h>

/* A BLAS has integers of 32 or of 64 bits under the same names, and may be swapped after the build.
 * Where the low half comes first, both read a 64-bit size rightly, and both write a result rightly
 * over a 64-bit zero. So every integer that LAPACK sets must start as 0. */
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
typedef int64_t fortran_int;
#else
typedef int32_t fortran_int;
#endif

/* Fortran passes the length of each character argument after all the others. */
typedef const fortran_int *integer;
typedef const double *reals;
typedef const char *letter;
void dgemv_(letter, integer, integer, reals, reals, integer, reals, integer, reals, double *,
            integer, size_t);
void dgemm_(letter, letter, integer, integer, integer, reals, reals, integer, reals, integer, reals,
            double *, integer, size_t, size_t);
void dsyrk_(letter, letter, integer, integer, reals, reals, integer, reals, double *, integer,
            size_t, size_t);
void dtrmm_(letter, letter, letter, letter, integer, integer, reals, reals, integer, double *,
            integer, size_t, size_t, size_t, size_t);
void dtrsm_(letter, letter, letter, letter, integer, integer, reals, reals, integer, double *,
            integer, size_t, size_t, size_t, size_t);
void dsymv_(letter, integer, reals, reals, integer, reals, integer, reals, double *, integer,
            size_t);
void dtrsv_(letter, letter, letter, integer, reals, integer, double *, integer, size_t, size_t,
            size_t);
void dpstrf_(letter, integer, double *, integer, fortran_int *, fortran_int *, reals, double *,
             fortran_int *, size_t);
void dpotrf_(letter, integer, double *, integer, fortran_int *, size_t);
void dlauum_(letter, integer, double *, integer, fortran_int *, size_t);
void dtrtri_(letter, letter, integer, double *, integer, fortran_int *, size_t, size_t);
void dgeqrf_(integer, integer, double *, integer, double *, double *, integer, fortran_int *);
void dgesv_(integer, integer, double *, integer, fortran_int *, double *, integer, fortran_int *);
void dsyev_(letter, letter, integer, double *, integer, double *, double *, integer, fortran_int *,
            size_t, size_t);

#define SIZE(n) (&(const fortran_int){(fortran_int)(n)})
/* The BLAS rejects a leading dimension of 0, even for an empty matrix. */
#define LEADING(n) SIZE((n) > 0 ? (n) : 1)

/* Every call goes through this. Its arguments must not fail, or the turn would never end. */
#ifdef _OPENMP
#define CALL(routine)                                                                              \
  do {                                                                                             \
    if (gkl_blas_is_reentrant()) {                                                                 \
      (routine);                                                                                   \
    } else {                                                                                       \
      _Pragma("omp critical(gkl_blas)")(routine);                                                  \
    }                                                                                              \
  } while (0)
#else
#define CALL(routine) (routine)
#endif

enum { LAPACK_BLOCK = 64 };
static const double ONE = 1;

void gkl_gemv(char trans, size_t m, size_t n, double alpha, const double *a, size_t lda,
              const double *x, double beta, double *y) {
  CALL(dgemv_(&trans, SIZE(m), SIZE(n), &alpha, a, LEADING(lda), x, SIZE(1), &beta, y, SIZE(1), 1));
}

void gkl_gemm(char trans_a, char trans_b, size_t m, size_t n, size_t k, double alpha,
              const double *a, size_t lda, const double *b, size_t ldb, double beta, double *c,
              size_t ldc) {
  CALL(dgemm_(&trans_a, &trans_b, SIZE(m), SIZE(n), SIZE(k), &alpha, a, LEADING(lda), b,
              LEADING(ldb), &beta, c, LEADING(ldc), 1, 1));
}

void gkl_syrk(char trans, size_t n, size_t k, double alpha, const double *a, size_t lda,
              double beta, double *c, size_t ldc) {
  CALL(
      dsyrk_("L", &trans, SIZE(n), SIZE(k), &alpha, a, LEADING(lda), &beta, c, LEADING(ldc), 1, 1));
}

void gkl_trmm(char side, char trans, size_t m, size_t n, const double *l, size_t ldl, double *b,
              size_t ldb) {
  CALL(dtrmm_(&side, "L", &trans, "N", SIZE(m), SIZE(n), &ONE, l, LEADING(ldl), b, LEADING(ldb), 1,
              1, 1, 1));
}

void gkl_trsm(char side, char trans, size_t m, size_t n, const double *l, size_t ldl, double *b,
              size_t ldb) {
  CALL(dtrsm_(&side, "L", &trans, "N", SIZE(m), SIZE(n), &ONE, l, LEADING(ldl), b, LEADING(ldb), 1,
              1, 1, 1));
}

void gkl_solve_factored(size_t n, size_t cols, const double *l, double *b) {
  gkl_trsm('L', 'N', n, cols, l, n, b, n);
  gkl_trsm('L', 'T', n, cols, l, n, b, n);
}

void gkl_solve_lanes(size_t n, size_t lanes, const double *l, double *b) {
  if (lanes == 1) {
    gkl_trsv('N', n, l, b);
    gkl_trsv('T', n, l, b);
  } else {
    gkl_trsm('R', 'T', lanes, n, l, n, b, lanes);
    gkl_trsm('R', 'N', lanes, n, l, n, b, lanes);
  }
}

void gkl_symv(size_t n, const double *a, const double *x, double *y) {
  CALL(dsymv_("L", SIZE(n), &ONE, a, LEADING(n), x, SIZE(1), &(const double){0}, y, SIZE(1), 1));
}

void gkl_trsv(char trans, size_t n, const double *l, double *x) {
  CALL(dtrsv_("L", &trans, "N", SIZE(n), l, LEADING(n), x, SIZE(1), 1, 1, 1));
}

bool gkl_cholesky_block(size_t n, double *a, size_t lda) {
  fortran_int info = 0;
  CALL(dpotrf_("L", SIZE(n), a, LEADING(lda), &info, 1));
  for (size_t j = 0; j < n; j++)
    if (!isfinite(a[j + j * lda])) return false;
  return info == 0;
}

bool gkl_cholesky(size_t n, double *a) {
  for (size_t j = 0; j < n; j++) memset(a + j * n, 0, j * sizeof *a);
  return gkl_cholesky_block(n, a, n);
}

/* Pivots lie from 1 to n, so a first entry above n is two of 32 bits side by side. */
static size_t pivot_at(const fortran_int *pivots, size_t n, size_t j) {
  if ((uint64_t)pivots[0] <= n) return (size_t)pivots[j];
  return (uint32_t)((uint64_t)pivots[j / 2] >> (j % 2 * 32));
}

size_t gkl_pivoted_cholesky(gkl_context *context, size_t n, double *a, double tolerance,
                            size_t *order) {
  const gkl_mark mark = gkl_mark_now(context);
  fortran_int *pivots = gkl_cleared(context, n, sizeof(fortran_int)), rank = 0, info = 0;
  double *work = gkl_doubles(context, n, 2);
  CALL(dpstrf_("L", SIZE(n), a, LEADING(n), pivots, &rank, &tolerance, work, &info, 1));
  for (size_t j = 0; j < n; j++) order[j] = pivot_at(pivots, n, j) - 1;
  gkl_release(context, mark);
  return (size_t)rank;
}

void gkl_invert_triangle(size_t n, double *l) {
  fortran_int info = 0;
  CALL(dtrtri_("L", "N", SIZE(n), l, LEADING(n), &info, 1, 1));
}

void gkl_triangle_square(size_t n, double *l) {
  fortran_int info = 0;
  CALL(dlauum_("L", SIZE(n), l, LEADING(n), &info, 1));
  gkl_symmetrise(n, l);
}

void gkl_invert_cholesky(size_t n, double *l) {
  gkl_invert_triangle(n, l);
  gkl_triangle_square(n, l);
}

void gkl_transpose(size_t n, double *a) {
  gsl_matrix_view view = gsl_matrix_view_array(a, n, n);
  gsl_matrix_transpose(&view.matrix);
}

void gkl_symmetrise(size_t n, double *a) {
  for (size_t j = 0; j < n; j++)
    for (size_t i = 0; i < j; i++) a[i + j * n] = a[j + i * n];
}

double gkl_log_determinant(size_t n, const double *l) {
  double sum = 0;
  for (size_t j = 0; j < n; j++) sum += log(l[j + j * n]);
  return 2 * sum;
}

void gkl_qr_triangle(gkl_context *context, size_t m, size_t n, double *a, size_t lda, double *l) {
  const gkl_mark mark = gkl_mark_now(context);
  double *reflectors = gkl_doubles(context, n, 1), *work = gkl_doubles(context, n, LAPACK_BLOCK);
  fortran_int info = 0;
  CALL(dgeqrf_(SIZE(m), SIZE(n), a, LEADING(lda), reflectors, work, LEADING(n * LAPACK_BLOCK),
               &info));
  for (size_t j = 0; j < n; j++) {
    const double sign = a[j + j * lda] < 0 ? -1 : 1;
    for (size_t i = 0; i < n; i++) l[i + j * n] = i < j ? 0 : sign * a[j + i * lda];
  }
  gkl_release(context, mark);
}

void gkl_eigen(gkl_context *context, size_t n, double *a, double *values) {
  const gkl_mark mark = gkl_mark_now(context);
  double *work = gkl_doubles(context, n, LAPACK_BLOCK);
  fortran_int info = 0;
  CALL(dsyev_("V", "L", SIZE(n), a, LEADING(n), values, work, LEADING(n * LAPACK_BLOCK), &info, 1,
              1));
  if (info != 0)
    gkl_fail(context, GKL_NUMERIC, "", "The numbers are too extreme for double precision.");
  gkl_release(context, mark);
}

GKL_CLONES static double dot(size_t n, const double *x, const double *y) {
  return gkl_short_dot(n, x, y);
}

double gkl_dot(size_t n, const double *x, const double *y) { return dot(n, x, y); }

GKL_CLONES static void axpy(size_t n, double alpha, const double *x, double *y) {
  gkl_short_axpy(n, alpha, x, y);
}

void gkl_axpy(size_t n, double alpha, const double *x, double *y) { axpy(n, alpha, x, y); }

bool gkl_lu_solve(gkl_context *context, size_t n, size_t count, double *a, double *b) {
  fortran_int info = 0, *pivots = gkl_cleared(context, n, sizeof(fortran_int));
  CALL(dgesv_(SIZE(n), SIZE(count), a, LEADING(n), pivots, b, LEADING(n), &info));
  return info == 0;
}
