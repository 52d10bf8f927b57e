/* Calibrating the posterior of a working likelihood, such as that of quantile regression.
 *
 * If the density is not the true one, the sites' curvature H no longer equals the variance J of
 * their slopes, and the mean varies as the sandwich S (J + the prior's precision) S (Yang, Wang and
 * He, 2016). */
#ifndef GKL_CORRECT_CALIBRATE_H
#define GKL_CORRECT_CALIBRATE_H

#include "posterior/posterior.h"

/* Stretches the posterior about its mean. Returns false, and leaves it as it is, if the data do not
 * tell J from H. `gaussian` is the fit by KL, and the model is at its `node`. */
bool gkl_calibrate(gkl_context *context, const gkl_model *model, const gkl_posterior *gaussian,
                   size_t node, gkl_posterior *posterior);

#endif
