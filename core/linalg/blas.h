/* The host's BLAS and LAPACK, through their Fortran symbols: the cblas_ names can resolve to GSL's
 * far slower copy. Matrices are stored by columns, and callers keep every size below 2^31. */
#ifndef GKL_LINALG_BLAS_H
#define GKL_LINALG_BLAS_H

#include "base/context.h"

/* y = alpha op(A) x + beta y, for A of m by n. */
void gkl_gemv(char trans, size_t m, size_t n, double alpha, const double *a, size_t lda,
              const double *x, double beta, double *y);
/* C = alpha op(A) op(B) + beta C, for C of m by n and inner size k. */
void gkl_gemm(char trans_a, char trans_b, size_t m, size_t n, size_t k, double alpha,
              const double *a, size_t lda, const double *b, size_t ldb, double beta, double *c,
              size_t ldc);
/* The lower triangle of C = alpha A A' + beta C ('N') or alpha A' A + beta C ('T'), n by n. */
void gkl_syrk(char trans, size_t n, size_t k, double alpha, const double *a, size_t lda,
              double beta, double *c, size_t ldc);
/* With L lower triangular and B of m by n: B = op(L) B (side 'L') or B op(L) (side 'R'). */
void gkl_trmm(char side, char trans, size_t m, size_t n, const double *l, size_t ldl, double *b,
              size_t ldb);
/* The same with the inverse of L. */
void gkl_trsm(char side, char trans, size_t m, size_t n, const double *l, size_t ldl, double *b,
              size_t ldb);
/* B = (L L')^-1 B, for B of n by `cols`. */
void gkl_solve_factored(size_t n, size_t cols, const double *l, double *b);
/* B = B (L L')^-1, for B of `lanes` by n. */
void gkl_solve_lanes(size_t n, size_t lanes, const double *l, double *b);
/* y = A x, from the lower triangle of A. */
void gkl_symv(size_t n, const double *a, const double *x, double *y);
/* x = op(L)^-1 x */
void gkl_trsv(char trans, size_t n, const double *l, double *x);

/* In place, for A of n by n. */
void gkl_transpose(size_t n, double *a);

/* These work in place on the lower triangle of an n by n matrix. */
/* A = L L'. False if A is not positive definite or not finite. Clears the upper triangle. */
bool gkl_cholesky(size_t n, double *a);
/* The same for a block of a larger matrix, whose upper triangle is left alone. */
bool gkl_cholesky_block(size_t n, double *a, size_t lda);
/* For a semi-definite A: rows and columns order[] of A equal L L', to within `tolerance`. Returns
 * the number of columns of L, and leaves junk in the others and above the diagonal. */
size_t gkl_pivoted_cholesky(gkl_context *context, size_t n, double *a, double tolerance,
                            size_t *order);
void gkl_invert_triangle(size_t n, double *l);
/* From L to all of L' L. */
void gkl_triangle_square(size_t n, double *l);
/* From L to all of (L L')^-1. */
void gkl_invert_cholesky(size_t n, double *l);
/* Copies the lower triangle to the upper. */
void gkl_symmetrise(size_t n, double *a);
/* log |L L'| */
double gkl_log_determinant(size_t n, const double *l);

/* Overwrites the m by n matrix A, m >= n, and gives the lower triangular L with L L' = A' A by a QR
 * factorisation. The diagonal of L is not negative. */
void gkl_qr_triangle(gkl_context *context, size_t m, size_t n, double *a, size_t lda, double *l);
/* Eigenvalues in rising order, from the lower triangle. The eigenvectors overwrite A. */
void gkl_eigen(gkl_context *context, size_t n, double *a, double *values);
/* B = A^-1 B, for any square A, which is overwritten, and `count` columns. False if A is singular.
 */
bool gkl_lu_solve(gkl_context *context, size_t n, size_t count, double *a, double *b);

double gkl_dot(size_t n, const double *x, const double *y);
/* y += alpha x */
void gkl_axpy(size_t n, double alpha, const double *x, double *y);

#endif
