/* The method "auto": correcting a fit by KL wherever it would be visibly wrong. */
#ifndef GKL_CORRECT_CORRECT_H
#define GKL_CORRECT_CORRECT_H

#include "posterior/posterior.h"

/* Replaces the posterior of a fresh fit by a corrected one, if its method is "auto" and it needs
 * that, and notes what was done. It warns if the posterior needs more than can be trusted. */
void gkl_correct(gkl_context *context, gkl_posterior *posterior);

#endif
