/* What a fit is asked to do, and the form that does it. */
#include "forms/wide.h"
#include "models/fit.h"

#include <limits.h>

gkl_settings gkl_read_settings(gkl_context *context, const gkl_value *arguments) {
  const gkl_settings settings = {gkl_read_control(context, arguments),
                                 (gkl_covariance)gkl_read_choice(context, arguments, "covariance",
                                                                 GKL_COVARIANCE_NAMES, GKL_FULL),
                                 gkl_read_count(context, arguments, "width", 1, INT_MAX, 0)};
  const bool has_width = settings.covariance == GKL_BANDED || settings.covariance == GKL_CHEVRON;
  if (has_width != (settings.width > 0))
    gkl_fail(context, GKL_ARGUMENT, "width",
             "`width` is needed for a banded or chevron `covariance`, and for no other.");
  if (settings.covariance != GKL_FULL && settings.control.method == GKL_METHOD_EP)
    gkl_fail(context, GKL_UNSUPPORTED, "method",
             "`method` = \"ep\" needs the full `covariance`: a structured one understates the "
             "marginal variances, so the cavities would be wrong. Use \"kl\".");
  return settings;
}

gkl_form *gkl_new_form(gkl_context *context, gkl_model *model, const gkl_settings *settings) {
  const bool is_chevron = settings->covariance == GKL_CHEVRON;
  const size_t width = settings->covariance == GKL_DIAGONAL ? 1 : settings->width;
  /* Any wider, and the structure is the whole triangle. */
  if (settings->covariance != GKL_FULL && width + is_chevron < model->size)
    return gkl_new_structured_form(context, model, is_chevron ? 1 : width, is_chevron ? width : 0);
  gkl_form *wide = gkl_new_wide_form(context, model);
  return wide ? wide : gkl_new_full_form(context, model);
}
