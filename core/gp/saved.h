/* Reading a saved Gaussian process. Everything is checked, since a user may have changed it. */
#ifndef GKL_GP_SAVED_H
#define GKL_GP_SAVED_H

#include "forms/dual_system.h"
#include "gp/kernel.h"
#include "inference/loop.h"

typedef struct {
  const gkl_value *fit, *names;
  gkl_block data;
  const double *mean, *sd; /* of the function at the data's rows */
  gkl_kernel *kernel;
  gkl_points points;
  double prior_mean, ep_power;
  const double *alpha, *curvature;
  gkl_method method;
} gkl_saved_gp;

/* From the argument `fit`. */
gkl_saved_gp gkl_read_gp(gkl_context *context, const gkl_value *arguments);

/* A fit holds nothing of the size of K, so variances start by factoring it again. */
gkl_dual_system gkl_gp_system(gkl_context *context, const gkl_saved_gp *gp);

/* The rows of `newdata` and their `offset`, or the fit's own. Missing inputs become 0. */
typedef struct {
  size_t count;
  const double *x;
  double *base; /* the constant mean and the offset; NaN for a row with a missing value */
  bool are_own;
} gkl_gp_rows;

gkl_gp_rows gkl_read_gp_rows(gkl_context *context, const gkl_value *arguments,
                             const gkl_saved_gp *gp);

#endif
