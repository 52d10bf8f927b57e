/* The rows that a saved fit is asked about: its own, or new ones. */
#ifndef GKL_RECORD_ROWS_H
#define GKL_RECORD_ROWS_H

#include "predict/rows.h"
#include "record/record.h"

gkl_rows gkl_own_rows(gkl_context *context, const gkl_value *fit, const gkl_posterior *posterior);

/* From `newdata`, `offset`, `y`, `groups` and `smooths`, or the fit's own if `newdata` is absent.
 * New rows of a latent model take the family of its first block of sites. */
gkl_rows gkl_asked_rows(gkl_context *context, const gkl_value *arguments,
                        const gkl_posterior *posterior);

#endif
