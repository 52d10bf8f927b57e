/* The best banded Cholesky factor L of a covariance, for a precision A.
 *
 * Column j lies on the rows J = j .. j + width - 1, and is l = v / sqrt(v_1), v = A[J, J]^-1 e_1.
 * The factor of A[J, J] slides along the band by rank-one updates, so a column costs width^2. */
#ifndef GKL_FORMS_BAND_COLUMNS_H
#define GKL_FORMS_BAND_COLUMNS_H

#include "linalg/row_products.h"

typedef struct {
  gkl_band band;           /* packed: the layout of every matrix here */
  size_t first;            /* the columns before this one are left at zero */
  const double *precision; /* the last one factored, which the caller keeps */
  double *root;
  double log_volume; /* sum log L_jj */
  double inflation;  /* the largest A_jj L_jj^2; Inf if some A[J, J] is not positive definite */
  size_t worst;      /* the column that has it */
  double *window, *scratch;
} gkl_band_columns;

gkl_band_columns gkl_new_band_columns(gkl_context *context, gkl_band band, size_t first);
void gkl_factor_band(gkl_band_columns *columns, const double *precision);
/* The Fisher metric of L, for a change in A. */
void gkl_weigh_band(const gkl_band_columns *columns, const double *change, double *weighed);

/* The band of L L'. */
void gkl_band_square(gkl_band band, const double *root, double *square);

#endif
