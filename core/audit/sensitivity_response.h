/* How a fit answers a change in the log of each coefficient's prior scale. */
#ifndef GKL_AUDIT_SENSITIVITY_RESPONSE_H
#define GKL_AUDIT_SENSITIVITY_RESPONSE_H

#include "audit/sensitivity_joint.h"
#include "posterior/posterior.h"

/* For one coefficient of the centred design. */
typedef struct {
  double mean, variance;
  double d_mean, d_variance, d_evidence;
  double growth; /* d log(sd) / d log(scale), as far as that comes from a wider prior */
  /* Its prior as the fit sees it: a parabola with this slope at the mean, and this curvature. */
  double prior_slope, prior_curvature;
  double rest_slope, rest_curvature; /* the same for all but its prior, averaged over `aux` */
  bool is_identified;                /* by the data alone */
  bool is_rest_summed; /* from the rows, as too little is left to find it by difference */
  const gkl_direction *direction; /* through which several priors dominate it, or NULL */
} gkl_response_row;

gkl_response_row *gkl_prior_response(gkl_context *context, const gkl_posterior *posterior,
                                     gkl_model *model);

#endif
