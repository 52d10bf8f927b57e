/* Where an inversion probes: a mixture of Gaussian copulas, sampled at quasi-random points.
 *
 * A component draws u from a normal, and maps each u_j to t_j by a rising, piecewise linear
 * function. So its marginals can have any shape, and it need never leave the box. */
#ifndef GKL_INVERT_PROPOSAL_H
#define GKL_INVERT_PROPOSAL_H

#include "invert/region.h"

#include <stdint.h>

enum {
  GKL_REPLICATE = 4096, /* rows in one randomised copy of the point set */
  GKL_MOST_REPLICATES = 8,
  GKL_SPLIT_DEPTH = 4,
  GKL_MOST_FITTED = 1 << GKL_SPLIT_DEPTH, /* components from one fit */
  GKL_MOST_COMPONENTS = 8 * GKL_MOST_FITTED
};

typedef struct {
  double share;
  double *knots, *log_slopes; /* the maps, a column for each feature */
  double *centre, *factor;    /* of u: its mean, and if `correlated` its Cholesky factor */
  bool correlated;
  bool searching; /* spreads its draws over many scales, for when little is known */
} gkl_component;

typedef struct {
  size_t count;
  gkl_component part[GKL_MOST_COMPONENTS];
} gkl_copulas;

typedef struct {
  size_t rows;   /* a multiple of GKL_REPLICATE, and the leading dimension of t and x */
  double *t, *x; /* the points, in the sampler's units and in the user's; a level counts from 1 */
  double *log_ratio; /* of the prior's density to the proposal's */
} gkl_scored_points;

/* A component with u standard normal, and its maps not yet set. */
gkl_component gkl_new_component(gkl_context *context, size_t features);
/* Gives feature j the distribution with the shares `mass` in GKL_AXIS_CELLS cells. */
void gkl_set_marginal(gkl_component *part, size_t j, const double *edges, const double *mass);
/* Makes feature j normal. Draws that then leave the box get no weight. */
void gkl_set_normal_marginal(gkl_component *part, size_t j, double mean, double sd);
/* From t to u along feature j, for a batch's column. Adds log du/dt to `sum`, or -Inf where the map
 * does not reach. */
void gkl_map_back(const gkl_component *part, size_t j, size_t count, const double *t, double *u,
                  double *sum);

/* The point set: a column of GKL_REPLICATE strata for each feature. */
const uint16_t *gkl_new_net(gkl_context *context, size_t features);
gkl_scored_points gkl_new_batch(gkl_context *context, size_t features, size_t rows);
/* Fills `batch->rows` rows. Each replicate alone gives unbiased estimates. */
void gkl_draw_batch(gkl_context *context, const gkl_region *region, const uint16_t *net,
                    const gkl_copulas *proposal, gkl_scored_points *batch);
/* The same for points t that are given. The ratio is 0 where the proposal does not reach. */
void gkl_complete_batch(gkl_context *context, const gkl_region *region, const gkl_copulas *proposal,
                        gkl_scored_points *batch);

/* Refits `proposal`, of which GKL_MOST_FITTED components have their memory, to the batch under
 * weights that sum to 1. */
void gkl_fit_copulas(gkl_context *context, const gkl_region *region, const gkl_scored_points *batch,
                     const double *weights, gkl_copulas *proposal);

#endif
