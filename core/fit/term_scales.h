/* Fitting smooths and group terms to the scale of their data. */
#ifndef GKL_FIT_TERM_SCALES_H
#define GKL_FIT_TERM_SCALES_H

#include "model/terms.h"

/* Places the smooths' knots, and sets the scales of the default priors from the `unit` of the
 * linear predictor. Measures `rows` from any new origin. Refuses a group whose sd the data could
 * say nothing of. */
void gkl_adapt_terms(gkl_context *context, const gkl_terms *terms, const gkl_block *block,
                     gkl_term_rows rows, double unit);

#endif
