/* From the user's data and prior to a model. */
#ifndef GKL_MODEL_ASSEMBLE_H
#define GKL_MODEL_ASSEMBLE_H

#include "model/penalty.h"
#include "model/prior.h"
#include "model/terms.h"

/* Appends a block of sites for each run of coefficients with one non-Gaussian prior, and then
 * for each unknown scale, which is that block's `aux`. Site k of
 * such a block is (w_j - location) / scale, for the j in its design's col_index[k]. */
gkl_model *gkl_new_model(gkl_context *context, const gkl_block *data, size_t data_count,
                         const gkl_prior *prior);
/* The same, where the prior covers the population-level coefficients and `terms` the others. The
 * hyperparameters of the blocks come first, and those of the terms last. */
gkl_model *gkl_new_model_with_terms(gkl_context *context, const gkl_block *data, size_t data_count,
                                    const gkl_prior *prior, const gkl_terms *terms);

#endif
