/* What a summary warns of: overdispersed counts, and coefficients that rest on their prior. */
#ifndef GKL_REPORT_CAUTIONS_H
#define GKL_REPORT_CAUTIONS_H

#include "base/arguments.h"
#include "posterior/posterior.h"

/* A note on the argument `fit`, or NULL. `ratio` gets Pearson's statistic over its degrees of
 * freedom if there is one. A fit without its rows has none. */
const char *gkl_overdispersion_note(gkl_context *context, const gkl_value *arguments,
                                    const gkl_likelihood *likelihood, double *ratio);

/* For each of the first `count` coefficients, whether the data have told almost nothing of it. */
const bool *gkl_rests_on_prior(gkl_context *context, const gkl_posterior *posterior, size_t count);

#endif
