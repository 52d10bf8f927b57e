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
/* Whether the nodes no longer cover the hyperparameters, when an outer one's weight so changes. */
bool gkl_has_run_to_edge(double before, double after);

/* The weighted sum of `terms`, and its standard error if the observations are independent. */
void gkl_total_and_error(size_t rows, const double *terms, const double *weights, double *total,
                         double *error);

#endif
