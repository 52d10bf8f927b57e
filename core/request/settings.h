/* Reading the settings of a fit, and the names of its coefficients. */
#ifndef GKL_REQUEST_SETTINGS_H
#define GKL_REQUEST_SETTINGS_H

#include "base/arguments.h"
#include "inference/control.h"

/* Reads `method` and `control`. */
gkl_control gkl_read_control(gkl_context *context, const gkl_value *arguments);
const char *gkl_method_name(gkl_context *context, gkl_control control);
const gkl_value *gkl_control_record(gkl_context *context, gkl_control control);
/* Reads those, `covariance` and `width`. */
gkl_settings gkl_read_settings(gkl_context *context, const gkl_value *arguments);

/* The names of the coefficients: the argument `names`, or x1, x2 and so on, after any added
 * intercept. */
const gkl_value *gkl_read_names(gkl_context *context, const gkl_value *arguments, size_t size,
                                bool adds_intercept);

#endif
