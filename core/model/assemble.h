/* From the user's data and prior to a model. */
#ifndef GKL_MODEL_ASSEMBLE_H
#define GKL_MODEL_ASSEMBLE_H

#include "model/model.h"
#include "model/prior.h"

/* Appends a block of sites for each run of coefficients with one non-Gaussian prior. Site k of
 * such a block is (w_j - location) / scale, for the j in its design's col_index[k]. */
gkl_model *gkl_new_model(gkl_context *context, const gkl_block *data, size_t data_count,
                         const gkl_prior *prior);

#endif
