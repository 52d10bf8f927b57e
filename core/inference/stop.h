/* The rules for stopping. */
#ifndef GKL_INFERENCE_STOP_H
#define GKL_INFERENCE_STOP_H

#include "inference/control.h"
#include "inference/state.h"

/* Whether the distance left from `here` is within the tolerance. */
bool gkl_is_within_tolerance(const gkl_iteration *run);
/* Whether the gain of the next step would be lost in rounding. */
bool gkl_is_in_noise(const gkl_iteration *run);
/* Counts an iteration that is not within the tolerance. If it is to be the last, says why. */
bool gkl_must_stop(gkl_iteration *run, gkl_stop *stop);

#endif
