/* The records of sparse factors, and the `pattern` that those of one fit share. */
#ifndef GKL_RECORD_SPARSE_FACTORS_H
#define GKL_RECORD_SPARSE_FACTORS_H

#include "base/arguments.h"
#include "forms/factor.h"

const gkl_value *gkl_write_sparse_shared(gkl_context *context, const gkl_sparse_shared *shared);
void gkl_write_sparse_factor(gkl_context *context, const gkl_sparse_factor *factor,
                             gkl_value *record);

/* These check the records, which may have been damaged. */
const gkl_sparse_shared *gkl_read_sparse_shared(gkl_context *context, const gkl_value *record,
                                                size_t size);
const gkl_factor *gkl_read_sparse_factor(gkl_context *context, const gkl_value *record,
                                         const gkl_sparse_shared *shared);

#endif
