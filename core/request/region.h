/* Reading the box and the prior of an inversion. */
#ifndef GKL_REQUEST_REGION_H
#define GKL_REQUEST_REGION_H

#include "base/arguments.h"
#include "invert/region.h"

/* The number of columns of `data`, or else the length of `lower`. */
size_t gkl_count_features(gkl_context *context, const gkl_value *arguments);

/* The item `name`, as a matrix with a column for each feature and the factors' codes checked. */
const gkl_value *gkl_read_points(gkl_context *context, const gkl_value *arguments, const char *name,
                                 const gkl_value *record);

/* Adds to a record of `features` the items that gkl_read_region needs, with the defaults that
 * `data` gives. Returns `data`, or NULL. */
const gkl_value *gkl_record_region(gkl_context *context, const gkl_value *arguments,
                                   gkl_value *record);

/* From the items `features`, `lower`, `upper` and `prior`; and, if there are factors, `level_count`
 * (0 for a number), `levels` and `level_prior`. */
gkl_region gkl_read_region(gkl_context *context, const gkl_value *record);

#endif
