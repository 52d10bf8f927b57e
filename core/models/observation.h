/* Quantiles of a new observation, with the posterior of eta and `aux` integrated out. */
#ifndef GKL_MODELS_OBSERVATION_H
#define GKL_MODELS_OBSERVATION_H

#include "models/marginals.h"
#include "models/normal_mixture.h"

/* Room for one thread to find quantiles. */
typedef struct gkl_quantile_search gkl_quantile_search;
gkl_quantile_search *gkl_new_quantile_search(gkl_context *context, const gkl_marginals *marginals,
                                             double tail);

/* The two quantiles of a block of rows from `first`, whose marginals are also in `eta`. A row with
 * one binomial trial, or with a missing marginal, is left as it is. */
void gkl_observation_bounds(gkl_quantile_search *search, size_t first,
                            const gkl_normal_mixtures *eta, const double *trials, double *lower,
                            double *upper);

#endif
