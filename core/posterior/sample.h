/* The shape of a corrected node: weighted points along the directions in which it is not Gaussian.
 *
 * With the node's mean m and covariance S, w = m + directions u + a normal of covariance
 * S - directions directions', where u is one of the points. They have mean 0 and covariance I. */
#ifndef GKL_POSTERIOR_SAMPLE_H
#define GKL_POSTERIOR_SAMPLE_H

#include "base/context.h"

typedef struct {
  size_t dimension, count;
  const double *directions; /* a column for each dimension */
  const double *points;     /* count by dimension */
  const double *weight;     /* they sum to 1 */
} gkl_node_sample;

/* The distribution of loadings' u, in cells that are narrow near its centre. */
enum { GKL_CELLS = 512 };
typedef struct {
  size_t count; /* of the cells that hold any weight, which come in rising order */
  double weight[GKL_CELLS], mean[GKL_CELLS], variance[GKL_CELLS];
} gkl_projection;

/* `loadings` lie `stride` apart. */
void gkl_project_sample(const gkl_node_sample *sample, const double *loadings, size_t stride,
                        gkl_projection *histogram);

/* A histogram is summed up by a mixture of normals, whose shares are the same for every projection.
 * A node of this weight gets so many of them. */
enum { GKL_MOST_PARTS = 48 };
size_t gkl_part_count(double node_weight);
void gkl_part_shares(size_t parts, double *share);
/* Writes their means and variances, `stride` apart. The mixture has the histogram's two moments. */
void gkl_histogram_parts(const gkl_projection *histogram, size_t parts, const double *share,
                         size_t stride, double *mean, double *variance);

#endif
