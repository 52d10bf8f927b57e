/* The prior of a GLM: what the user gave, and a default on the other coefficients.
 *
 * With X their columns and W the rows' shares of the total weight, the default is
 * N(w0, (2.5 unit)^2 (X' W X)^-1), where X w0 is as near as it can be to a constant. So it is the
 * same model however the columns are coded. Where X' W X is too poorly determined or too large, the
 * coefficients are independent instead, each scaled by its column's sd. */
#ifndef GKL_FIT_GLM_PRIOR_H
#define GKL_FIT_GLM_PRIOR_H

#include "fit/defaults.h"

typedef struct {
  gkl_context *context;
  gkl_prior whole;
  gkl_y_scale scale;
  size_t count, rank; /* of the coefficients under the default, and of their columns */
  size_t *columns;
  bool is_joint;
  double widening; /* of the default's sds */
  bool is_trial;   /* that widening is only a guess */
} gkl_glm_prior;

/* Reads `prior` and `prior_intercept`. If the first column is the intercept, it also centres the
 * block's design. `terms` names the term of each column, and may be NULL. */
gkl_glm_prior *gkl_read_glm_prior(gkl_context *context, const gkl_value *arguments,
                                  gkl_block *block, bool has_intercept, const gkl_value *names,
                                  const gkl_value *terms);

/* If the fit's mean lies outside the default's central 99%, widens that until the mean lies on the
 * edge of its central half. Returns whether the prior changed, and the fit is to be made again. */
bool gkl_give_way(gkl_glm_prior *prior, const gkl_value *fit);

/* Adds `default_prior` to the fit, if any coefficient has it. */
void gkl_record_default_prior(const gkl_glm_prior *prior, gkl_value *fit);

#endif
