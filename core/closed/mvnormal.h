/* Closed forms for multivariate normals. */
#ifndef GKL_CLOSED_MVNORMAL_H
#define GKL_CLOSED_MVNORMAL_H

#include "base/context.h"

typedef struct {
  size_t n;
  const double *mean, *cov;
  double *factor; /* lower Cholesky factor of cov */
} gkl_mvnormal;

double gkl_mvnormal_entropy(const gkl_mvnormal *q);
/* The mean of -log q under p; and KL(p, q). */
double gkl_mvnormal_cross_entropy(gkl_context *context, const gkl_mvnormal *p,
                                  const gkl_mvnormal *q);
double gkl_kl_mvnormal(gkl_context *context, const gkl_mvnormal *p, const gkl_mvnormal *q);

/* Where to write each derivative; NULL for one that is not wanted. */
typedef struct {
  double *mean1, *cov1, *mean2, *cov2;
} gkl_mvnormal_gradient;

void gkl_kl_mvnormal_grad(gkl_context *context, const gkl_mvnormal *p, const gkl_mvnormal *q,
                          const gkl_mvnormal_gradient *out);

/* Writes the posterior's moments, and returns its divergence from the posterior of the two
 * covariances' diagonals. Overwrites both factors. */
double gkl_posterior_mvnormal(gkl_context *context, const gkl_mvnormal *prior,
                              const gkl_mvnormal *lik, double *mean, double *cov);

/* r^2 - 1 - log r^2: twice the divergence between centred normals whose sds have the ratio r. */
double gkl_ratio_divergence(double ratio);

/* The sum of the squares below the diagonal of an n by n matrix. */
double gkl_squares_below(size_t n, const double *a);

#endif
