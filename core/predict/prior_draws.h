/* Random draws from a fit's prior, for a check of what it implies. */
#ifndef GKL_PREDICT_PRIOR_DRAWS_H
#define GKL_PREDICT_PRIOR_DRAWS_H

#include "posterior/posterior.h"

/* `count` draws for the centred design, as the columns of `w`, and of the hyperparameters, as those
 * of `hyper`. Fails if any of their priors is flat. */
void gkl_draw_prior(gkl_context *context, const gkl_posterior *posterior, size_t count, double *w,
                    double *hyper);

#endif
