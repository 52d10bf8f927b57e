/* What a saved fit holds of a model with several predictors, and the rows that it is asked about.
 */
#ifndef GKL_RECORD_PREDICTORS_H
#define GKL_RECORD_PREDICTORS_H

#include "base/arguments.h"
#include "predict/joint_rows.h"

const gkl_value *gkl_write_layout(gkl_context *context, const gkl_layout *layout);
/* Sets the posterior's `layout` if the fit has `predictors`. Its family must have been read, and
 * loses its `aux` if that is a predictor. */
void gkl_read_layout(gkl_context *context, const gkl_value *fit, gkl_posterior *posterior);

gkl_joint_query gkl_own_joint_rows(gkl_context *context, const gkl_value *fit,
                                   const gkl_posterior *posterior);
/* As gkl_asked_rows, with `zi` and `disp` too. */
gkl_joint_query gkl_asked_joint_rows(gkl_context *context, const gkl_value *arguments,
                                     const gkl_posterior *posterior);

#endif
