/* What the summaries and plots of every kind of fit share. */
#ifndef GKL_REPORT_DISPLAY_H
#define GKL_REPORT_DISPLAY_H

#include "base/arguments.h"
#include "model/model.h"

const char *gkl_family_label(gkl_context *context, const gkl_likelihood *family);

/* The request for a plot's credible band at `rows`, with the mean offset and precision. It sets the
 * result's `y` to the responses, as shares of their trials and moved to that offset. A family with
 * no response scale gets a band for eta, missing points, and "eta" in place of "y" as its `scale`.
 */
gkl_value *gkl_band_request(gkl_context *context, const gkl_value *arguments,
                            const gkl_block *block, const gkl_value *rows, gkl_value *result);

#endif
