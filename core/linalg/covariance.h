/* The mean and covariance of weighted draws. */
#ifndef GKL_LINALG_COVARIANCE_H
#define GKL_LINALG_COVARIANCE_H

#include "base/context.h"

/* The mean and covariance of the rows of `draws` (count by dimension, leading dimension `stride`),
 * divided by the total weight. `weights` may be NULL; otherwise they are finite, not negative and
 * not all zero, on any scale. Fills both triangles, and returns the effective sample size. */
double gkl_weighted_moments(gkl_context *context, size_t count, size_t dimension,
                            const double *draws, size_t stride, const double *weights, double *mean,
                            double *cov);

#endif
