/* The precision A of the sparse form, and its inverse S, in the coordinates u that keep it sparse.
 *
 * These are the coefficients w with the dense columns moved last, into the pattern's border.
 * Centring would make every column dense. So where there are many sparse centred columns, the rows
 * keep their zeros, and the intercept's coordinate is w_0 - centre' w. Then w_0 = a' u, and its
 * prior adds c a a' to a sparse matrix B. An extra first coordinate stands for w_0: c is its entry
 * of A, its variance is its entry of S, and it meets no other. */
#ifndef GKL_FORMS_SPARSE_SYSTEM_H
#define GKL_FORMS_SPARSE_SYSTEM_H

#include "linalg/sparse_cholesky.h"

typedef struct {
  size_t size; /* of w; the pattern's is one more if there is a `centre` */
  gkl_pattern pattern;
  const int *place;     /* of each coefficient in u */
  const double *centre; /* of the columns outside the border, and 0 for others; or NULL */
} gkl_sparse_coordinates;

/* The coordinate that equals w_j. */
static inline size_t gkl_coordinate_of(const gkl_sparse_coordinates *self, size_t j) {
  return j == 0 && self->centre ? 0 : (size_t)self->place[j];
}
/* Writes u; and adds a gradient in u to one in w. */
void gkl_to_coordinates(const gkl_sparse_coordinates *self, const double *w, double *u);
void gkl_add_gradient(const gkl_sparse_coordinates *self, const double *in_u, double *in_w);

typedef struct {
  const gkl_sparse_coordinates *coordinates;
  gkl_sparse_cholesky cholesky; /* of B, with F F' = B^-1 */
  double log_determinant;       /* of A */
  double *vector;
  /* With a centre, S = B^-1 - share * solved solved'. */
  double *half, *solved; /* F' a and B^-1 a */
  double share, spread;  /* the second is a' B^-1 a */
} gkl_sparse_system;

gkl_sparse_system gkl_new_sparse_system(gkl_context *context,
                                        const gkl_sparse_coordinates *coordinates,
                                        const gkl_supernodes *layout);
/* False if A is not positive definite. It leaves the entries as they were. */
bool gkl_factor_system(gkl_sparse_system *self, double *entries);
/* Writes S at the pattern's entries. */
void gkl_invert_system(gkl_sparse_system *self, double *entries);
/* x = S x, and z = R z with R R' = S, for the covariance of w. */
void gkl_solve_system(const gkl_sparse_system *self, double *x);
void gkl_colour(const gkl_sparse_system *self, double *z);
/* The variance of x' u, as in gkl_sparse_quadratic. */
double gkl_system_variance(const gkl_sparse_system *self, size_t count, gkl_nonzero *x);

#endif
