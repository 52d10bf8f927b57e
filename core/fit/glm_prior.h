/* The prior of a GLM: what the user gave, and a default on the other coefficients.
 *
 * With X their columns and W the rows' shares of the total weight, the default is
 * N(w0, (2.5 unit)^2 (X' W X)^-1), where X w0 is as near as it can be to a constant. So it is the
 * same model however the columns are coded. Where X' W X is too poorly determined or too large, the
 * coefficients are independent instead, each scaled by its column's sd. */
#ifndef GKL_FIT_GLM_PRIOR_H
#define GKL_FIT_GLM_PRIOR_H

#include "fit/defaults.h"
#include "posterior/posterior.h"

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

/* Completes `given`, on each coefficient that `is_given` does not flag. If the first column is the
 * intercept, it also centres the block's design. */
gkl_glm_prior *gkl_new_glm_prior(gkl_context *context, gkl_block *block, gkl_prior given,
                                 const bool *is_given, bool has_intercept);

/* If the posterior mean lies outside the default's central 99%, widens that until the mean lies on
 * the edge of its central half. Returns whether the prior changed, and the fit is to be made again.
 */
bool gkl_give_way(gkl_glm_prior *prior, const double *mean);

gkl_default_prior gkl_describe_default(const gkl_glm_prior *prior);

#endif
