/* Weighted draws from the true posterior of a fit. */
#ifndef GKL_AUDIT_CHECK_SAMPLE_H
#define GKL_AUDIT_CHECK_SAMPLE_H

#include "audit/check_estimates.h"
#include "posterior/posterior.h"

typedef struct {
  gkl_weighing weighing;
  double *log_fit_ratio;
  double *coefficients; /* a column per draw, for the centred design */
  double *aux;          /* a column of draws per hyperparameter; NULL if there is none */
  size_t adaptations;
} gkl_sample;

gkl_sample gkl_sample_posterior(gkl_context *context, const gkl_posterior *posterior,
                                gkl_model *model, size_t count);

#endif
