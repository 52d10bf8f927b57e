/* Reading a family and its responses. */
#ifndef GKL_REQUEST_LIKELIHOOD_H
#define GKL_REQUEST_LIKELIHOOD_H

#include "base/arguments.h"
#include "sites/likelihood.h"

/* Reads `family`, and `link`, `linkinv`, `df`, `quantile` and `aux` beside it. `family` is a name,
 * a function, or a list of `family` and those settings, as gkl_likelihood_record writes it (without
 * `aux`). A `df` of "unknown" is learned. */
gkl_likelihood gkl_read_likelihood(gkl_context *context, const gkl_value *arguments);
/* The `likelihood` of any kind of fit. */
gkl_likelihood gkl_saved_likelihood(gkl_context *context, const gkl_value *fit);
const gkl_value *gkl_likelihood_record(gkl_context *context, const gkl_likelihood *likelihood);

/* Reads and checks `y`, `weights`, `frequency` and `se`, the last of which changes the likelihood.
 * `weights` are precisions if the family has them, the trials of binomial proportions, and
 * otherwise frequencies. A binomial `y` may also be 0 or 1, or two columns of successes and trials.
 * A censored `y` is a list, which censoring.h describes.
 * *frequency is NULL if all are 1. `rows` may be GKL_ANY_LENGTH. */
gkl_response gkl_read_response(gkl_context *context, gkl_likelihood *likelihood,
                               const gkl_value *arguments, size_t rows, const double **frequency);

#endif
