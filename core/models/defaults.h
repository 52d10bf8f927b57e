/* Default priors, which follow the scale of the data. */
#ifndef GKL_MODELS_DEFAULTS_H
#define GKL_MODELS_DEFAULTS_H

#include "inference/spread.h"
#include "models/prior.h"

/* Where the linear predictor lies, and how far it ranges. */
typedef struct {
  double centre, unit;
  double largest;        /* |y| */
  double count, squares; /* of y - offset about `centre`, under the identity link */
} gkl_y_scale;

gkl_y_scale gkl_response_scale(gkl_context *context, const gkl_block *block);
/* The `unit` and `largest` of two sets of rows together. */
gkl_y_scale gkl_pool_scales(gkl_y_scale a, gkl_y_scale b);

/* Reads `prior_spread`, whose default is exponential with mean `unit`. */
gkl_spread_prior gkl_read_spread_prior(gkl_context *context, const gkl_value *arguments,
                                       const gkl_likelihood *likelihood, gkl_y_scale scale);

/* The prior of a GLM, from the defaults and the arguments `prior` and `prior_intercept`. If the
 * first column is the intercept, it also centres the block's design. `terms` names the term of each
 * column, and may be NULL. */
gkl_prior gkl_glm_prior(gkl_context *context, const gkl_value *arguments, gkl_block *block,
                        bool has_intercept, const gkl_value *names, const gkl_value *terms);

#endif
