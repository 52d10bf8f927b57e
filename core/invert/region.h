/* The box and the prior of an inversion, and integrals along one feature.
 *
 * The sampler works in t = (x - origin) / unit, where the origin is the prior's highest point in
 * the box and the unit is the distance over which the prior changes, so that users' units cost
 * nothing.
 *
 * A factor is an axis too: x is uniform on [0, 1], which is cut into a stretch for each level, as
 * long as its share of the prior. Integrating along it sums over the levels.
 */
#ifndef GKL_INVERT_REGION_H
#define GKL_INVERT_REGION_H

#include "model/prior.h"

enum { GKL_BINS = 40, GKL_CUT_LENGTH = GKL_BINS + 2 };

typedef struct {
  double origin, unit;
  double lower, upper; /* in t */
  double least, most;  /* the same in x */
  gkl_prior_kind kind; /* flat counts as normal, with rate 0 */
  double z0, rate, df; /* the standardised prior variable is z0 + rate t */
  /* Under a correlated prior, the other features' bounds thin this one's marginal. The log of that
   * factor in equal bins, then the two ends of the bins; or NULL. */
  const double *cut;
  size_t levels, first_level; /* of a factor: their number, and that of all earlier factors' */
  const double *level_ends;   /* levels + 1 of them, from 0 to 1 */
} gkl_axis;

typedef struct {
  size_t features, levels; /* the levels of all the factors */
  gkl_axis *axis;
  double *correlation; /* its Cholesky factor; NULL under an independent prior */
} gkl_region;

/* For `d` features. */
gkl_region gkl_new_region(gkl_context *context, const gkl_prior *prior, size_t d,
                          const double *lower, const double *upper);
/* Makes feature j, which is flat on [0, 1], a factor whose levels have these shares of the prior.
 */
void gkl_make_factor(gkl_context *context, gkl_region *region, size_t j, size_t levels,
                     const double *share);

/* Adds the log of the prior's density, up to a constant, to `sum`. The joint version takes the rows
 * of t, and scratch space of `count` by the features. */
void gkl_add_axis_prior(const gkl_axis *axis, size_t count, const double *t, double *sum);
void gkl_add_joint_prior(const gkl_region *region, size_t count, const double *t, size_t stride,
                         double *scratch, double *sum);

/* Cuts [from, to] into cells that are narrowest where the prior is highest: GKL_AXIS_CELLS + 1
 * edges, and the prior's share in each. Returns the log of its whole mass there. */
enum { GKL_AXIS_CELLS = 512 };
double gkl_prior_cells(const gkl_axis *axis, double from, double to, double *edges, double *mass);

/* The edges of GKL_AXIS_CELLS equal cells. */
void gkl_equal_edges(double from, double to, double *edges);
/* The middles of `count` equal cells. */
void gkl_midpoints(double from, double to, size_t count, double *middles);
/* From logs to shares that sum to 1, in place. Returns the log of the total. */
double gkl_normalise_logs(size_t count, double *values);

/* The factor exp(slope z - curvature z^2 / 2). */
typedef struct {
  double slope, curvature;
} gkl_tilt;

/* The tilt under which GKL_AXIS_CELLS points z, with the log masses `base`, have mean 0 and
 * variance 1. `mass` receives their tilted shares. */
gkl_tilt gkl_match_tilt(const double *z, const double *base, gkl_tilt start, double *mass);

#endif
