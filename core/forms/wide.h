/* Linear models with more columns than rows, in the dual form. With G = H Sigma^1/2 for a diagonal
 * Sigma, the kernel is G G', and S = Sigma^1/2 (I - G' R G) Sigma^1/2 is never formed. */
#ifndef GKL_FORMS_WIDE_H
#define GKL_FORMS_WIDE_H

#include "forms/factor.h"
#include "forms/form.h"
#include "linalg/scaled_columns.h"

/* NULL if the full form suits the model better. */
gkl_form *gkl_new_wide_form(gkl_context *context, gkl_model *model);

/* An unknown `aux` at which to judge, before a fit, whether a form will be accurate. */
double gkl_trial_aux(gkl_context *context, const gkl_block *block);

#endif
