/* The true posterior at one node, relative to its Gaussian, along a few directions.
 *
 * At the best Gaussian, the log posterior is the Gaussian's log density plus the bound plus, for
 * each site, f less the parabola with the same expected value, slope and curvature. With z = basis
 * u + the rest, the rest stays Gaussian, and f is averaged over it. */
#ifndef GKL_CORRECT_TARGET_H
#define GKL_CORRECT_TARGET_H

#include "correct/joint.h"

typedef struct {
  const gkl_chosen_sites *sites;
  size_t dimension;
  double *square_root; /* F */
  double *basis;       /* orthonormal columns */
  double *loadings;    /* on u: a column for each site */
  double *mean, *variance;
  double *rest; /* the variance of each eta given u */
  gkl_site_terms expected;
  gkl_likelihood *likelihoods; /* of each run, at this node */
  const gkl_posterior *posterior;
  size_t node;
  const gkl_joint_target *joint; /* NULL if there are no such sites */
} gkl_node_target;

/* The basis spans the loadings of the sites in `pivots`, in that order. The model must be at the
 * node.
 */
gkl_node_target gkl_new_node_target(gkl_context *context, const gkl_chosen_sites *sites,
                                    const gkl_posterior *posterior, size_t node,
                                    const size_t *pivots, size_t dimension);

/* Adds the log of the posterior over the Gaussian at `count` points, which are the rows of `u`,
 * whose columns lie `stride` apart. It includes the node's share among its modes, and is -Inf where
 * the likelihood vanishes. */
void gkl_add_departure(gkl_context *context, const gkl_node_target *target, size_t count,
                       const double *u, size_t stride, double *log_weight);

#endif
