/* Near one bound of a new continuous observation, the cdf of noise plus N(0, v) is a smooth
 * function of the place and of v. A polynomial for each node of `aux` then stands in for a
 * quadrature. */
#ifndef GKL_PREDICT_CDF_SURFACE_H
#define GKL_PREDICT_CDF_SURFACE_H

#include "posterior/normal_mixture.h"

enum { GKL_PLACE_TERMS = 12, GKL_SHARE_TERMS = 9 };

/* With s^2 = scale^2 + v, it covers places x / s within `reach` of `middle`, and shares scale / s
 * from `least_share` to `most_share`. */
typedef struct {
  double scale, middle, reach, least_share, most_share;
  double terms[GKL_PLACE_TERMS][GKL_SHARE_TERMS];
} gkl_cdf_surface;

/* Fills `terms`, and returns the largest error found between the points that it matches. */
double gkl_fit_surface(gkl_cdf_surface *surface,
                       double (*cdf)(void *data, double x, double variance), void *data);

/* A patch has a surface for each node. Each later patch covers larger variances. */
enum { GKL_MOST_PATCHES = 3, GKL_PATCH_NODES = 64 };
typedef struct {
  size_t count;
  gkl_cdf_surface surfaces[GKL_MOST_PATCHES][GKL_PATCH_NODES];
} gkl_cdf_patches;

/* Quantiles of a block of mixtures. A row that no patch covers gets NaN. `room` holds
 * GKL_SURFACE_ROOM numbers for each node. Safe in parallel tasks. */
enum { GKL_SURFACE_LANES = 32, GKL_SURFACE_ROOM = GKL_SURFACE_LANES * (GKL_PLACE_TERMS + 2) };
void gkl_surface_quantiles(const gkl_cdf_patches *patches, const gkl_normal_mixtures *eta,
                           double probability, double *room, double *quantiles);

#endif
