/* Does the prior matter? A row per coefficient, with the columns that docs/audit.md describes. */
#ifndef GKL_AUDIT_SENSITIVITY_H
#define GKL_AUDIT_SENSITIVITY_H

#include "audit/sensitivity_joint.h"
#include "posterior/posterior.h"

/* From the mildest to the gravest. */
typedef enum {
  GKL_DATA_DOMINATE,
  GKL_JOINT_DOMINANCE,
  GKL_PRIOR_DOMINATES,
  GKL_JOINT_CONFLICT,
  GKL_CONFLICT,
  GKL_UNIDENTIFIED,
  GKL_VERDICTS
} gkl_verdict;

typedef struct {
  double lik_mean, lik_sd, kl, d_mean, d_sd, d_evidence, mean, sd;
  gkl_verdict verdict;
  const gkl_direction *direction; /* behind a joint verdict; otherwise NULL */
} gkl_sensitivity_row;

void gkl_require_few_coefficients(gkl_context *context, size_t size);
/* The posterior's variances must be exact. Leaves the model's hyperparameters at some node. */
gkl_sensitivity_row *gkl_sensitivity(gkl_context *context, const gkl_posterior *posterior,
                                     gkl_model *model);

#endif
