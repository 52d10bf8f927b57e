/* Quantiles of a new count that is too large to sum up to. A Poisson count of mean mu is at most y
 * when a gamma variable G of shape y + 1 exceeds mu, and log G is nearly normal. Each function
 * gives NaN for a row where its error in the cdf could pass about 1e-6, and is safe in parallel
 * tasks. */
#ifndef GKL_PREDICT_LARGE_COUNTS_H
#define GKL_PREDICT_LARGE_COUNTS_H

#include "predict/cdf_surface.h"

#include <stdbool.h>

/* Whether enough of these means of eta are large, on the log scale, to repay a short cut. */
bool gkl_has_large_counts(const double *mean, size_t count);

/* For one node, at the normal `score` of the probability. `trials` is NULL for the Poisson, and
 * otherwise the family is the binomial with the logit link. */
void gkl_expand_counts(const gkl_normal_mixtures *eta, const double *trials, double score,
                       double *quantiles);

/* For the negative binomial, which is a Poisson whose mean is a gamma observation. `patches` are
 * that observation's. `room` holds GKL_NEGBIN_ROOM numbers for each node. */
enum { GKL_NEGBIN_ROOM = GKL_SURFACE_ROOM + GKL_MIXTURE_BLOCK };
void gkl_negbin_quantiles(const gkl_cdf_patches *patches, const gkl_normal_mixtures *eta,
                          double probability, double score, double *room, double *quantiles);

#endif
