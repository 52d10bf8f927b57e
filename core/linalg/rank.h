/* The rank of a design that may be large and sparse. */
#ifndef GKL_LINALG_RANK_H
#define GKL_LINALG_RANK_H

#include "linalg/design.h"

/* Of the rows whose weight is positive (all, if NULL), ignoring any centre. If the elimination
 * would take more than a few seconds, *is_exact is cleared and the result is an upper bound. */
size_t gkl_rank(gkl_context *context, const gkl_design *design, const double *weights,
                bool *is_exact);

#endif
