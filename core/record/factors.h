/* The `factor` of each node in a saved `posterior`, and the `columns` that wide ones share. */
#ifndef GKL_RECORD_FACTORS_H
#define GKL_RECORD_FACTORS_H

#include "base/arguments.h"
#include "forms/factor.h"

void gkl_write_factors(gkl_context *context, const gkl_factor *const *factors, size_t count,
                       gkl_value *posterior);
/* Checks the records, which may have been damaged. */
const gkl_factor **gkl_read_factors(gkl_context *context, const gkl_value *posterior, size_t count,
                                    size_t size);

#endif
