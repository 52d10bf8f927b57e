/* The linear predictors of rows, and their marginals. */
#ifndef GKL_PREDICT_ROWS_H
#define GKL_PREDICT_ROWS_H

#include "posterior/marginals.h"

/* A new row with a missing value has a NaN offset. */
typedef struct {
  const gkl_block *blocks; /* several only for the own rows of a latent model */
  size_t block_count, count;
  const gkl_group_rows *groups; /* for each term, if some levels may be new; or NULL */
} gkl_rows;

/* eta = offset + h' w for `count` rows from `first`, and for `vectors` values of w in turn. */
void gkl_linear_predictors(gkl_context *context, const gkl_block *block, size_t first, size_t count,
                           size_t vectors, const double *coefficients, double *eta);

/* Shows `visit` the marginals of all the rows, a run at a time, so that memory stays small. A run
 * starts at row `first` of its block, and that block at `block->first_site` of all the rows. The
 * variances are 0 unless asked for. */
typedef void gkl_marginal_visitor(gkl_context *context, void *data, const gkl_block *block,
                                  size_t first, const gkl_marginals *marginals);
void gkl_visit_marginals(gkl_context *context, const gkl_posterior *posterior, gkl_rows rows,
                         bool with_variances, gkl_marginal_visitor *visit, void *data);

#endif
