/* The form that suits a model and its settings. */
#ifndef GKL_FIT_SETTINGS_H
#define GKL_FIT_SETTINGS_H

#include "forms/form.h"
#include "inference/control.h"

/* Whether the settings restrict the covariance of so many coefficients. A band or a chevron that is
 * wide enough does not. */
bool gkl_is_structured(const gkl_settings *settings, size_t size);
/* Refuses, before any long work, a `covariance` that would be wrong for these data, or would not
 * fit in memory. */
void gkl_require_form(gkl_context *context, const gkl_block *data, size_t count,
                      const gkl_settings *settings);
gkl_form *gkl_new_form(gkl_context *context, gkl_model *model, const gkl_settings *settings);

#endif
