/* KL(p, q) of two normals on the whole line or cut to one range, and its derivatives. */
#ifndef GKL_CLOSED_PAIR_H
#define GKL_CLOSED_PAIR_H

#include "closed/cut.h"

/* gap = mean2 - mean1 and sd_gap = sd1 - sd2, each to full relative accuracy. */
GKL_INLINE double gkl_whole_divergence(double gap, double sd1, double sd2, double sd_gap) {
  const double per_sd = 1 / sd2, z = gap * per_sd, excess = sd_gap * per_sd;
  return 0.5 * z * z + 0.5 * excess * excess + gkl_log_quotient_excess(sd1, sd2, excess);
}

/* The derivative for mean1 is minus that for mean2. */
typedef struct {
  double sd1, mean2, sd2;
} gkl_whole_slopes;

GKL_INLINE gkl_whole_slopes gkl_whole_gradient(double gap, double sd1, double sd2, double sd_gap) {
  const double per_sd = 1 / sd2, z = gap * per_sd, excess = sd_gap * per_sd;
  return (gkl_whole_slopes){excess / sd1 * (2 + excess), z * per_sd,
                            -excess * per_sd * (2 + excess) - z * per_sd * z};
}

typedef struct {
  /* Given: both ranges and sds, and how q differs from p to full relative accuracy, as
   * gap = mean2 - mean1 and flattening = 1 - (sd1 / sd2)^2. */
  gkl_cut p, q;
  gkl_reals gap, flattening;
  /* With u in p's units, -log q has this slope at u = 0 and the curvature ratio^2, and
   * log(q / p) = tilt u + curvature u^2 / 2 + constant. */
  gkl_reals q_slope, q_ratio, tilt, curvature;
} gkl_pair;

/* Below this, the difference of terms of order 1 has fewer than 12 digits. */
#define GKL_SMALL_DIVERGENCE 1e-3

/* Describes p and sets the log ratio. Of q it needs only what is given. */
void gkl_compare_pair(gkl_pair *pair, size_t count);
/* The derivatives for p. These keep their accuracy however close q is. */
void gkl_first_slopes(const gkl_pair *pair, size_t count, double *mean1, double *sd1);
/* The divergence, and the derivatives for q, which may both be NULL. A batch that is not careful
 * describes q, and doubts the small divergences. */
void gkl_cut_divergence(gkl_batch *batch, gkl_pair *pair, double *value, double *mean2,
                        double *sd2);
/* The derivative for moving each bound outwards, lower first, and the size of its terms. */
typedef struct {
  gkl_reals slope[2], size[2];
} gkl_bound_slopes;
void gkl_find_bound_slopes(gkl_bound_slopes *bounds, const gkl_pair *pair, size_t count,
                           const double *value);

#endif
