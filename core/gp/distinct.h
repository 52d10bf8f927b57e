/* Equal rows of inputs share one latent value, so they cost nothing and cannot make K singular. */
#ifndef GKL_GP_DISTINCT_H
#define GKL_GP_DISTINCT_H

#include "gp/kernel.h"
#include "linalg/design.h"

/* Writes the point of each row of the dense `x` to `latent`. Refuses too many points. */
gkl_points gkl_distinct_points(gkl_context *context, const gkl_kernel *kernel, const gkl_design *x,
                               const char *name, size_t *latent);

#endif
