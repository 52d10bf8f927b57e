/* The table of the unknowns that are not coefficients. */
#ifndef GKL_REPORT_HYPER_H
#define GKL_REPORT_HYPER_H

#include "base/value.h"
#include "posterior/posterior.h"

/* The columns group, parameter, term, mean, sd, median, lower and upper, with a row for each
 * hyperparameter. `tail` is the probability beyond each end of the interval. */
const gkl_value *gkl_hyper_table(gkl_context *context, const gkl_hyper_posterior *hyper,
                                 size_t count, double tail);

#endif
