#include "predict/large_counts.h"
#include "special/elementary.h"

#include <string.h>

enum { BLOCK = GKL_MIXTURE_BLOCK, EXPANSION_STEPS = 4, NEGBIN_ROUNDS = 3 };
static const double LEAST_COUNT = 40, LEAST_COUNT_PER_SQUARED_SCORE = 20, MOST_COUNT = 1e15;
static const double NEGLIGIBLE_DOUBT = 0.01;

/* Below this eta, counts are quicker to sum than to expand. */
static const double LARGE_ETA = 4;

bool gkl_has_large_counts(const double *mean, size_t count) {
  size_t large = 0;
  for (size_t i = 0; i < count; i++) large += mean[i] > LARGE_ETA;
  return large > count / 16;
}

/* The Cornish-Fisher quantile at z of log G - log H + N(0, variance), less log(b / c), where G and
 * H have the shapes b + 1/2 and c + 1/2. It takes p = 1 / b and q = 1 / c. */
GKL_INLINE double deviation(double p, double q, double variance, double z, double *slope) {
  const double p2 = p * p, q2 = q * q, y = z * z;
  const double total = variance + p + q - (p2 * p + q2 * q) / 12, r = 1 / sqrt(total), r2 = r * r;
  const double skew = (q2 * (1 - q2 / 4) - p2 * (1 - p2 / 4)) * r2 * r;
  const double excess = 2 * (p2 * p + q2 * q) * r2 * r2;
  const double fifth = 6 * (q2 * q2 - p2 * p2) * r2 * r2 * r;
  const double second = z * (excess * (y - 3) / 24 - skew * skew * (2 * y - 5) / 36);
  const double third = fifth * (y * (y - 6) + 3) / 120 - skew * excess * (y * (y - 5) + 2) / 24 +
                       skew * skew * skew * (y * (12 * y - 53) + 17) / 324;
  *slope = 0.5 * z * r * (q - p); /* in log(b / c), roughly */
  return (p2 - q2) / 24 + total * r * (z + skew * (y - 1) / 6 + second + third);
}

/* With b = y + 1/2 and c = trials - b, the count is at most y when log G - log H exceeds eta. The
 * Poisson has no H. This solves for x = log(b / c), or log b. */
GKL_CLONES static void expand(const gkl_normal_mixtures *eta, const double *trials, double score,
                              double *quantiles) {
  const double least = LEAST_COUNT + LEAST_COUNT_PER_SQUARED_SCORE * score * score;
  const double has_trials = trials ? 1 : 0, *mean = eta->mean, *variance = eta->variance;
  const size_t count = eta->count;
  double x[BLOCK], share[BLOCK];
  for (size_t i = 0; i < count; i++) share[i] = trials ? 1 / gkl_max(trials[i], 1) : 1;
#pragma omp simd
  for (size_t i = 0; i < count; i++) x[i] = mean[i] + score * sqrt(variance[i]);
  for (int step = 0; step < EXPANSION_STEPS; step++)
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
      const double odds = gkl_exp_finite(gkl_max(-40, gkl_min(x[i], 40)));
      const double p = share[i] * (1 / odds + has_trials), q = has_trials * share[i] * (1 + odds);
      double slope;
      const double gap = x[i] + deviation(p, q, variance[i], -score, &slope) - mean[i];
      const double change = gap / (1 + slope), b = (1 - change * p / (p + q)) / p;
      const bool holds =
          (gkl_max(p, q) * least < 1) & (b < MOST_COUNT) & (change * change < 1e-8 * (p + q));
      x[i] -= change;
      quantiles[i] = holds ? b : NAN;
    }
  for (size_t i = 0; i < count; i++) quantiles[i] = ceil(quantiles[i] - 0.5);
}

void gkl_expand_counts(const gkl_normal_mixtures *eta, const double *trials, double score,
                       double *quantiles) {
  expand(eta, trials, score, quantiles);
}

/* log G counts as N(log b, 1 / b), which adds to the variance of eta. Its third cumulant, -1 / b^2,
 * is left out. `doubt` is a few times what that moves the quantile, in counts, and matters only if
 * the quantile is as near to the next count. */
GKL_CLONES static void solve_negbin(const gkl_cdf_patches *patches, const gkl_normal_mixtures *eta,
                                    double probability, double score, double *room, double *x) {
  const size_t count = eta->count;
  gkl_normal_mixtures widened = *eta;
  widened.variance = memcpy(room + GKL_SURFACE_ROOM * eta->nodes, eta->variance,
                            BLOCK * eta->nodes * sizeof *room);
  double added[BLOCK], precision[BLOCK] = {0};
  for (int round = 0; round < NEGBIN_ROUNDS; round++) {
    for (size_t k = 0; round > 0 && k < eta->nodes; k++)
#pragma omp simd
      for (size_t i = 0; i < count; i++)
        widened.variance[i + k * BLOCK] = eta->variance[i + k * BLOCK] + added[i];
    gkl_surface_quantiles(patches, &widened, probability, room, x);
#pragma omp simd
    for (size_t i = 0; i < count; i++) added[i] = gkl_exp_finite(gkl_min(-x[i], 0));
  }
  for (size_t k = 0; k < eta->nodes; k++) {
    const double noise = pow(patches->surfaces[0][k].scale, 2), weight = eta->weight[k];
#pragma omp simd
    for (size_t i = 0; i < count; i++)
      precision[i] += weight / (noise + eta->variance[i + k * BLOCK]);
  }
  const double square = score * score;
  for (size_t i = 0; i < count; i++) {
    const double doubt = added[i] * (0.7 * (square + 1) * precision[i] + 0.5 * square * square + 1);
    const double place = 1 / added[i] - 0.5, whole = ceil(place);
    const bool holds =
        doubt < NEGLIGIBLE_DOUBT || gkl_min(whole - place, place + 1 - whole) > doubt;
    x[i] = holds && !isnan(x[i]) && place > LEAST_COUNT && place < MOST_COUNT ? whole : NAN;
  }
}

void gkl_negbin_quantiles(const gkl_cdf_patches *patches, const gkl_normal_mixtures *eta,
                          double probability, double score, double *room, double *quantiles) {
  solve_negbin(patches, eta, probability, score, room, quantiles);
}
