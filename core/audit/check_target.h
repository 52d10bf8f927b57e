/* The true posterior, at many draws at once. */
#ifndef GKL_AUDIT_CHECK_TARGET_H
#define GKL_AUDIT_CHECK_TARGET_H

#include "model/model.h"

/* Adds log p(y, w | aux), with every constant, to `log_density` for each column w of
 * `coefficients`. `aux` has a value per draw for an unknown spread; or is NULL, for the model as it
 * stands. */
void gkl_add_log_joint(gkl_context *context, const gkl_model *model, size_t count,
                       const double *coefficients, const double *aux, double *log_density);

#endif
