/* Leaving out all the rows of one level of a group at a time.
 *
 * Without its rows, a level's own effects u have their prior. The shared coefficients have the
 * fit's marginal, divided by the message of those rows: their parabolas with u integrated out. The
 * rows' likelihood is then integrated under that cavity, by importance sampling on Sobol's points
 * about the fit, or exactly if it is Gaussian. */
#ifndef GKL_PREDICT_GROUP_LOO_H
#define GKL_PREDICT_GROUP_LOO_H

#include "predict/loo.h"

/* The result has a row for each level, and no `mean` or `sd`. */
gkl_loo gkl_group_loo(gkl_context *context, const gkl_posterior *posterior, const gkl_block *block,
                      size_t group);

#endif
