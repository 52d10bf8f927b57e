/* Quantiles of a new observation, with the posterior of eta and `aux` integrated out. */
#ifndef GKL_PREDICT_OBSERVATION_H
#define GKL_PREDICT_OBSERVATION_H

#include "posterior/marginals.h"

/* The quantiles that leave `tail` below and above, for rows with these trials or precisions. `mean`
 * is each row's mean observation, or its mean probability. Safe in parallel tasks. */
void gkl_observation_intervals(const gkl_marginals *marginals, const double *weights,
                               const double *mean, double tail, double *lower, double *upper);

#endif
