/* Rows of data, as places from which to look for peaks that the sampler has missed. */
#ifndef GKL_INVERT_STARTS_H
#define GKL_INVERT_STARTS_H

#include "invert/proposal.h"

/* The rows of `x` in the sampler's units, GKL_REPLICATE to a batch; the last batch is filled with
 * repeats. Incomplete rows are left out, and those outside the box move to its edge. */
gkl_scored_points *gkl_start_batches(gkl_context *context, const gkl_region *region, size_t rows,
                                     const double *x, size_t *batch_count);

/* Fills `lines->t` with points on the lines through one row of `starts`, along each feature. Their
 * distances from it rise geometrically to the box's edges, so they resolve a peak of any width. */
void gkl_lay_lines(const gkl_region *region, const gkl_scored_points *starts, size_t row,
                   gkl_scored_points *lines);

/* Gives each marginal of `part` the shape that the density has on its line, around the row. */
void gkl_follow_lines(const gkl_region *region, const gkl_scored_points *lines,
                      const double *log_density, gkl_component *part);

#endif
