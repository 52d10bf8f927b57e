/* Residuals that come from the sites themselves: those of censored rows, and of a family whose
 * deviance has no formula. */
#ifndef GKL_PREDICT_SITE_RESIDUALS_H
#define GKL_PREDICT_SITE_RESIDUALS_H

#include "predict/prediction.h"

/* As gkl_find_residuals. Returns false, and does nothing, if the usual formulas hold. */
bool gkl_find_site_residuals(gkl_context *context, gkl_residual_type type,
                             const gkl_likelihood *likelihood, gkl_response response,
                             const double *frequency, double *residual);

#endif
