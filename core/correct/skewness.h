/* How far a posterior is from its Gaussian, and in which directions.
 *
 * To first order, a linear combination whose correlation with site n is r_n has the skewness
 * sum_n third_n r_n^3 and the excess kurtosis sum_n fourth_n r_n^4, where these are the expected
 * third and fourth derivatives of the sites in units of their sds. Nothing here depends on how the
 * coefficients are coded. */
#ifndef GKL_CORRECT_SKEWNESS_H
#define GKL_CORRECT_SKEWNESS_H

#include "correct/joint.h"

/* A site's unit loadings are its row times F, over its sd. They are formed only to find the span.
 */
typedef struct {
  const gkl_chosen_sites *sites;
  double *third, *fourth, *inverse_sd;
  const double *square_root;
  double *loadings;              /* those outside the span so far; NULL until then */
  const gkl_joint_shapes *joint; /* NULL if there are no such sites */
} gkl_site_shapes;

/* The model must be at the node for which the sites were chosen. */
gkl_site_shapes gkl_find_shapes(gkl_context *context, const gkl_chosen_sites *sites,
                                const gkl_posterior *posterior, size_t node);

/* The largest error of a 95% interval's end, in sds, over all linear combinations. It is worked out
 * closely only near `enough`. */
double gkl_interval_error(gkl_context *context, const gkl_site_shapes *shapes, double enough);

/* Lists sites whose loadings span the directions that are not Gaussian, the worst first, and
 * returns their number. That is 0 if more than `most` would leave an error above `bearable`. It
 * uses up the shapes, and leaves in `share` how much of each site's variance lies outside the span.
 */
size_t gkl_span_skewness(gkl_context *context, gkl_site_shapes *shapes, size_t most,
                         double bearable, size_t *pivots, double *share);

#endif
