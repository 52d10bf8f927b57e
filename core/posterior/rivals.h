/* Sharing the space of coefficients among the modes at one value of the hyperparameters, so that a
 * sample about each mode counts no mass twice. */
#ifndef GKL_POSTERIOR_RIVALS_H
#define GKL_POSTERIOR_RIVALS_H

#include "posterior/posterior.h"

/* The nodes from `first` up to `end` have the same hyperparameters, and `weight` in all. */
typedef struct {
  size_t first, end;
  double weight;
} gkl_rivals;

gkl_rivals gkl_rivals_of(const gkl_posterior *posterior, size_t node);

/* The log of the node's share of its rivals' mixture density, at each of `count` columns of `w`. */
double *gkl_log_responsibilities(gkl_context *context, const gkl_posterior *posterior, size_t node,
                                 size_t count, const double *w);

/* The posterior given that the coefficients lie in the heaviest mode. */
const gkl_posterior *gkl_heaviest_mode(gkl_context *context, const gkl_posterior *posterior);

#endif
