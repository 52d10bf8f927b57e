/* What the usual operations do for a model with several linear predictors. */
#ifndef GKL_API_PREDICTORS_H
#define GKL_API_PREDICTORS_H

#include "predict/joint_rows.h"
#include "request/predictors.h"

const gkl_value *gkl_glm_with_predictors(gkl_context *context, const gkl_value *arguments);

typedef const gkl_value *gkl_joint_operation(gkl_context *context, const gkl_value *arguments,
                                             const gkl_posterior *posterior);
const gkl_value *gkl_residuals_with_predictors(gkl_context *context, const gkl_value *arguments,
                                               const gkl_posterior *posterior,
                                               const gkl_joint_query *own);
gkl_joint_operation gkl_predict_with_predictors, gkl_loo_with_predictors, gkl_draws_with_predictors;
/* Whether the draws that the arguments ask for are of rows, and so need the last of those. */
bool gkl_draws_rows(gkl_context *context, const gkl_value *arguments);

#endif
