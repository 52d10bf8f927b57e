#include "audit/check_proposal.h"
#include "base/simd.h"
#include "linalg/blas.h"
#include "linalg/covariance.h"

#include <gsl/gsl_randist.h>
#include <gsl/gsl_sf_gamma.h>
#include <gsl/gsl_statistics_double.h>
#include <string.h>

/* The fit's share of the draws, before and after adaptation. These are all round choices. */
static const double FIRST_SHARE = 0.6, ADAPTED_SHARE = 0.2;
/* A t's radius varies in all dimensions at once, so a fixed df would waste most draws in many. */
static const double LEAST_DF = 4, DF_PER_DIMENSION = 0.5;
/* Weights are tempered until this many effective draws are left for each dimension. */
static const double DRAWS_PER_DIMENSION = 10, LEAST_DRAWS = 30;
enum { GROUP = 256, MOST_HALVINGS = 60 };

/* The log density of the t, less its constant, at each point. */
static void student_kernel(gkl_context *context, const gkl_proposal *proposal, double df,
                           size_t count, const double *points, double *kernel) {
  const size_t size = proposal->dimension;
  const gkl_mark mark = gkl_mark_now(context);
  double *gap = gkl_doubles(context, size, GROUP);
  for (size_t first = 0; first < count; first += GROUP) {
    const size_t draws = count - first < GROUP ? count - first : GROUP;
    memcpy(gap, points + first * size, size * draws * sizeof *gap);
    if (proposal->root) {
      for (size_t s = 0; s < draws; s++) gkl_axpy(size, -1, proposal->shift, gap + s * size);
      gkl_trsm('L', 'N', size, draws, proposal->root, size, gap, size);
    }
    for (size_t s = 0; s < draws; s++)
      kernel[first + s] =
          -0.5 * (df + (double)size) * log1p(gkl_dot(size, gap + s * size, gap + s * size) / df);
  }
  gkl_release(context, mark);
}

void gkl_propose(gkl_context *context, const gkl_proposal *proposal, size_t count, double *points,
                 double *log_fit, double *log_proposal) {
  const size_t size = proposal->dimension;
  const double df = gkl_max(LEAST_DF, DF_PER_DIMENSION * (double)size), half = 0.5 * (double)size;
  const double share = proposal->root ? ADAPTED_SHARE : FIRST_SHARE;
  gsl_rng *random = gkl_random(context);
  for (size_t s = 0; s < count; s++) {
    double *point = points + s * size;
    const bool is_heavy = gsl_rng_uniform(random) >= share;
    const double sd = is_heavy ? sqrt(df / gsl_ran_chisq(random, df)) : 1;
    for (size_t j = 0; j < size; j++) point[j] = gsl_ran_gaussian_ziggurat(random, sd);
    if (is_heavy && proposal->root) {
      gkl_trmm('L', 'N', size, 1, proposal->root, size, point, size);
      gkl_axpy(size, 1, proposal->shift, point);
    }
    log_fit[s] = -0.5 * gkl_dot(size, point, point) - (double)size * GKL_LOG_SQRT_2PI;
  }
  student_kernel(context, proposal, df, count, points, log_proposal);
  const double constant = log1p(-share) + gsl_sf_lngamma(0.5 * df + half) -
                          gsl_sf_lngamma(0.5 * df) - half * log(0.5 * df) -
                          (double)size * GKL_LOG_SQRT_2PI -
                          (proposal->root ? 0.5 * gkl_log_determinant(size, proposal->root) : 0);
  for (size_t s = 0; s < count; s++) {
    const double heavy = log_proposal[s] + constant, light = log_fit[s] + log(share);
    log_proposal[s] = gkl_max(heavy, light) + log1p(exp(-fabs(heavy - light)));
  }
}

/* The weights to the highest power, among 1, 1/2, 1/4 and so on, that leaves enough draws. */
static const double *temper(gkl_context *context, size_t count, const double *log_weight,
                            double wanted) {
  double *weight = gkl_doubles(context, count, 1);
  const double highest = gsl_stats_max(log_weight, 1, count);
  for (int halvings = 0; halvings < MOST_HALVINGS; halvings++) {
    double total = 0;
    for (size_t s = 0; s < count; s++)
      total += weight[s] = exp(ldexp(log_weight[s] - highest, -halvings));
    if (total * total >= wanted * gkl_dot(count, weight, weight)) break;
  }
  return weight;
}

bool gkl_adapt_proposal(gkl_context *context, gkl_proposal *proposal, size_t count,
                        const double *points, const double *log_weight) {
  const size_t size = proposal->dimension;
  const double wanted = gkl_max(LEAST_DRAWS, DRAWS_PER_DIMENSION * (double)size);
  if (2 * wanted > (double)count) return false;
  double *shift = gkl_zeros(context, size, 1), *root = gkl_doubles(context, size, size);
  const gkl_mark mark = gkl_mark_now(context);
  double *rows = gkl_doubles(context, count, size), *axes = gkl_doubles(context, size, size);
  double *mean = gkl_doubles(context, size, 1), *variance = gkl_doubles(context, size, 1);
  for (size_t s = 0; s < count; s++)
    for (size_t j = 0; j < size; j++) rows[s + j * count] = points[j + s * size];
  const double effective = gkl_weighted_moments(
      context, count, size, rows, count, temper(context, count, log_weight, wanted), mean, axes);

  /* Sampling alone spreads the sds along the axes over 1 +- noise (Marchenko and Pastur), and moves
   * the mean by about `noise`. Sds within that are left at 1, and the mean is shrunk likewise. */
  const double noise = sqrt((double)size / effective);
  gkl_eigen(context, size, axes, variance);
  const double kept = gkl_max(0, 1 - noise * noise / gkl_dot(size, mean, mean));
  gkl_axpy(size, kept, mean, shift);
  bool differs = kept > 0.5;
  for (size_t k = 0; k < size; k++) {
    const double sd = sqrt(gkl_max(variance[k], 0));
    if (fabs(sd - 1) < noise) continue;
    differs = true;
    for (size_t j = 0; j < size; j++) axes[j + k * size] *= sd;
  }
  gkl_syrk('N', size, size, 1, axes, size, 0, root, size);
  gkl_release(context, mark);
  if (!differs || !gkl_cholesky(size, root)) return false;
  *proposal = (gkl_proposal){size, shift, root};
  return true;
}
