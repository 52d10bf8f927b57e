/* Reading rows of data as blocks of sites. */
#ifndef GKL_REQUEST_BLOCKS_H
#define GKL_REQUEST_BLOCKS_H

#include "model/penalty.h"
#include "request/likelihood.h"
#include "request/matrices.h"

/* Reads `y`, `weights`, `frequency`, `se` and `offset` for the rows of the design. */
gkl_block gkl_read_block(gkl_context *context, const gkl_value *data, gkl_design design,
                         gkl_likelihood likelihood);
/* Those arguments as they were given, for a fit's `data`. */
gkl_value *gkl_row_record(gkl_context *context, const gkl_value *arguments);
/* Notes what new rows will have to bring: an offset, and trials or precisions. */
void gkl_record_row_inputs(gkl_context *context, bool has_offset, bool has_weights, gkl_value *fit);
/* Refuses a `df` that was left unknown. `owner` is what cannot learn it. */
void gkl_require_known_shape(gkl_context *context, const gkl_likelihood *likelihood,
                             const char *owner);
/* Reads the arguments of gkl_site. With a `rank` they are a penalty. */
gkl_block gkl_read_site(gkl_context *context, const gkl_value *site);
/* Reads the list `sites`, each from gkl_site. All have the same number of columns. The penalties
 * are put last. */
gkl_block *gkl_read_sites(gkl_context *context, const gkl_value *arguments, size_t *count);

#endif
