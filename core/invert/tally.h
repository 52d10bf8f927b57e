/* What an inversion keeps of one class's weighted points, and what it concludes from that. All is
 * in the sampler's units, except the pool. */
#ifndef GKL_INVERT_TALLY_H
#define GKL_INVERT_TALLY_H

#include "base/estimate.h"
#include "invert/proposal.h"

/* Equal bins from `from` to `to`. The outer two also hold all that lies beyond. */
typedef struct {
  double from, to, weight[GKL_BINS], square[GKL_BINS];
} gkl_histogram;

/* Sums over replicates of b, w b and b^2, where w is a replicate's weight and b is w times a mean.
 */
typedef struct {
  double b, wb, bb;
} gkl_ratio_sums;

typedef struct {
  size_t features, levels, replicates;
  double log_unit;                /* of the weights */
  double w, ww, row_squares;      /* ww sums the squares of the replicates' weights */
  double *pivot;                  /* the first batch's mean */
  gkl_ratio_sums *first, *second; /* moments about the pivot */
  gkl_ratio_sums *level;          /* the share of each level of each factor */
  gkl_histogram *histogram;       /* one per feature */
  double *pool;                   /* an unweighted sample, for the caller to supply, or NULL */
  size_t pool_rows, pool_stride;
} gkl_tally;

gkl_tally gkl_new_tally(gkl_context *context, const gkl_region *region);
void gkl_clear_tally(gkl_tally *tally);
/* The batch's weights are e^log_total times `shares`, which sum to 1 or are all 0. */
void gkl_add_to_tally(gkl_context *context, const gkl_region *region,
                      const gkl_scored_points *batch, const double *shares, double log_total,
                      gkl_tally *tally);

double gkl_tally_ess(const gkl_tally *tally);
gkl_estimate gkl_tally_log_mass(const gkl_tally *tally);
gkl_estimate gkl_tally_mean(const gkl_tally *tally, size_t j);
gkl_estimate gkl_tally_cov(const gkl_tally *tally, size_t i, size_t j);
gkl_estimate gkl_tally_sd(const gkl_tally *tally, size_t j);
gkl_estimate gkl_tally_level(const gkl_tally *tally, size_t k);
/* The largest standard error of a mean or an sd, in sds, of a level's share, or of the log of the
 * mass. */
double gkl_tally_worst_error(const gkl_tally *tally);

/* Fills an axis's `cut` from a tally of the prior alone. */
void gkl_measure_cut(const gkl_axis *axis, const gkl_tally *tally, size_t j, double *cut);

/* The Gaussian likelihood along feature j that turns its prior into a posterior with the tally's
 * mean and sd. Returns "", or else why there is no such bump, and then sets nothing. */
const char *gkl_find_bump(const gkl_axis *axis, const gkl_tally *tally, size_t j, double *mean,
                          double *sd);

#endif
