/* Reading an argument as doubles, a batch at a time, with no copy of the whole. */
#ifndef GKL_CLOSED_SOURCE_H
#define GKL_CLOSED_SOURCE_H

#include "closed/batch.h"

double gkl_element(const gkl_array *array, size_t index);

/* The elements of `array` that meet the call's outputs from `first` on. They are in the array
 * itself if it holds them as they are and `count` is whole vectors; otherwise they are put in
 * `buffer`, padded with copies of the first. */
const double *gkl_read_batch(const gkl_closed_call *call, const gkl_array *array, size_t first,
                             size_t count, double *buffer);

void gkl_repeat(double *lanes, size_t count, double value);

#endif
