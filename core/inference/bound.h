/* The Gaussian-KL bound B, and its gradient, at any Gaussian. */
#ifndef GKL_INFERENCE_BOUND_H
#define GKL_INFERENCE_BOUND_H

#include "model/model.h"

/* At N(mean, root root'), for the coefficients of the columns before `centre` (which may be NULL)
 * was taken off them. Destroys `mean` and the lower triangular `root`. */
double gkl_bound_at(gkl_context *context, gkl_model *model, const double *centre, double *mean,
                    double *root, double *d_mean, double *d_cov);

#endif
