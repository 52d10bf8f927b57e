/* Priors as values.
 *
 * A prior is a list of `distribution`, `location`, `scale` and, where they apply, `df`, `cov`,
 * `root` and `unknown_scale`. Each holds one entry for all the coefficients, or one for each. With
 * `names`, the entries belong to the coefficients of those names. */
#ifndef GKL_REQUEST_PRIOR_H
#define GKL_REQUEST_PRIOR_H

#include "base/arguments.h"
#include "model/hyperparameter.h"
#include "model/prior.h"

void gkl_check_scales(gkl_context *context, const char *name, const double *scale, size_t count,
                      bool may_be_flat);
bool gkl_is_prior(const gkl_value *value);
void gkl_refuse_unknown_scale(gkl_context *context, const gkl_value *record, const char *name);
/* The required item of that name, spread over `size` coefficients. */
gkl_prior gkl_read_prior(gkl_context *context, const gkl_value *list, const char *name,
                         size_t size);
/* The same for the coefficients that the prior names among `names`, which must then be all of them.
 */
gkl_prior gkl_read_matched_prior(gkl_context *context, const gkl_value *list, const char *name,
                                 const gkl_value *names);
/* If the prior `record` has names, writes the position of each among the `count` candidates of
 * `names` listed in `at` over that list, and returns their number. Otherwise returns `count`. */
size_t gkl_match_prior(gkl_context *context, const gkl_value *record, const char *name,
                       const gkl_value *names, size_t count, size_t *at);
const gkl_value *gkl_prior_record(gkl_context *context, const gkl_prior *prior);

/* Any prior on one number, cut to the positive half. Its rate is NaN if the item is absent. */
gkl_hyperprior gkl_read_hyperprior(gkl_context *context, const gkl_value *list, const char *name);
const gkl_value *gkl_hyperprior_record(gkl_context *context, gkl_hyperprior prior);

/* The `eta` of an LKJ prior. */
double gkl_read_lkj(gkl_context *context, const gkl_value *record);

/* The argument `name`, a named list or names and priors in turn, as a named list. `owner` says what
 * the names belong to. */
const gkl_value *gkl_priors_by_name(gkl_context *context, const gkl_value *list, const char *name,
                                    const char *owner);
/* Puts `prior` and `prior_intercept` into `whole`, and returns a flag for each coefficient that got
 * one. `terms` names the term of each coefficient, and may be NULL. */
const bool *gkl_place_given_priors(gkl_context *context, const gkl_value *arguments,
                                   bool has_intercept, const gkl_value *names,
                                   const gkl_value *terms, gkl_prior *whole);

#endif
