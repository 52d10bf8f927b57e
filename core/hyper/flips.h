/* Starts for a model with Student priors. A coefficient may have one mode at its prior's peak, and
 * one where the data put it. A flip moves it from one to the other. */
#ifndef GKL_HYPER_FLIPS_H
#define GKL_HYPER_FLIPS_H

#include "hyper/fitter.h"

typedef struct gkl_flips gkl_flips;

/* The peaks must have been fitted by `method`, which is KL or Laplace. */
gkl_flips *gkl_new_flips(gkl_context *context, const gkl_model *model, gkl_method method);
/* Queues each flip from the peak, and all those that gain at once. The peak must stay in place. */
void gkl_propose_flips(gkl_flips *flips, const gkl_joint_peak *peak);
/* The most promising start that is left. It has no weights if none promises that log mass. */
gkl_start gkl_next_flip(gkl_flips *flips, double least_log_mass);

#endif
