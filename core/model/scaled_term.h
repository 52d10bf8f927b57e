/* What the prior terms with an unknown scale share. */
#ifndef GKL_MODEL_SCALED_TERM_H
#define GKL_MODEL_SCALED_TERM_H

#include "model/model.h"

/* An unknown sd, whose `value` is set to its start. Unless a prior is `given`, it is exponential
 * with the mean `usual`. The sd stays above `least_share` of that mean. */
gkl_hyperparameter gkl_new_scale(const char *group, const char *term, gkl_hyperprior given,
                                 double usual, double least_share, double *value);

/* The lower triangles, by columns, of `count` diagonal blocks from coefficient `first`. */
gkl_entries gkl_block_entries(gkl_context *context, size_t first, size_t count, size_t width);

#endif
