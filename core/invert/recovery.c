#include "invert/recovery.h"
#include "base/simd.h"
#include "linalg/blas.h"

#include <string.h>

/* Round margins over rounding: for a cell's mass, an sd beside its mean, and one beside another. */
static const double LEAST_MASS = 1e-14, LEAST_SD = 1e-14, LEAST_SD_RATIO = 1e-12;
enum { MOST_ZOOMS = 50 }; /* each about halves the range at least, and a double has 53 bits */

typedef struct {
  double count, mean, sd;
} sample;

/* Each class's moments, and last those of all rows. Missing values are left out. */
static void summarise(const double *x, const size_t *index, size_t rows, size_t classes,
                      sample *groups) {
  sample *all = &groups[classes];
  memset(groups, 0, (classes + 1) * sizeof *groups);
  for (size_t i = 0; i < rows; i++) {
    if (isnan(x[i])) continue;
    all->count++;
    all->mean += x[i];
    if (index[i] >= classes) continue;
    groups[index[i]].count++;
    groups[index[i]].mean += x[i];
  }
  for (size_t c = 0; c <= classes; c++) groups[c].mean /= groups[c].count;
  for (size_t i = 0; i < rows; i++) {
    if (isnan(x[i])) continue;
    all->sd += pow(x[i] - all->mean, 2);
    if (index[i] < classes) groups[index[i]].sd += pow(x[i] - groups[index[i]].mean, 2);
  }
  for (size_t c = 0; c <= classes; c++) groups[c].sd = sqrt(groups[c].sd / (groups[c].count - 1));
}

/* The mean of x under the assumed prior times N(own) / N(all). The grid closes in on wherever that
 * has its mass, which may be a sliver of the box. */
static double mean_under_prior(const gkl_axis *axis, sample own, sample all) {
  double from = axis->lower, to = axis->upper, t[GKL_CELLS], mass[GKL_CELLS];
  for (int round = 0; round < MOST_ZOOMS; round++) {
    gkl_midpoints(from, to, GKL_CELLS, t);
    for (size_t k = 0; k < GKL_CELLS; k++) {
      const double x = axis->origin + axis->unit * t[k];
      mass[k] = (pow((x - all.mean) / all.sd, 2) - pow((x - own.mean) / own.sd, 2)) / 2;
    }
    gkl_add_axis_prior(axis, GKL_CELLS, t, mass);
    gkl_normalise_logs(GKL_CELLS, mass);
    size_t first = 0, last = GKL_CELLS - 1;
    while (first < last && mass[first] < LEAST_MASS) first++;
    while (first < last && mass[last] < LEAST_MASS) last--;
    if (last - first > GKL_CELLS / 2) break;
    const double width = (to - from) / GKL_CELLS;
    from = fmax(from, t[first] - width);
    to = fmin(to, t[last] + width);
  }
  return axis->origin + axis->unit * gkl_dot(GKL_CELLS, mass, t);
}

/* `bump` may be NaN, as may `recovered`; so then is all that depends on it. */
static void compare(const gkl_axis *axis, sample own, sample all, sample recovered, sample bump,
                    double threshold, gkl_recovery_row *row) {
  *row = (gkl_recovery_row){own.count, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN};
  row->data_mean = (own.mean - all.mean) / all.sd;
  row->mean = (recovered.mean - all.mean) / all.sd;
  row->sd = recovered.sd / all.sd;
  if (own.count < 2) return;
  row->data_sd = own.sd / all.sd;
  if (!(row->data_sd > LEAST_SD_RATIO)) return;
  gkl_closed("kl_normal", 1, 4,
             (const double *[]){&row->data_mean, &row->data_sd, &row->mean, &row->sd},
             (double *[]){&row->kl});
  row->alpha = (mean_under_prior(axis, own, all) - own.mean) / all.sd;
  row->beta = row->mean - row->data_mean - row->alpha;

  const double narrowing = 1 - row->data_sd * row->data_sd;
  if (!(narrowing > 0) || isnan(bump.mean)) return;
  const double true_mean = row->data_mean / narrowing, true_sd = row->data_sd / sqrt(narrowing);
  const double shift = (bump.mean - all.mean) / all.sd - true_mean, assumed_sd = bump.sd / all.sd;
  gkl_closed("error_rates", 1, 5,
             (const double *[]){&true_mean, &true_sd, &shift, &threshold, &assumed_sd},
             (double *[]){&row->fp, &row->fn, NULL, NULL});
}

bool gkl_recover(gkl_context *context, const gkl_axis *axis, const gkl_recovered *recovered,
                 size_t rows, const double *x, const size_t *index, double threshold,
                 gkl_recovery_row *out) {
  sample *groups = gkl_alloc(context, recovered->classes + 1, sizeof *groups);
  summarise(x, index, rows, recovered->classes, groups);
  const sample all = groups[recovered->classes];
  if (!isfinite(all.sd) || !(all.sd > LEAST_SD * fabs(all.mean))) return false;
  for (size_t c = 0, at = 0; c < recovered->classes; c++, at += recovered->stride)
    compare(axis, groups[c], all, (sample){0, recovered->mean[at], recovered->sd[at]},
            (sample){0, recovered->lik_mean[at], recovered->lik_sd[at]}, threshold, &out[c]);
  return true;
}
