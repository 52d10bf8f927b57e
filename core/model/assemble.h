/* From the user's data and prior to a model. */
#ifndef GKL_MODEL_ASSEMBLE_H
#define GKL_MODEL_ASSEMBLE_H

#include "model/model.h"
#include "model/prior.h"

/* Reads `y`, `weights`, `frequency`, `se` and `offset` for the rows of the design. */
gkl_block gkl_read_block(gkl_context *context, const gkl_value *data, gkl_design design,
                         gkl_likelihood likelihood);
/* Those arguments as they were given, for a fit's `data`. */
gkl_value *gkl_row_record(gkl_context *context, const gkl_value *arguments);
/* Notes what new rows will have to bring: an offset, and trials or precisions. */
void gkl_record_row_inputs(gkl_context *context, bool has_offset, bool has_weights, gkl_value *fit);
/* Reads the list `sites`, each from gkl_site. All have the same number of columns. */
gkl_block *gkl_read_sites(gkl_context *context, const gkl_value *arguments, size_t *count);

/* Appends a block of sites for each run of coefficients with one non-Gaussian prior. Site k of
 * such a block is (w_j - location) / scale, for the j in its design's col_index[k]. */
gkl_model *gkl_new_model(gkl_context *context, const gkl_block *data, size_t data_count,
                         const gkl_prior *prior);

#endif
