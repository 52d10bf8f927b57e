/* Adaptive importance sampling of a posterior, with a stratum for each node of its hyperparameters.
 */
#ifndef GKL_CORRECT_SAMPLER_H
#define GKL_CORRECT_SAMPLER_H

#include "correct/proposal.h"
#include "correct/target.h"

typedef struct {
  gkl_proposed points;
  size_t *first;    /* of each node's points, and then their count */
  double *weight;   /* they sum to 1 */
  double log_gain;  /* of the evidence over the fit's */
  double effective; /* the number of independent draws that the points are worth, at least */
} gkl_weighted_points;

/* There is a target for each node, and `node_weight` is its weight in the fit. */
gkl_weighted_points gkl_sample_targets(gkl_context *context, const gkl_node_target *targets,
                                       const double *node_weight, size_t nodes);

#endif
