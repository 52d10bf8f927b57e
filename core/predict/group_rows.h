/* What group terms add to rows beyond h' w: the effects of new levels, and the correction. */
#ifndef GKL_PREDICT_GROUP_ROWS_H
#define GKL_PREDICT_GROUP_ROWS_H

#include "predict/rows.h"

/* Adds z' Sigma z for each new level, to `count` rows from `first`, under each node. */
void gkl_add_new_level_variances(gkl_context *context, const gkl_posterior *posterior,
                                 gkl_rows rows, size_t first, size_t count, double *variance);
/* Adds what the correction of group effects changed in their variances, as if it were independent
 * of the other coefficients. `variance` is the design's rows by the nodes. */
void gkl_add_corrected_variances(gkl_context *context, const gkl_posterior *posterior,
                                 const gkl_design *design, double *variance);

/* The rows' one block, with columns added for the effects of each new level. */
typedef struct {
  gkl_block block;
  size_t *levels; /* the number of new ones in each term */
} gkl_widened_rows;
gkl_widened_rows gkl_add_new_levels(gkl_context *context, const gkl_posterior *posterior,
                                    gkl_rows rows);
/* Draws those effects, given one draw of all the hyperparameters. */
void gkl_draw_new_levels(gkl_context *context, const gkl_posterior *posterior, const size_t *levels,
                         const double *hyper, double *effects);

#endif
