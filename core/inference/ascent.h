/* The driver: a safeguarded natural-gradient ascent over step.h, accelerate.h and stop.h. */
#ifndef GKL_INFERENCE_ASCENT_H
#define GKL_INFERENCE_ASCENT_H

#include "inference/control.h"
#include "inference/state.h"

gkl_ascent *gkl_new_ascent(gkl_form *form, bool with_sites);
/* Sets the state by weighted least squares. */
void gkl_ascent_start(gkl_ascent *ascent, bool thinned);
/* Iterates from the current state, whose S is current before and after. */
gkl_stop gkl_ascend(gkl_ascent *ascent, gkl_stage stage);
/* Narrows the Gaussian, and draws it towards w = 0, where most sites are finite. */
void gkl_ascent_retreat(gkl_ascent *ascent);

#endif
