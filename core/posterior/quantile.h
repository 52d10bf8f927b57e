/* Inverting a distribution function. This is safe in parallel tasks. */
#ifndef GKL_POSTERIOR_QUANTILE_H
#define GKL_POSTERIOR_QUANTILE_H

#include <gsl/gsl_math.h>
#include <stdbool.h>

typedef struct {
  gsl_function cdf;
  bool is_discrete; /* on the counts 0, 1, ... */
  double tolerance; /* in the normal score of the cdf */
} gkl_distribution;

/* The least x at which the cdf reaches `probability`. The search begins at `start`, and `scale` is
 * roughly how far it must move to change the normal score by 1. It is replaced by what the search
 * found. For counts, both are in terms of log(1 + x). */
double gkl_find_quantile(gkl_distribution distribution, double probability, double start,
                         double *scale);

#endif
