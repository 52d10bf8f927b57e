/* Can the Gaussian be trusted? Importance sampling against the true posterior. */
#ifndef GKL_AUDIT_CHECK_H
#define GKL_AUDIT_CHECK_H

#include "audit/check_estimates.h"
#include "posterior/posterior.h"

typedef enum { GKL_GRADE_GOOD, GKL_GRADE_FAIR, GKL_GRADE_POOR } gkl_grade;
/* Why the correction cannot be trusted. */
typedef enum { GKL_TRUSTED, GKL_HEAVY_WEIGHTS, GKL_FEW_EFFECTIVE, GKL_HEAVY_TAIL } gkl_distrust;

/* A hyperparameter may have no mean, so it gets quantiles. */
typedef struct {
  const double *draws;
  gkl_estimate median, lower, upper;
} gkl_checked_hyper;

/* The fit's largest error in one moment, with its sign and in true sds. */
typedef struct {
  double error;
  size_t coefficient;
} gkl_worst_error;

typedef struct {
  gkl_weighing weighing;
  size_t adaptations;
  gkl_estimate *mean, *sd, *lower, *upper; /* per coefficient */
  gkl_checked_hyper *hyper;                /* in the order of the posterior's */
  gkl_estimate log_evidence, kl;
  gkl_distrust distrust;
  size_t heavy; /* the coefficient behind GKL_HEAVY_TAIL */
  gkl_grade grade;
  gkl_worst_error worst_mean, worst_sd;
} gkl_checked;

/* Writes `count` draws of the population-level coefficients as the rows of `draws`. The intervals
 * hold the mass `level`. */
gkl_checked gkl_check(gkl_context *context, const gkl_posterior *posterior, gkl_model *model,
                      size_t count, double level, double *draws);

#endif
