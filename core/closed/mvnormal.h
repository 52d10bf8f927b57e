/* What the multivariate closed forms share. */
#ifndef GKL_CLOSED_MVNORMAL_H
#define GKL_CLOSED_MVNORMAL_H

#include "base/arguments.h"

typedef struct {
  size_t n;
  const double *mean, *cov;
  double *factor; /* lower Cholesky factor of cov */
} gkl_mvnormal;

/* `n` may be GKL_ANY_LENGTH, and `mean_name` NULL. Also sets the BLAS threads for that size. */
gkl_mvnormal gkl_read_mvnormal(gkl_context *context, const gkl_value *arguments,
                               const char *mean_name, const char *cov_name, size_t n);

/* r^2 - 1 - log r^2: twice the divergence between centred normals whose sds have the ratio r. */
double gkl_ratio_divergence(double ratio);

/* The sum of the squares below the diagonal of an n by n matrix. */
double gkl_squares_below(size_t n, const double *a);

/* B = (L L')^-1 B, for B of n by `cols`. */
void gkl_solve_factored(size_t n, size_t cols, const double *l, double *b);

#endif
