#include "invert/tally.h"
#include "base/simd.h"
#include "linalg/covariance.h"

#include <string.h>

static const double HISTOGRAM_REACH = 4.5; /* in sds; a normal has 7e-6 of its mass beyond */

gkl_tally gkl_new_tally(gkl_context *context, const gkl_region *region) {
  const size_t features = region->features;
  return (gkl_tally){.features = features,
                     .levels = region->levels,
                     .level = gkl_alloc(context, region->levels, sizeof(gkl_ratio_sums)),
                     .pivot = gkl_doubles(context, features, 1),
                     .first = gkl_alloc(context, features, sizeof(gkl_ratio_sums)),
                     .second = gkl_alloc(context, features * features, sizeof(gkl_ratio_sums)),
                     .histogram = gkl_alloc(context, features, sizeof(gkl_histogram))};
}

void gkl_clear_tally(gkl_tally *tally) {
  const size_t d = tally->features;
  tally->replicates = 0;
  tally->w = tally->ww = tally->row_squares = 0;
  for (size_t k = 0; k < tally->levels; k++) tally->level[k] = (gkl_ratio_sums){0, 0, 0};
  memset(tally->first, 0, d * sizeof *tally->first);
  memset(tally->second, 0, d * d * sizeof *tally->second);
}

static void add_ratio(gkl_ratio_sums *sums, double w, double mean) {
  sums->b += w * mean;
  sums->wb += w * w * mean;
  sums->bb += w * w * mean * mean;
}

static void add_replicate(gkl_context *context, const gkl_region *region,
                          const gkl_scored_points *batch, size_t first, const double *shares,
                          double scale, double *mean, double *cov, gkl_tally *tally) {
  const size_t d = tally->features;
  double w = 0;
#pragma omp simd reduction(+ : w)
  for (size_t i = first; i < first + GKL_REPLICATE; i++) w += shares[i] * scale;
  if (w == 0) return;
  const double ess = gkl_weighted_moments(context, GKL_REPLICATE, d, batch->t + first, batch->rows,
                                          shares + first, mean, cov);
  tally->w += w;
  tally->ww += w * w;
  tally->row_squares += w * w / ess;
  for (size_t j = 0; j < d; j++) add_ratio(&tally->first[j], w, mean[j] -= tally->pivot[j]);
  for (size_t j = 0; j < d; j++)
    for (size_t i = 0; i < d; i++)
      add_ratio(&tally->second[i + j * d], w, cov[i + j * d] + mean[i] * mean[j]);
  double *level = gkl_zeros(context, tally->levels, 1);
  for (size_t j = 0; j < d; j++)
    for (size_t i = first; region->axis[j].levels && i < first + GKL_REPLICATE; i++)
      level[region->axis[j].first_level + (size_t)batch->x[i + j * batch->rows] - 1] += shares[i];
  for (size_t k = 0; k < tally->levels; k++) add_ratio(&tally->level[k], w, level[k] * scale / w);
}

static void add_histogram(size_t rows, const double *t, const double *shares, double scale,
                          gkl_histogram *histogram) {
  const double from = histogram->from, per_unit = GKL_BINS / (histogram->to - from);
  double sums[GKL_BINS][2] = {{0}};
  for (size_t i = 0; i < rows; i++) {
    double *bin = sums[(int)gkl_min(GKL_BINS - 1, gkl_max(0, (t[i] - from) * per_unit))];
    bin[0] += shares[i];
    bin[1] += shares[i] * shares[i];
  }
  for (size_t b = 0; b < GKL_BINS; b++) {
    histogram->weight[b] += sums[b][0] * scale;
    histogram->square[b] += sums[b][1] * scale * scale;
  }
}

/* The batch takes its share of the pool's rows, at random, and fills them by stratified sampling.
 */
static void refresh_pool(gkl_context *context, const gkl_scored_points *batch, const double *shares,
                         double batch_share, const gkl_tally *tally) {
  gsl_rng *random = gkl_random(context);
  size_t *slots = gkl_alloc(context, 2 * tally->pool_rows, sizeof *slots), count = 0;
  size_t *sources = slots + tally->pool_rows;
  for (size_t slot = 0; slot < tally->pool_rows; slot++)
    if (gsl_rng_uniform(random) < batch_share) slots[count++] = slot;
  double reached = shares[0];
  for (size_t k = 0, row = 0; k < count; k++) {
    const double level = ((double)k + gsl_rng_uniform_pos(random)) / (double)count;
    while (reached < level && row + 1 < batch->rows) reached += shares[++row];
    sources[k] = row;
  }
  for (size_t j = 0; j < tally->features; j++)
    for (size_t k = 0; k < count; k++)
      tally->pool[slots[k] + j * tally->pool_stride] = batch->x[sources[k] + j * batch->rows];
}

