/* The `correction` of a fit by the method "auto". */
#ifndef GKL_RECORD_CORRECTION_H
#define GKL_RECORD_CORRECTION_H

#include "base/arguments.h"
#include "posterior/posterior.h"

void gkl_write_correction(gkl_context *context, const gkl_posterior *posterior, gkl_value *fit);
/* Into a posterior that is otherwise complete. */
void gkl_read_correction(gkl_context *context, const gkl_value *fit, gkl_posterior *posterior);

/* The item `weight`, which must sum to 1. *count may be GKL_ANY_LENGTH. */
const double *gkl_read_shares(gkl_context *context, const gkl_value *record, size_t *count);

#endif
