/* Mixtures of normals, a block of them at a time. These are safe in parallel tasks. */
#ifndef GKL_POSTERIOR_NORMAL_MIXTURE_H
#define GKL_POSTERIOR_NORMAL_MIXTURE_H

#include <stddef.h>

enum { GKL_MIXTURE_BLOCK = 128 };

typedef struct {
  size_t count; /* at most GKL_MIXTURE_BLOCK */
  size_t nodes;
  const double *weight;
  double *mean, *variance; /* node k's start at k * GKL_MIXTURE_BLOCK */
} gkl_normal_mixtures;

void gkl_mixture_moments(const gkl_normal_mixtures *mixtures, double *mean, double *variance);

/* The quantiles that leave `tail` below and above. Overwrites the means and variances. */
void gkl_mixture_bounds(const gkl_normal_mixtures *mixtures, double tail, double *lower,
                        double *upper);

#endif
