/* The integral over the hyperparameters by adaptive importance sampling at quasi-random points. On
 * few rows their posterior bends, and has a shoulder that calls everything noise. A design about
 * the mode misses that. */
#ifndef GKL_GP_IMPORTANCE_H
#define GKL_GP_IMPORTANCE_H

#include "hyper/integral.h"

/* Where some of the mass may lie. */
typedef struct {
  const double *mean, *cov;
} gkl_gp_proposal;

/* The first proposal is the prior, and the others are modes. No node is returned if the weights of
 * the `draws` are too uneven to trust. */
gkl_integral gkl_sample_integral(const gkl_integrand *integrand, void *data, size_t count,
                                 const gkl_gp_proposal *proposals, size_t draws);

#endif
