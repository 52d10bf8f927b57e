/* A projection of a sample that is only mildly skewed is summed up by its first four moments, at a
 * small share of the cost of its histogram. It is then the cubic of a normal z that has those
 * moments (Fleishman, 1978). */
#ifndef GKL_POSTERIOR_MILD_H
#define GKL_POSTERIOR_MILD_H

#include "posterior/sample.h"

enum { GKL_SHAPE_ROWS = 32, GKL_SHAPE_DIMENSIONS = 64 };

typedef struct {
  double sd, skewness, kurtosis; /* the last in excess of the normal's */
} gkl_cumulants;

/* For up to GKL_SHAPE_ROWS rows, whose loadings on one dimension are adjacent and on the next lie
 * `stride` further. A sample of more than GKL_SHAPE_DIMENSIONS gives NaN. */
void gkl_find_projected_shapes(const gkl_node_sample *sample, size_t count, const double *loadings,
                               size_t stride, gkl_cumulants *shapes);

/* The means of z, z^2 and z^3 within each of the successive shares of its distribution. */
typedef struct {
  double share, power[3];
} gkl_normal_slice;
void gkl_slice_normal(size_t count, const double *share, gkl_normal_slice *slices);

/* One cell for each slice. False if the shape is not mild, for a node of this weight. */
bool gkl_mild_projection(gkl_cumulants shape, double node_weight, size_t count,
                         const gkl_normal_slice *slices, gkl_projection *cells);

#endif
