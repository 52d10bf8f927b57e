/* An inversion against real data.
 *
 * The data imply a classifier of their own (reference.h). Inverted under the same prior and box, it
 * gives a mean that is off by alpha; the rest of the recovered mean's error, beta, is the fault of
 * the classifier in hand. */
#ifndef GKL_INVERT_RECOVERY_H
#define GKL_INVERT_RECOVERY_H

#include "invert/invert.h"
#include "invert/reference.h"

/* The columns that docs/inversion.md describes; NaN where one has no value. */
typedef struct {
  size_t class_index, feature, level; /* the level counts over all factors, if the feature is one */
  double n, data_mean, data_sd, mean, sd, kl, alpha, beta, fp, fn;
} gkl_recovery_row;

/* For each class, a row for each number and each level of a factor. Of `recovered` it reads the
 * means and sds, the bumps and the levels' shares. */
gkl_recovery_row *gkl_recover(gkl_context *context, const gkl_region *region,
                              const char *const *names, const gkl_inversion *recovered,
                              const gkl_labelled_rows *data, double threshold, size_t *count);

#endif
