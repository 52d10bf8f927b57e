/* Priors on coefficients.
 *
 * A prior is a list of `distribution`, `location`, `scale` and, where they apply, `df`, `cov` and
 * `root`. Each holds one entry for all the coefficients, or one for each. With `names`, the entries
 * belong to the coefficients of those names. */
#ifndef GKL_MODEL_PRIOR_H
#define GKL_MODEL_PRIOR_H

#include "base/arguments.h"

/* Squares of scales outside these bounds overflow. */
#define GKL_LEAST_SCALE 1e-150
#define GKL_MOST_SCALE 1e150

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
bool gkl_is_prior(const gkl_value *value);
/* The required item of that name, spread over `size` coefficients. */
gkl_prior gkl_read_prior(gkl_context *context, const gkl_value *list, const char *name,
                         size_t size);
/* The same for the coefficients that the prior names among `names`, which must then be all of them.
 */
gkl_prior gkl_read_matched_prior(gkl_context *context, const gkl_value *list, const char *name,
                                 const gkl_value *names);
/* If the prior `record` has names, writes the position of each among the `count` candidates of
 * `names` listed in `at` over that list, and returns their number. Otherwise returns `count`. */
size_t gkl_match_prior(gkl_context *context, const gkl_value *record, const char *name,
                       const gkl_value *names, size_t count, size_t *at);
/* Gives the coefficients of `whole` at the positions `at` the prior `part`. */
void gkl_place_prior(gkl_context *context, gkl_prior *whole, const size_t *at,
                     const gkl_prior *part);
const gkl_value *gkl_prior_record(gkl_context *context, const gkl_prior *prior);
/* The Cholesky factor of `cov`, which must be there. */
double *gkl_prior_factor(gkl_context *context, const gkl_prior *prior);
/* `root`, with zero rows for the coefficients that are not normal; NULL if there is no `cov`. */
double *gkl_prior_root(gkl_context *context, const gkl_prior *prior);

/* The rate of the exponential prior in the item `prior_spread`. */
double gkl_read_spread_rate(gkl_context *context, const gkl_value *list, double fallback);
const gkl_value *gkl_spread_prior_record(gkl_context *context, double rate);

#endif
