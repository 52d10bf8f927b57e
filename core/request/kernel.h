/* The records and names of kernels. A record is a list of `kernel`, its kind, and either `parts` or
 * its settings. */
#ifndef GKL_REQUEST_KERNEL_H
#define GKL_REQUEST_KERNEL_H

#include "base/arguments.h"
#include "gp/kernel.h"

/* The required item of that name, for points with that many inputs. */
gkl_kernel *gkl_read_kernel(gkl_context *context, const gkl_value *list, const char *name,
                            size_t inputs);
const gkl_value *gkl_kernel_record(gkl_context *context, const gkl_kernel *kernel);
/* Such as "se + periodic * matern(3/2)". */
const char *gkl_kernel_formula(gkl_context *context, const gkl_kernel *kernel);
/* Writes a name for each hyperparameter, given those of the inputs. */
void gkl_kernel_labels(gkl_context *context, const gkl_kernel *kernel, const char *const *inputs,
                       const char **labels);

/* Checks the arguments of kernel_<kind>, as far as that is possible without the data, and returns
 * them as a record. */
const gkl_value *gkl_given_kernel(gkl_context *context, const gkl_value *arguments,
                                  const char *kind);

#endif
