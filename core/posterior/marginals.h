/* The posterior of the linear predictor: all that predictions and leave-one-out need of a model. */
#ifndef GKL_POSTERIOR_MARGINALS_H
#define GKL_POSTERIOR_MARGINALS_H

#include "posterior/marginal.h"

/* For each row, a mixture of normals whose weights all rows share. A component is called a node,
 * and there may be any number of them. */
typedef struct {
  gkl_likelihood likelihood;
  size_t rows, nodes;
  const double *weight;          /* per node; they sum to 1 */
  const double *aux;             /* per node; NULL if the likelihood's own holds throughout */
  const double *mean, *variance; /* rows by nodes. The means include any offset. */
  /* Of the inverse link, where these stand in for what the normals would give; or NULL. */
  const double *response_mean, *response_variance;
  const double *shape;  /* like `aux` */
  const bool *is_outer; /* as from gkl_outer_nodes; NULL stands for the first and the last */
} gkl_marginals;

static inline gkl_likelihood gkl_node_likelihood(const gkl_marginals *marginals, size_t node) {
  gkl_likelihood likelihood = marginals->likelihood;
  if (marginals->aux) likelihood.aux = marginals->aux[node];
  if (marginals->shape) likelihood.shape = marginals->shape[node];
  return likelihood;
}

static inline gkl_marginal gkl_row_marginal(const gkl_marginals *self, size_t row) {
  return (gkl_marginal){
      .mixture = {self->nodes, self->rows, self->weight, self->mean + row, self->variance + row}};
}

/* gkl_moments_of and gkl_marginal_interval for all the rows at once, vectorised where they can be.
 */
void gkl_row_moments(const gkl_marginals *marginals, double *mean, double *variance);
void gkl_row_intervals(const gkl_marginals *marginals, double tail, double *lower, double *upper);

#endif
