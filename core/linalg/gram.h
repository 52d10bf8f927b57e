/* The Gram matrix G = X' W X of a design, and its square root. `weights` is the diagonal of W, or
 * NULL for the identity. */
#ifndef GKL_LINALG_GRAM_H
#define GKL_LINALG_GRAM_H

#include "linalg/design.h"

/* All of G, in one pass over the rows. */
double *gkl_gram(gkl_context *context, const gkl_design *design, const double *weights);
/* The same for a design whose first column is all ones, after centring the other columns on their
 * means, which it writes to `centre`. Some weight must be positive. */
double *gkl_centred_gram(gkl_context *context, const gkl_design *design, const double *weights,
                         double *centre);

/* product = G v, for `lanes` interleaved vectors. It goes by the rows, so it keeps its digits where
 * X v is small. */
void gkl_gram_times(gkl_context *context, const gkl_design *design, const double *weights,
                    size_t lanes, const double *vectors, double *product);
/* sum += G v, for rows that gkl_fill_full_columns has prepared. */
void gkl_add_gram_times(gkl_context *context, const gkl_design *rows, const double *weights,
                        size_t lanes, const double *vectors, double *sum);

typedef struct {
  size_t rank;
  double *root; /* lower triangular */
} gkl_gram_root;

/* For the `count` listed columns: root' root = G + D N N' D. Here D holds the columns' lengths, and
 * N is an orthonormal basis of the directions that the columns, scaled to length 1, do not span.
 * `unit_length` stands in for that of a column of zeros. The root is about as accurate as one from
 * a QR factorisation of the design, at the cost of a second pass only if that is ill-conditioned.
 */
gkl_gram_root gkl_root_of_gram(gkl_context *context, const gkl_design *design,
                               const double *weights, const double *gram, size_t count,
                               const size_t *columns, double unit_length);

#endif
