/* The intercepts of a model with several predictors, as users see them. */
#ifndef GKL_POSTERIOR_INTERCEPTS_H
#define GKL_POSTERIOR_INTERCEPTS_H

#include "forms/factor.h"
#include "model/layout.h"

/* Replaces their entries in the variances of all the coefficients. */
void gkl_intercept_variances(gkl_context *context, const gkl_layout *layout,
                             const gkl_factor *factor, double *variance);

#endif
