/* The inner iteration optimises the mean for a fixed S, by passes that skip the curvature.
 *
 * A costly form uses it before each outer pass, to need fewer of those. So does a run whose
 * coupling is strong, where S cannot change unless the mean follows. That is a predictor-corrector
 * method: the mean is first optimised with the exponential sites replaced by their parabolas at the
 * last point, and then with the sites themselves. */
#ifndef GKL_INFERENCE_INNER_H
#define GKL_INFERENCE_INNER_H

#include "inference/state.h"

/* At this rate the distance left is the length of the step, so nothing is taken on trust. */
#define GKL_UNKNOWN_RATE 0.5

/* As gkl_evaluate, for the outer iteration, after any inner ones that the point needs. */
bool gkl_evaluate_at_best_mean(gkl_iteration *outer, gkl_point *point);

#endif
