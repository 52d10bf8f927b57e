/* An adaptive proposal for importance sampling, on quasi-random points.
 *
 * A point is u = centre + lower skew(z). The coordinates of z are logistic, whose tails are as
 * heavy as those of any log-concave posterior, times one of a few scales for tails that are heavier
 * still. */
#ifndef GKL_CORRECT_PROPOSAL_H
#define GKL_CORRECT_PROPOSAL_H

#include "base/context.h"

enum { GKL_MOST_DIRECTIONS = 39 }; /* GSL's Sobol sequence has 40, and one picks the scale */

typedef struct {
  size_t dimension;
  double *centre, *lower, *skew;
} gkl_skewed_proposal;

typedef struct {
  size_t count;
  double *u;         /* count by dimension */
  double *log_ratio; /* of the standard normal density at u to the proposal's */
  double *damping;   /* the expected 1 / scale^2 of each point */
} gkl_proposed;

/* It starts a little wider than the standard normal. */
gkl_skewed_proposal gkl_new_skewed_proposal(gkl_context *context, size_t dimension);
/* The first `count` points of the sequence. */
gkl_proposed gkl_propose_points(gkl_context *context, const gkl_skewed_proposal *proposal,
                                size_t count);
/* One step of EM towards the points under these weights, which sum to 1. */
void gkl_refit_proposal(gkl_context *context, gkl_skewed_proposal *proposal,
                        const gkl_proposed *points, const double *weight);

#endif
