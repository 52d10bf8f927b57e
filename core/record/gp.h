/* The saved record of a Gaussian process. Reading checks everything, since a user may have changed
 * it. */
#ifndef GKL_RECORD_GP_H
#define GKL_RECORD_GP_H

#include "base/arguments.h"
#include "gp/mixture.h"

/* Takes the names and the rows from the arguments of gkl_gp. */
const gkl_value *gkl_write_gp(const gkl_process *process, const gkl_gp_mixture *mixture,
                              const gkl_value *names, const gkl_value *arguments);
/* From the argument `fit`. */
gkl_gp gkl_read_gp(gkl_context *context, const gkl_value *arguments);
/* Whether the value calls itself a fit of a Gaussian process. */
bool gkl_is_process(const gkl_value *fit);

#endif
