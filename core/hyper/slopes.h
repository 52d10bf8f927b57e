/* The slopes of the log evidence in the hyperparameters. KL and EP make it stationary in the fit,
 * so they are those of the expected log joint density, with the Gaussian held fixed. */
#ifndef GKL_HYPER_SLOPES_H
#define GKL_HYPER_SLOPES_H

#include "inference/effects.h"

/* Of the loop's last fit, at theta, and of any correction of it. `curvature` is a guess at minus
 * each second derivative. Neither has the hyperpriors. */
void gkl_evidence_slopes(gkl_form *form, gkl_loop *loop, const gkl_effect_shapes *shapes,
                         const double *theta, double *slope, double *curvature);

#endif
