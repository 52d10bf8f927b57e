/* The posterior of the linear predictor: all that predictions and leave-one-out need of a model. */
#ifndef GKL_POSTERIOR_MARGINALS_H
#define GKL_POSTERIOR_MARGINALS_H

#include "sites/likelihood.h"

/* For each row, a mixture of normals with one component for each node of `aux`. */
typedef struct {
  gkl_likelihood likelihood;
  size_t rows, nodes;
  const double *weight;          /* per node; they sum to 1 */
  const double *aux;             /* per node; NULL if the likelihood's own holds throughout */
  const double *mean, *variance; /* rows by nodes. The means include any offset. */
} gkl_marginals;

static inline gkl_likelihood gkl_node_likelihood(const gkl_marginals *marginals, size_t node) {
  gkl_likelihood likelihood = marginals->likelihood;
  if (marginals->aux) likelihood.aux = marginals->aux[node];
  return likelihood;
}

#endif
