/* Making and describing kernels. */
#include "api/operations.h"
#include "request/kernel.h"

#define KERNEL_OPERATION(kind)                                                                     \
  const gkl_value *gkl_op_kernel_##kind(gkl_context *context, const gkl_value *arguments) {        \
    return gkl_given_kernel(context, arguments, #kind);                                            \
  }

KERNEL_OPERATION(se)
KERNEL_OPERATION(matern)
KERNEL_OPERATION(periodic)
KERNEL_OPERATION(linear)
KERNEL_OPERATION(sum)
KERNEL_OPERATION(product)

/* For printing: the formula, and the hyperparameters, of which the unknown are NaN. */
const gkl_value *gkl_op_describe_kernel(gkl_context *context, const gkl_value *arguments) {
  const gkl_kernel *kernel = gkl_read_kernel(context, arguments, "kernel", GKL_ANY_LENGTH);
  gkl_value *result = gkl_list(context), *labels = gkl_strings(context, kernel->count);
  gkl_kernel_labels(context, kernel, NULL, labels->text);
  gkl_set_string(context, result, "formula", gkl_kernel_formula(context, kernel));
  gkl_set(context, result, "name", labels);
  gkl_set_view(context, result, "value", kernel->values, kernel->count);
  return result;
}
