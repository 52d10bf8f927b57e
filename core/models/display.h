/* What the summaries and plots of every kind of fit share. */
#ifndef GKL_MODELS_DISPLAY_H
#define GKL_MODELS_DISPLAY_H

#include "forms/model.h"

const char *gkl_family_label(gkl_context *context, const gkl_likelihood *family);

/* Sets `y` to the responses as shares of their trials, and moved to the mean offset, which is
 * returned. */
double gkl_write_points(gkl_context *context, const gkl_block *block, gkl_value *result);

#endif
