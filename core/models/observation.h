/* The distribution of a new observation, with the posterior of eta and `aux` integrated out. */
#ifndef GKL_MODELS_OBSERVATION_H
#define GKL_MODELS_OBSERVATION_H

#include "models/marginals.h"

bool gkl_is_discrete(const gkl_likelihood *likelihood);

/* Given mu, one trial has mean mu + shift and variance constant + linear mu + square mu^2. */
typedef struct {
  double shift, constant, linear, square;
} gkl_noise;
gkl_noise gkl_noise_of(const gkl_likelihood *likelihood);

/* Room for one thread to find quantiles. */
typedef struct gkl_quantile_search gkl_quantile_search;
gkl_quantile_search *gkl_new_quantile_search(gkl_context *context, const gkl_marginals *marginals,
                                             double tail);

/* The two quantiles of one row. `centre` and `sd` are those of its eta, over all nodes. */
void gkl_observation_bounds(gkl_quantile_search *search, size_t row, double centre, double sd,
                            double trials, double bounds[2]);

#endif
