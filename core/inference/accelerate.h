/* Acceleration: when a move is worth remembering, and the quasi-Newton direction that follows. */
#ifndef GKL_INFERENCE_ACCELERATE_H
#define GKL_INFERENCE_ACCELERATE_H

#include "inference/state.h"

/* Writes the room's direction, and returns its length; or 0 if there is none that climbs. */
double gkl_accelerate(const gkl_iteration *run);
/* Considers the move from `here` to `trial`, which shrinks the step at this rate. */
void gkl_remember_move(const gkl_iteration *run, double rate);

#endif
