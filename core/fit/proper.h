/* Refusing a model whose flat priors leave the posterior improper. */
#ifndef GKL_FIT_PROPER_H
#define GKL_FIT_PROPER_H

#include "fit/settings.h"
#include "model/assemble.h"

void gkl_require_proper(gkl_context *context, const gkl_model *model, const gkl_prior *prior,
                        const gkl_settings *settings);
/* Its part for a structured covariance. */
void gkl_check_flat_columns(gkl_context *context, const gkl_model *model);

#endif
