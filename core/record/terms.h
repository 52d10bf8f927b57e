/* The smooths and group terms of a saved fit. */
#ifndef GKL_RECORD_TERMS_H
#define GKL_RECORD_TERMS_H

#include "request/terms.h"

/* Adds `smooths` and `groups` to a fit, if it has any. */
void gkl_write_terms(gkl_context *context, const gkl_terms *terms, gkl_value *fit);
/* Their priors are left as the defaults: those that were used are in the fit's `hyper`. */
gkl_terms gkl_terms_of(gkl_context *context, const gkl_value *fit, size_t population);
/* Adds the rows of the arguments' `smooths` and `groups` to a fit's `data`. */
void gkl_write_term_rows(gkl_context *context, const gkl_value *arguments, gkl_value *data);

#endif
