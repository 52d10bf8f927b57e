/* Linear models with more columns than rows, in the dual form. With G = H Sigma^1/2 for a diagonal
 * Sigma, the kernel is G G', and S = Sigma^1/2 (I - G' R G) Sigma^1/2 is never formed. */
#ifndef GKL_FORMS_WIDE_H
#define GKL_FORMS_WIDE_H

#include "forms/factor.h"
#include "forms/form.h"
#include "linalg/scaled_columns.h"

/* NULL if the full form suits the model better. */
gkl_form *gkl_new_wide_form(gkl_context *context, gkl_model *model);

/* Its factors hold the sites' `curvature`, L as `root`, the diagonal of S as `variance`, and the
 * prior and posterior variances of the fit's own rows as `at_rows`. */
const gkl_factor *gkl_read_wide_factor(gkl_context *context, const gkl_value *record,
                                       const gkl_columns *columns);
bool gkl_is_wide_factor(const gkl_factor *factor);
/* As gkl_node_variances. The products with G, which are most of the work, serve all the factors. */
void gkl_wide_variances(gkl_context *context, const gkl_factor *const *factors, size_t count,
                        const gkl_design *design, double *variance);

#endif
