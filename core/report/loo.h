/* The result and the wording of leave-one-out.
 *
 * A kind of fit joins gkl_loo by an operation that returns gkl_loo_result, an R method that passes
 * it to new_loo(), and Octave's private/loo_<kind>.m. It then joins gkl_compare if it has the
 * fields `kind`, `method`, `log_evidence`, `likelihood`, and `data` with `y` and any `weights`. */
#ifndef GKL_REPORT_LOO_H
#define GKL_REPORT_LOO_H

#include "base/value.h"
#include "predict/loo.h"

/* Unless `group` is NULL, there is a row for each of its levels, and their labels are `levels`. */
const gkl_value *gkl_loo_result(gkl_context *context, const gkl_loo *loo, const gkl_group *group);

#endif
