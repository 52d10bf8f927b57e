/* The functions behind gkl_run. Each gets a named list whose names have been checked. */
#ifndef GKL_API_OPERATIONS_H
#define GKL_API_OPERATIONS_H

#include "base/arguments.h"

#define GKL_OPERATION(name, positional, named)                                                     \
  const gkl_value *gkl_op_##name(gkl_context *context, const gkl_value *arguments);
#include "api/operations.def"
#undef GKL_OPERATION

#endif
