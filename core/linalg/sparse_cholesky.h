/* A sparse Cholesky factor A = L L', and the selected inverse: the entries of A^-1 at the places of
 * those of L (Takahashi's recursion). Matrices and vectors come and go in the pattern's order. */
#ifndef GKL_LINALG_SPARSE_CHOLESKY_H
#define GKL_LINALG_SPARSE_CHOLESKY_H

#include "linalg/supernodes.h"

typedef struct {
  gkl_context *context;
  const gkl_supernodes *layout;
  double *lower, *inverse, *work, *vector;
  double log_determinant; /* of A */
  double inflation;       /* the largest A_jj / L_jj^2 */
} gkl_sparse_cholesky;

gkl_sparse_cholesky gkl_new_sparse_cholesky(gkl_context *context, const gkl_supernodes *layout);
/* False if A is not positive definite or not finite. */
bool gkl_factor_sparse(gkl_sparse_cholesky *self, const double *entries);
/* Writes A^-1 at the pattern's entries. */
void gkl_invert_sparse(gkl_sparse_cholesky *self, double *entries);

/* x = F' x and x = F x, where F F' = A^-1. */
void gkl_sparse_forward(const gkl_sparse_cholesky *self, double *x);
void gkl_sparse_backward(const gkl_sparse_cholesky *self, double *x);

typedef struct {
  int index;
  double value;
} gkl_nonzero;
/* x' A^-1 x, after gkl_invert_sparse, for any x with distinct indices. `x` is overwritten, and
 * needs room for twice the pattern's size. */
double gkl_sparse_quadratic(const gkl_sparse_cholesky *self, size_t count, gkl_nonzero *x);

#endif
