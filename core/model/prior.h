/* Priors on coefficients. */
#ifndef GKL_MODEL_PRIOR_H
#define GKL_MODEL_PRIOR_H

#include "base/context.h"

/* Squares of scales outside these bounds overflow. */
#define GKL_LEAST_SCALE 1e-150
#define GKL_MOST_SCALE 1e150

/* The sd of a default prior, in units of the linear predictor. */
#define GKL_DEFAULT_WIDTH 2.5

#define GKL_PRIOR_NAMES "normal laplace student flat"
typedef enum {
  GKL_PRIOR_NORMAL,
  GKL_PRIOR_LAPLACE,
  GKL_PRIOR_STUDENT,
  GKL_PRIOR_FLAT
} gkl_prior_kind;

typedef struct {
  size_t size;
  gkl_prior_kind *kind;
  double *location;
  double *scale; /* a normal's marginal sd; Inf if flat */
  double *df;    /* Inf unless Student */
  /* NULL if the coefficients are independent. Those that are not normal have unit rows here. */
  double *cov;
  /* Lower triangular, with root' root = cov^-1; or NULL. It keeps digits that `cov` loses. */
  double *root;
} gkl_prior;

/* Flat on every coefficient. */
gkl_prior gkl_new_prior(gkl_context *context, size_t size);
/* Gives the coefficients of `whole` at the positions `at` the prior `part`. */
void gkl_place_prior(gkl_context *context, gkl_prior *whole, const size_t *at,
                     const gkl_prior *part);
/* The Cholesky factor of `cov`, which must be there. */
double *gkl_prior_factor(gkl_context *context, const gkl_prior *prior);
/* `root`, with zero rows for the coefficients that are not normal; NULL if there is no `cov`. */
double *gkl_prior_root(gkl_context *context, const gkl_prior *prior);

#endif
