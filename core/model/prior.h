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
  /* Coefficients that share a number above 0 share a scale that is unknown. Their `scale` only
   * stands in for it: 1 before the fit, and its median after. NULL if there are none. */
  double *unknown_scale;
} gkl_prior;

static inline bool gkl_has_unknown_scale(const gkl_prior *prior, size_t j) {
  return prior->unknown_scale && prior->unknown_scale[j] > 0;
}
/* Whether the coefficient is in the model's Gaussian factor, and not under sites or flat. */
static inline bool gkl_is_fixed_normal(const gkl_prior *prior, size_t j) {
  return prior->kind[j] == GKL_PRIOR_NORMAL && !gkl_has_unknown_scale(prior, j);
}
/* The largest of those numbers. */
size_t gkl_unknown_scale_count(const gkl_prior *prior);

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
