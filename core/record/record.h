/* The saved fit, whose fields docs/fit-format.md lists. All that is read is checked, since a user
 * may have changed it. */
#ifndef GKL_RECORD_RECORD_H
#define GKL_RECORD_RECORD_H

#include "posterior/posterior.h"
#include "record/fields.h"
#include "request/blocks.h"
#include "request/prior.h"
#include "request/settings.h"

enum { GKL_FORMAT = 2 };

/* The record, less its `data`. */
gkl_value *gkl_write_fit(gkl_context *context, const gkl_posterior *posterior);

/* A list of `value` and `cdf`. */
gkl_value *gkl_write_cdf_table(gkl_context *context, gkl_cdf_table table);
gkl_cdf_table gkl_read_cdf_table(gkl_context *context, const gkl_value *record, gkl_range range);

/* For any kind of fit: checks its `kind`, its `format` and its fields. */
void gkl_check_fit_kind(gkl_context *context, const gkl_value *fit, const char *wanted,
                        const char *makers);
/* From the argument `fit`. */
gkl_posterior gkl_read_posterior(gkl_context *context, const gkl_value *arguments);

/* The model that was fitted, from the data that the fit holds. Fails if it holds none. */
gkl_model *gkl_model_of(gkl_context *context, const gkl_value *fit, const gkl_posterior *posterior);
/* New rows for the fit, as the columns were given to it; centred like them. */
gkl_design gkl_read_fit_design(gkl_context *context, const gkl_value *list, const char *name,
                               const gkl_posterior *posterior);

#endif
