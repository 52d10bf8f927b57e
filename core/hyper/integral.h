/* The integral over the hyperparameters about one mode: weighted nodes, and each one's marginal. */
#ifndef GKL_HYPER_INTEGRAL_H
#define GKL_HYPER_INTEGRAL_H

#include "hyper/line.h"
#include "posterior/posterior.h"

typedef struct {
  size_t count;
  gkl_node *nodes; /* their weights sum to 1 */
  double log_mass;
  bool converged;
  gkl_cdf_table *marginals; /* of the hyperparameters' values */
} gkl_integral;

/* `information` is about minus the Hessian at the mode. The nodes correct both. */
gkl_integral gkl_integrate(const gkl_integrand *integrand, void *data, const double *mode,
                           const double *information);

#endif
