/* Fits at other values of the prior's unknowns, with the sites' parabolas held as they are. These
 * need no pass over the rows, and are right where the data fix every row's linear predictor so
 * closely that its parabola does not move. */
#ifndef GKL_HYPER_FROZEN_H
#define GKL_HYPER_FROZEN_H

#include "hyper/fitter.h"

typedef struct {
  double *mean, *prior_gradient; /* at the fit that was frozen */
  double constant;
} gkl_frozen;

/* Whether the loop's last fit is such a one, and all the unknowns are the prior's. */
bool gkl_can_freeze(const gkl_fitter *fitter);
gkl_frozen gkl_freeze(const gkl_fitter *fitter);
/* Moves the loop to the fit under the model's present prior, and returns its log evidence. */
double gkl_refit_frozen(const gkl_fitter *fitter, const gkl_frozen *frozen);

#endif
