/* From weighted points to a corrected posterior. */
#ifndef GKL_CORRECT_ADOPT_H
#define GKL_CORRECT_ADOPT_H

#include "correct/sampler.h"

/* The nodes get the weights, means and covariances of the points, and keep those as their `sample`.
 * The evidence and the hyperparameters' marginals follow. */
void gkl_adopt_sample(gkl_context *context, const gkl_node_target *targets,
                      const gkl_weighted_points *sample, gkl_posterior *posterior);

#endif
