/* Reading the box and the prior of an inversion. */
#ifndef GKL_REQUEST_REGION_H
#define GKL_REQUEST_REGION_H

#include "base/arguments.h"
#include "invert/region.h"

/* From the items `lower`, `upper`, `prior` and, in a saved inversion, `prior_cut`. */
gkl_region gkl_read_region(gkl_context *context, const gkl_value *list, const gkl_value *features);
/* The length of `lower`. */
size_t gkl_count_features(gkl_context *context, const gkl_value *list);

#endif
