/* The form that suits a model and its settings. */
#ifndef GKL_FIT_SETTINGS_H
#define GKL_FIT_SETTINGS_H

#include "forms/form.h"
#include "inference/control.h"

/* Refuses, before any long work, a `covariance` that would be wrong for these data, or would not
 * fit in memory. */
void gkl_require_form(gkl_context *context, const gkl_block *data, size_t count,
                      const gkl_settings *settings);
gkl_form *gkl_new_form(gkl_context *context, gkl_model *model, const gkl_settings *settings);

#endif
