/* Triangular algebra on the core's own threads, each calling the BLAS on a slab of columns.
 *
 * A BLAS's threads and OpenMP's both spin while they wait, so work that alternates between the two
 * runs slower than on one thread. This also threads a BLAS that has none. The slabs do not depend
 * on the number of threads. Only lower triangles are read. */
#ifndef GKL_LINALG_THREADED_H
#define GKL_LINALG_THREADED_H

#include "base/context.h"

/* A = L L', for a block of a larger matrix. False if A is not positive definite or not finite. */
bool gkl_threaded_cholesky(size_t n, double *a, size_t lda);
/* X = L^-1. Entries just above the diagonal are cleared, and the rest left alone. */
void gkl_threaded_invert(size_t n, const double *l, double *x);
/* From X, as gkl_threaded_invert leaves it, to the lower triangle of X' J X. J is 1 on its first
 * `positives` rows and -1 on the rest. */
void gkl_threaded_square(gkl_context *context, size_t n, size_t positives, double *x);
/* B = L^-1 B, for B of n by `count`. */
void gkl_threaded_solve(size_t n, const double *l, size_t count, double *b);

#endif
