/* The rank of a design that may be large and sparse. */
#ifndef GKL_LINALG_RANK_H
#define GKL_LINALG_RANK_H

#include "linalg/design.h"

typedef struct {
  const gkl_design *design;
  const double *weights; /* NULL for all 1 */
} gkl_weighted_design;

/* Of all the rows of positive weight in `count` designs with the same columns, ignoring any centre.
 * If that would take more than a few seconds, *is_exact is cleared and the result is an upper
 * bound.
 */
size_t gkl_rank(gkl_context *context, size_t count, const gkl_weighted_design *parts,
                bool *is_exact);

#endif
