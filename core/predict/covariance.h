/* The covariance of the coefficients that users see, over all nodes. */
#ifndef GKL_PREDICT_COVARIANCE_H
#define GKL_PREDICT_COVARIANCE_H

#include "posterior/posterior.h"

void gkl_coefficient_covariance(gkl_context *context, const gkl_posterior *posterior, double *cov);

#endif
