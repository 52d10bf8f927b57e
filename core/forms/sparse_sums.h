/* The sparse form's sums over a block of rows. Vectors and entries are in its own coordinates. */
#ifndef GKL_FORMS_SPARSE_SUMS_H
#define GKL_FORMS_SPARSE_SUMS_H

#include "forms/row_sums.h"
#include "linalg/bordered_rows.h"

typedef struct {
  const double *covariance, *packed; /* as in gkl_bordered_variances */
  double *variances;                 /* one per site */
  bool has_variances;                /* otherwise a rule that needs them computes them */
} gkl_sparse_frame;

/* Adds the block's terms to the sums, in an order that depends only on the thread count. */
void gkl_sum_bordered_rows(gkl_context *context, const gkl_block *block,
                           const gkl_bordered_rows *rows, const gkl_pass *pass,
                           const gkl_sparse_frame *frame, gkl_sums *sums);

#endif
