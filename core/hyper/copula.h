/* A Gaussian copula for theta, adapted by importance sampling to a density. */
#ifndef GKL_HYPER_COPULA_H
#define GKL_HYPER_COPULA_H

#include "base/context.h"

/* Each theta is piecewise linear in its normal score, with knots half a unit apart. */
enum { GKL_KNOTS = 11 };

typedef struct {
  gkl_context *context;
  size_t d;
  double *knots; /* GKL_KNOTS by d */
  double *root;  /* the Cholesky factor of the scores' correlations */
  /* The last sample. Its matrices are count by d. */
  size_t count;
  const double *points, *log_density; /* of the proposal, before the copula shapes it */
  double *scores, *theta, *weight, log_mass, effective;
} gkl_copula;

/* Writes the log density at the rows of `theta`, which is count by d. */
typedef void gkl_density(void *data, size_t count, const double *theta, double *log_density);

/* Normal to begin with. */
gkl_copula gkl_new_copula(gkl_context *context, size_t d, const double *mean,
                          const double *covariance);
/* Turns the rows of `points`, independent standard normals, into thetas. */
void gkl_apply_copula(const gkl_copula *copula, size_t count, double *points);
/* Samples from it, and takes the marginals and correlations of the weighted sample. Returns the
 * farthest that a central knot moved, in sds. */
double gkl_adapt_copula(gkl_copula *copula, gkl_density *density, void *data);
/* The sd that a normal with the same central 95% interval has. */
double gkl_copula_sd(const gkl_copula *copula, size_t k);

/* `count` rows of d quasi-random normals, in pairs of opposite sign, with covariance exactly I. */
double *gkl_balanced_normals(gkl_context *context, size_t d, size_t count);

/* The cdf of one number over the last sample, at GKL_EDGES evenly spaced values. */
enum { GKL_EDGES = 193 };
void gkl_tabulate_sample(const gkl_copula *copula, const double *x, double *edges, double *cdf);

#endif
