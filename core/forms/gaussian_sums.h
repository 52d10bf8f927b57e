/* The sum over a block of Gaussian sites is a quadratic in the mean, and scales with 1 / aux^2.
 * So the rows are read once for a whole fit, whatever the noise. */
#ifndef GKL_FORMS_GAUSSIAN_SUMS_H
#define GKL_FORMS_GAUSSIAN_SUMS_H

#include "forms/row_sums.h"
#include "linalg/pattern.h"

typedef struct {
  size_t size;
  const gkl_pattern *pattern; /* of the Gram matrix; NULL if that is dense */
  bool is_current;            /* clear this when the basis changes */
  double count;               /* of the rows, by weight */
  double *origin, *gap;
  gkl_sums at_origin;   /* with aux = 1 */
  double value, *slope; /* likewise, at the last mean */
} gkl_gaussian_sums;

gkl_gaussian_sums *gkl_new_gaussian_sums(gkl_context *context, const gkl_block *block,
                                         const gkl_pattern *pattern);
/* Finds `value` and `slope`. False if they lose so many digits that the origin should move. */
bool gkl_extrapolate_sums(gkl_gaussian_sums *kept, const double *mean);

/* As gkl_sum_rows. The frame's `covariance` is read only if the rule takes expectations. */
void gkl_sum_gaussian_rows(gkl_context *context, gkl_gaussian_sums *kept, const gkl_block *block,
                           const gkl_pass *pass, const gkl_frame *frame, gkl_sums *sums);

#endif
