#include "invert/recovery.h"

#include <math.h>
#include <string.h>

/* Round margins over rounding: for an sd beside its mean, and for one beside another. */
static const double LEAST_SD = 1e-14, LEAST_SD_RATIO = 1e-12;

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

typedef struct {
  const gkl_region *region;
  const gkl_labelled_rows *data;
  bool *known;
  gkl_inversion result;
} reference_job;

static void invert_reference(gkl_context *context, void *data) {
  reference_job *job = data;
  gkl_classifier classifier = gkl_reference_classifier(context, job->region, job->data, job->known);
  gkl_sampler *sampler = gkl_new_sampler(context, job->region, &classifier);
  job->result = gkl_invert(context, sampler, job->region, &classifier,
                           gkl_usual_budget(classifier.features, classifier.classes),
                           GKL_INVERSION_TOLERANCE);
}

static void close_context(void *context) { gkl_close(context); }

/* In a context of its own, so that the answer neither follows the user's seed nor moves it. */
static void run_apart(gkl_context *context, reference_job *job) {
  const gkl_host *host = gkl_host_of(context);
  gkl_context *apart = gkl_own(
      context, gkl_open(&(gkl_host){.data = host->data, .poll = host->poll}), close_context);
  const gkl_status status = gkl_guard(apart, invert_reference, job);
  if (status != GKL_OK)
    gkl_fail(context, status, "x", "The classifier that `x` implies could not be inverted: %s",
             gkl_error(apart)->text);
  if (!job->result.converged)
    gkl_warn(context, "not_converged",
             "The Monte Carlo error of alpha and beta is %.2g sd, or more.", job->result.error);
}

/* `at` is the place of the class and feature in the inversions. Their entries may be NaN; so then
 * is all that depends on them. */
static void compare_number(sample own, sample all, const gkl_inversion *recovered,
                           const gkl_inversion *reference, size_t at, double threshold,
                           gkl_recovery_row *row) {
  row->data_mean = (own.mean - all.mean) / all.sd;
  row->mean = (recovered->mean[at] - all.mean) / all.sd;
  row->sd = recovered->sd[at] / all.sd;
  if (own.count < 2) return;
  row->data_sd = own.sd / all.sd;
  if (!(row->data_sd > LEAST_SD_RATIO)) return;
  gkl_closed("kl_normal", 1, 4,
             (const double *[]){&row->data_mean, &row->data_sd, &row->mean, &row->sd},
             (double *[]){&row->kl});
  if (!reference) return;
  row->alpha = (reference->mean[at] - own.mean) / all.sd;
  const double true_sd = reference->lik_sd[at] / all.sd,
               assumed_sd = recovered->lik_sd[at] / all.sd;
  const double shift = (recovered->lik_mean[at] - reference->lik_mean[at]) / all.sd;
  if (isnan(shift)) return;
  gkl_closed("error_rates", 1, 5,
             (const double *[]){&(double){0}, &true_sd, &shift, &threshold, &assumed_sd},
             (double *[]){&row->fp, &row->fn, NULL, NULL});
}

static double entropy_term(double p, double q) { return p == 0 ? 0 : p * log(p / q); }

static void compare_level(sample own, const gkl_inversion *recovered,
                          const gkl_inversion *reference, size_t at, gkl_recovery_row *row) {
  row->data_mean = own.mean;
  row->mean = recovered->level_share[at];
  row->kl = entropy_term(own.mean, row->mean) + entropy_term(1 - own.mean, fmax(0, 1 - row->mean));
  if (reference) row->alpha = reference->level_share[at] - own.mean;
}

gkl_recovery_row *gkl_recover(gkl_context *context, const gkl_region *region,
                              const char *const *names, const gkl_inversion *recovered,
                              const gkl_labelled_rows *data, double threshold, size_t *count) {
  const size_t d = region->features, classes = data->classes, rows = data->rows;
  size_t each = region->levels;
  for (size_t j = 0; j < d; j++) each += region->axis[j].levels == 0;
  sample *samples = gkl_alloc(context, each * (classes + 1), sizeof *samples), *groups = samples;
  gkl_recovery_row *out = gkl_alloc(context, *count = each * classes, sizeof *out), *row = out;
  double *column = gkl_doubles(context, rows, 1);
  for (size_t j = 0; j < d; j++) {
    const gkl_axis *axis = &region->axis[j];
    const double *x = data->x + j * rows;
    for (size_t k = 0; k == 0 || k < axis->levels; k++, groups += classes + 1, row++) {
      for (size_t i = 0; i < rows; i++)
        column[i] = axis->levels && !isnan(x[i]) ? x[i] == (double)(k + 1) : x[i];
      summarise(column, data->index, rows, classes, groups);
      const sample all = groups[classes];
      if (!axis->levels && !(isfinite(all.sd) && all.sd > LEAST_SD * fabs(all.mean)))
        gkl_fail(
            context, GKL_DOMAIN, "x",
            "Feature \"%.60s\" of `x` cannot be standardised: it must be finite, and must vary.",
            names[j]);
      for (size_t c = 0; c < classes; c++)
        row[c * each] = (gkl_recovery_row){
            c,   j,  axis->first_level + k, groups[c].count, NAN, NAN, NAN, NAN, NAN, NAN, NAN,
            NAN, NAN};
    }
  }

  reference_job job = {region, data, .known = gkl_alloc(context, classes, sizeof(bool))};
  run_apart(context, &job);
  for (row = out; row < out + *count; row++) {
    const size_t c = row->class_index;
    const gkl_inversion *reference = job.known[c] ? &job.result : NULL;
    groups = samples + (size_t)(row - out) % each * (classes + 1);
    if (region->axis[row->feature].levels)
      compare_level(groups[c], recovered, reference, row->level + c * region->levels, row);
    else
      compare_number(groups[c], groups[classes], recovered, reference, row->feature + c * d,
                     threshold, row);
    row->beta = row->mean - row->data_mean - row->alpha;
  }
  return out;
}
