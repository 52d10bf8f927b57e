/* Pareto-smoothed importance sampling (Vehtari, Simpson, Gelman, Yao and Gabry). */
#ifndef GKL_AUDIT_PARETO_H
#define GKL_AUDIT_PARETO_H

#include "base/context.h"

typedef struct {
  double *weight;   /* smoothed; they sum to 1 */
  double shape;     /* k of the weights' tail; Inf if a few weights hold all the mass */
  double effective; /* sample size */
  double log_mean;  /* of the smoothed weights, on the scale of those given */
} gkl_smoothed;

/* Needs 100 log weights or more, at least one of them finite and none NaN or +Inf. */
gkl_smoothed gkl_pareto_smooth(gkl_context *context, size_t count, const double *log_weight);

/* The largest shape at which that many draws give estimates to be trusted. */
double gkl_pareto_limit(size_t count);

#endif
