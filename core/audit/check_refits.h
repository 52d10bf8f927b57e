/* Weighted draws where the fit's nodes are too few to propose from: with several hyperparameters,
 * or with one that sets the prior of many coefficients. */
#ifndef GKL_AUDIT_CHECK_REFITS_H
#define GKL_AUDIT_CHECK_REFITS_H

#include "inference/loop.h"
#include "posterior/posterior.h"

typedef struct gkl_refitter gkl_refitter;

bool gkl_needs_refits(const gkl_posterior *posterior, const gkl_model *model);
gkl_refitter *gkl_new_refitter(gkl_context *context, const gkl_posterior *posterior,
                               gkl_model *model);
/* Fits the model at theta, and turns the standard normal `w` into a draw from that Gaussian. Writes
 * the hyperparameters' values. Returns the log of p(y, w | theta) |dw / dz|. */
double gkl_draw_at(gkl_refitter *self, const double *theta, double *w, double *values);

#endif
