/* Rows split to suit a bordered pattern: a dense part for the panel products, and a sparse part
 * that knows the places of its pairs. Vectors and matrices are in the pattern's order.
 *
 * Runs are taken in whole vectors, so values and entries need GKL_LONGEST_RUN zeros after them. */
#ifndef GKL_LINALG_BORDERED_ROWS_H
#define GKL_LINALG_BORDERED_ROWS_H

#include "linalg/pattern.h"
#include "linalg/sweep.h"

typedef struct {
  const gkl_pattern *pattern;
  gkl_design border;  /* the design to sweep; it has no columns if the rows have no entry there */
  gkl_cliques sparse; /* one for each row */
  double *value;      /* of each member */
} gkl_bordered_rows;

/* In these, the strip is one of `border`, and arrays by row need room for GKL_PANEL_ROWS. */
/* eta = H mean, and gradient += H' slope. */
void gkl_bordered_apply(const gkl_bordered_rows *rows, const gkl_strip *strip, const double *mean,
                        double *eta);
void gkl_bordered_gradient(const gkl_bordered_rows *rows, const gkl_strip *strip, double *slope,
                           double *gradient);
/* Adds H' diag(weight) H to the entries, but for the border's own square, which goes to `corner`.
 */
void gkl_bordered_gram(const gkl_bordered_rows *rows, const gkl_strip *strip, double *weight,
                       double *entries, double *corner);
/* h' S h. `packed` is from gkl_pack_corner. */
void gkl_bordered_variances(const gkl_bordered_rows *rows, const gkl_strip *strip,
                            const double *entries, const double *packed, double *variance);
/* (S h)_j, for the sparse entry j that is that member of the row's clique. */
double gkl_bordered_covariance(const gkl_bordered_rows *rows, const double *entries, size_t row,
                               size_t member);

/* Prepares the border's square of S for the panel products. `scratch` has room for two squares. */
void gkl_pack_corner(const gkl_pattern *pattern, const double *entries, double *scratch,
                     double *packed);

#endif
