/* Quantiles of a new observation, with the posterior of eta and `aux` integrated out. */
#ifndef GKL_PREDICT_OBSERVATION_H
#define GKL_PREDICT_OBSERVATION_H

#include "posterior/marginals.h"
#include "posterior/normal_mixture.h"

/* What all threads and runs of rows share about continuous noise. NULL if the rows are too few to
 * repay it. */
typedef struct gkl_noise_tables gkl_noise_tables;
gkl_noise_tables *gkl_new_noise_tables(gkl_context *context, size_t rows);

/* Room for one thread to find quantiles. */
typedef struct gkl_quantile_search gkl_quantile_search;
gkl_quantile_search *gkl_new_quantile_search(gkl_context *context, const gkl_marginals *marginals,
                                             double tail, const gkl_noise_tables *tables);

/* Call it on the search's own tables, before the first rows of each likelihood. */
void gkl_fill_noise_tables(gkl_context *context, gkl_quantile_search *search,
                           gkl_noise_tables *tables);

/* The two quantiles of a block of rows from `first`, whose marginals are also in `eta`. A row with
 * one binomial trial, or with a missing marginal, is left as it is. */
void gkl_observation_bounds(gkl_quantile_search *search, size_t first,
                            const gkl_normal_mixtures *eta, const double *weights, double *lower,
                            double *upper);

#endif
