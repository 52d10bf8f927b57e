/* Estimates from weighted draws, each with its Monte Carlo standard error.
 *
 * Expectations under the fit are known, and the same draws estimate them. Regressing on that error
 * (a control variate) removes most of the noise when the fit is close, and costs nothing if not. */
#ifndef GKL_AUDIT_CHECK_ESTIMATES_H
#define GKL_AUDIT_CHECK_ESTIMATES_H

#include "audit/pareto.h"
#include "base/estimate.h"

typedef struct {
  size_t count;
  const double *log_weight; /* target / proposal */
  const double *fit_ratio;  /* fit / proposal */
  gkl_smoothed smoothed;
} gkl_weighing;

/* The log evidence, and KL(fit, target). `log_fit_ratio` is the log of `fit_ratio`. */
void gkl_estimate_evidence(gkl_context *context, const gkl_weighing *weighing,
                           const double *log_fit_ratio, gkl_estimate *log_evidence,
                           gkl_estimate *kl);

/* These two are safe in parallel tasks, and need `scratch` for two numbers per draw. */

/* Of a quantity whose mean and sd under the fit are given. */
void gkl_estimate_moments(const gkl_weighing *weighing, const double *draws, double fit_mean,
                          double fit_sd, double *scratch, gkl_estimate *mean, gkl_estimate *sd);
/* The quantile with that mass below it (`side` -1) or above it (1). It is quicker if the quantile
 * lies beyond `guess`. */
gkl_estimate gkl_estimate_quantile(const gkl_weighing *weighing, const double *draws, double mass,
                                   double side, double guess, double *scratch);

#endif
