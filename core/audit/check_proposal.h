/* The proposal, in coordinates in which the fit is N(0, I): a mixture of the fit itself and a
 * multivariate Student t. The fit's share bounds fit / proposal, so the same draws also give
 * expectations under the fit. The t supplies the heavy tails, and can be moved and reshaped. */
#ifndef GKL_AUDIT_CHECK_PROPOSAL_H
#define GKL_AUDIT_CHECK_PROPOSAL_H

#include "base/context.h"

typedef struct {
  size_t dimension;
  const double *shift,
      *root; /* the t's centre and the Cholesky factor of its scale; or both NULL */
} gkl_proposal;

/* Writes `count` points as columns, and for each the log density of the fit and of the proposal. */
void gkl_propose(gkl_context *context, const gkl_proposal *proposal, size_t count, double *points,
                 double *log_fit, double *log_proposal);

/* Moves the proposal towards the weighted points, as far as they can tell. False if they show no
 * difference from the fit, or are too few for their dimension. */
bool gkl_adapt_proposal(gkl_context *context, gkl_proposal *proposal, size_t count,
                        const double *points, const double *log_weight);

#endif
