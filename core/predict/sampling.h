/* Random draws of a posterior's coefficients and hyperparameters. */
#ifndef GKL_PREDICT_SAMPLING_H
#define GKL_PREDICT_SAMPLING_H

#include "posterior/posterior.h"

/* `count` draws for the centred design, as the columns of `w`. The columns of `hyper`, which may be
 * NULL, receive the values of all the hyperparameters. */
void gkl_draw_coefficients(gkl_context *context, const gkl_posterior *posterior, size_t count,
                           double *w, double *hyper);
/* How many draws to ask for at once: a factor may have much to set up for each call. */
size_t gkl_draws_at_once(const gkl_posterior *posterior);

#endif
