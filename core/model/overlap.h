/* Penalties that confine the same directions, as the horizontal and the vertical differences of an
 * image do. Normalised one by one, they would count those directions twice. */
#ifndef GKL_MODEL_OVERLAP_H
#define GKL_MODEL_OVERLAP_H

#include "model/penalty.h"
#include "model/prior.h"

/* If their scales are all known, they share their joint rank, as if they were one penalty. Two
 * unknown scales would run to 0 together, and are refused. */
void gkl_share_ranks(gkl_context *context, gkl_block *blocks, size_t count);
/* Refuses the same between a penalty and a prior of unknown scale. */
void gkl_refuse_overlap(gkl_context *context, const gkl_block *blocks, size_t count,
                        const gkl_prior *prior);

#endif
