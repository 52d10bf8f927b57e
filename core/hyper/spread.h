/* Integrating out an unknown spread: the posterior is a mixture of fits at a few nodes of
 * t = log(spread), each weighted by its evidence times the prior. */
#ifndef GKL_HYPER_SPREAD_H
#define GKL_HYPER_SPREAD_H

#include "inference/loop.h"

/* The spread is exponential with this rate. */
typedef struct {
  double rate;
  double start; /* a spread on the scale of the data */
  double floor; /* a spread that rounding cannot tell from 0 */
} gkl_spread_prior;

/* The log density of t. */
double gkl_spread_log_prior(double rate, double t);

typedef struct {
  double place, t;    /* t is a smooth function of the evenly spaced `place` */
  double log_density; /* of `place`, up to the evidence */
  double weight, aux;
  double *mean;
  const gkl_value *factor;
} gkl_node;

enum { GKL_MOST_NODES = 64, GKL_AUX_POINTS = 129 };

typedef struct {
  size_t count;
  gkl_node nodes[GKL_MOST_NODES]; /* in rising t */
  double log_evidence;
  bool converged;
  /* The posterior of `aux`, if it was unknown, on a rising grid. */
  double aux_grid[GKL_AUX_POINTS], aux_cdf[GKL_AUX_POINTS];
} gkl_mixture;

/* Fits the loop's model. With no unknown spread there is one node, and the prior is not used. */
const gkl_mixture *gkl_fit_mixture(gkl_loop *loop, gkl_spread_prior prior);

#endif