void gkl_add_to_tally(gkl_context *context, const gkl_region *region,
                      const gkl_scored_points *batch, const double *shares, double log_total,
                      gkl_tally *tally) {
  const size_t d = tally->features, rows = batch->rows;
  tally->replicates += rows / GKL_REPLICATE;
  if (log_total == -INFINITY) return;
  const gkl_mark mark = gkl_mark_now(context);
  double *mean = gkl_doubles(context, d, 1), *cov = gkl_doubles(context, d, d);
  if (tally->w == 0) {
    tally->log_unit = log_total;
    gkl_weighted_moments(context, rows, d, batch->t, rows, shares, tally->pivot, cov);
    for (size_t j = 0; j < d; j++) {
      const double reach = HISTOGRAM_REACH * fmax(sqrt(cov[j + j * d]), 1e-13);
      tally->histogram[j] =
          (gkl_histogram){.from = fmax(region->axis[j].lower, tally->pivot[j] - reach),
                          .to = fmin(region->axis[j].upper, tally->pivot[j] + reach)};
    }
  }
  const double scale = exp(fmin(log_total - tally->log_unit, 200));
  for (size_t first = 0; first < rows; first += GKL_REPLICATE)
    add_replicate(context, region, batch, first, shares, scale, mean, cov, tally);
  for (size_t j = 0; j < d; j++)
    add_histogram(rows, batch->t + j * rows, shares, scale, &tally->histogram[j]);
  if (tally->pool) refresh_pool(context, batch, shares, scale / tally->w, tally);
  gkl_release(context, mark);
}

double gkl_tally_ess(const gkl_tally *tally) {
  return tally->w > 0 ? tally->w * tally->w / tally->row_squares : 0;
}

gkl_estimate gkl_tally_log_mass(const gkl_tally *tally) {
  const double n = (double)tally->replicates, w = tally->w;
  return (gkl_estimate){tally->log_unit + log(w / (n * GKL_REPLICATE)),
                        sqrt(fmax(0, n * tally->ww / (w * w) - 1) / (n - 1))};
}

/* The replicates are independent, so their scatter gives the error, quasi-random gains included. */
static gkl_estimate ratio_estimate(const gkl_tally *tally, gkl_ratio_sums sums) {
  const double n = (double)tally->replicates, mean = sums.b / tally->w;
  const double scatter = fmax(0, sums.bb - mean * (2 * sums.wb - mean * tally->ww));
  return (gkl_estimate){mean, sqrt(scatter * n / (n - 1)) / tally->w};
}

gkl_estimate gkl_tally_mean(const gkl_tally *tally, size_t j) {
  gkl_estimate mean = ratio_estimate(tally, tally->first[j]);
  mean.value += tally->pivot[j];
  return mean;
}

gkl_estimate gkl_tally_cov(const gkl_tally *tally, size_t i, size_t j) {
  gkl_estimate cov = ratio_estimate(tally, tally->second[i + j * tally->features]);
  cov.value -= (tally->first[i].b / tally->w) * (tally->first[j].b / tally->w);
  return cov;
}

gkl_estimate gkl_tally_sd(const gkl_tally *tally, size_t j) {
  const gkl_estimate variance = gkl_tally_cov(tally, j, j);
  const double sd = sqrt(fmax(variance.value, 1e-200));
  return (gkl_estimate){sd, variance.error / (2 * sd)};
}

gkl_estimate gkl_tally_level(const gkl_tally *tally, size_t k) {
  return ratio_estimate(tally, tally->level[k]);
}

double gkl_tally_worst_error(const gkl_tally *tally) {
  if (tally->w == 0) return INFINITY;
  double worst = gkl_tally_log_mass(tally).error;
  for (size_t j = 0; j < tally->features; j++) {
    const gkl_estimate sd = gkl_tally_sd(tally, j);
    worst = fmax(worst, fmax(gkl_tally_mean(tally, j).error, sd.error) / sd.value);
  }
  for (size_t k = 0; k < tally->levels; k++) worst = fmax(worst, gkl_tally_level(tally, k).error);
  return worst;
}
