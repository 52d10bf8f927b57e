/* The priors that the user gave for some of a GLM's coefficients. */
#ifndef GKL_REQUEST_GIVEN_PRIORS_H
#define GKL_REQUEST_GIVEN_PRIORS_H

#include "model/prior.h"

/* Puts `prior` and `prior_intercept` into `whole`, and returns a flag for each coefficient that got
 * one. `terms` names the term of each coefficient, and may be NULL. */
const bool *gkl_place_given_priors(gkl_context *context, const gkl_value *arguments,
                                   bool has_intercept, const gkl_value *names,
                                   const gkl_value *terms, gkl_prior *whole);

#endif
