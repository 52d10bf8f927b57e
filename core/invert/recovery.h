/* An inversion against real data, one class and feature at a time.
 *
 * Features are standardised by all the rows, so the true prior is N(0, 1). Dividing it out of a
 * class's Gaussian leaves the true likelihood. Under the assumed prior, that likelihood would give
 * a mean that is off by alpha; the rest of the recovered mean's error, beta, is the classifier's.
 */
#ifndef GKL_INVERT_RECOVERY_H
#define GKL_INVERT_RECOVERY_H

#include "invert/region.h"

/* What an inversion found along one feature. The classes' entries lie `stride` apart. */
typedef struct {
  size_t classes, stride;
  const double *mean, *sd, *lik_mean, *lik_sd;
} gkl_recovered;

/* The columns that docs/inversion.md describes; NaN where one has no value. */
typedef struct {
  double n, data_mean, data_sd, mean, sd, kl, alpha, beta, fp, fn;
} gkl_recovery_row;

/* Writes a row for each class. `index` has the class of each x, or a larger number for none. False
 * if x cannot be standardised. */
bool gkl_recover(gkl_context *context, const gkl_axis *axis, const gkl_recovered *recovered,
                 size_t rows, const double *x, const size_t *index, double threshold,
                 gkl_recovery_row *out);

#endif
