/* Leave-one-out predictive densities from cavity distributions, for any kind of model. */
#ifndef GKL_PREDICT_LOO_H
#define GKL_PREDICT_LOO_H

#include "inference/control.h"
#include "posterior/marginals.h"

typedef struct {
  gkl_method method;
  double ep_power; /* the fraction of a site that EP removed; 1 for the other methods */
  size_t rows;
  double *weights, *elpd, *fitted_density, *leverage, *mean, *sd; /* per row */
  bool *is_unreliable;
} gkl_loo;

gkl_loo gkl_new_loo(gkl_context *context, size_t rows, gkl_method method, double ep_power);

/* Fills the rows from `first`, given their marginals under the full posterior. Each site's parabola
 * is recovered from its marginal. `frequency` is NULL if all are 1. */
void gkl_loo_rows(gkl_context *context, const gkl_loo *loo, const gkl_marginals *marginals,
                  gkl_response response, const double *frequency, size_t first);

/* The slope at the marginal mean, and the curvature, of the parabola of one copy of each row. */
void gkl_recover_parabolas(const gkl_loo *loo, const gkl_likelihood *likelihood,
                           gkl_response response, const double *mean, const double *variance,
                           double *slope, double *curvature);

/* A cavity keeps the other sites' parabolas, which were matched near the full posterior. They stop
 * holding once a row supplies this much of the precision, or moves eta by this many of the cavity's
 * sds. Against refits of small data sets, a tenth of the rows at that shift are off by over 0.3. */
#define GKL_MOST_LEVERAGE 0.98
#define GKL_MOST_CAVITY_SHIFT 1.0

/* What one node says of a row, or a level, that is left out. */
typedef struct {
  double left_out, kept; /* its log predictive density under the cavity, and under the posterior */
  double loss;           /* the log of what leaving it out divides the node's evidence by */
  double leverage, shift;
  double mean, variance; /* of eta under the cavity */
} gkl_cavity;

/* Fills entry `at` from each node's cavity, and returns their mixture. Only the `weight`, `nodes`
 * and `is_outer` of the marginals are read. It is marked as unreliable if the nodes no longer cover
 * the hyperparameters. */
gkl_cavity gkl_mix_cavities(const gkl_loo *loo, size_t at, const gkl_marginals *marginals,
                            const gkl_cavity *cavities);

/* The weighted sum of `terms`, and its standard error if the observations are independent. */
void gkl_total_and_error(size_t rows, const double *terms, const double *weights, double *total,
                         double *error);

#endif
