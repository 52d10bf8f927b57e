/* The objective, the gradient and the natural step at a point, from one pass. */
#ifndef GKL_INFERENCE_EVALUATE_H
#define GKL_INFERENCE_EVALUATE_H

#include "inference/state.h"

/* Fills in a point whose S is current. False if it is not admissible, or is below `least`. */
bool gkl_evaluate(gkl_iteration *run, gkl_point *point);

#endif
