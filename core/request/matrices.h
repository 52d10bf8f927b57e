/* Reading designs and covariances. */
#ifndef GKL_REQUEST_MATRICES_H
#define GKL_REQUEST_MATRICES_H

#include "base/arguments.h"
#include "linalg/design.h"

/* Reads a dense or sparse matrix of finite numbers. `stored_cols` may be GKL_ANY_LENGTH. */
gkl_design gkl_read_design(gkl_context *context, const gkl_value *list, const char *name,
                           size_t stored_cols, bool adds_intercept);

/* The lower Cholesky factor of a required covariance, `dimension` by `dimension`. Fails, naming the
 * item, unless it is finite, symmetric to rounding and positive definite. */
double *gkl_read_cholesky(gkl_context *context, const gkl_value *list, const char *name,
                          size_t dimension);
/* The item `root`: a square whose diagonal is positive. */
double *gkl_read_root(gkl_context *context, const gkl_value *list, size_t size);

#endif
