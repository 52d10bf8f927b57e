/* Can the Gaussian be trusted? Importance sampling against the true posterior, and the verdict. */
#include "api/operations.h"
#include "audit/check_sample.h"
#include "base/simd.h"
#include "base/threads.h"

#include <gsl/gsl_cdf.h>

enum { DEFAULT_DRAWS = 4000, LEAST_DRAWS = 100, MOST_DRAWS = 100000000 };
static const double LEAST_EFFECTIVE = 100;
/* Student's t with 3 df has about this share of its variance beyond this many sds. */
static const double MOST_FAR_SHARE = 0.25, FAR_OUT = 5;

/* The most that a mean (in sds) or an sd (as a share) may be off, for each grade of fit. */
static const struct {
  double mean, sd;
  const char *name, *words;
} GRADES[] = {{0.1, 0.05, "good", "The Gaussian is close to the true posterior"},
              {0.25, 0.1, "fair", "The Gaussian is a fair summary of the true posterior"},
              {INFINITY, INFINITY, "poor", "The Gaussian is poor, so use the corrected values"}};

enum { MEAN, SD, LOWER, UPPER, SUMMARIES };
static const char *const SUMMARY_NAMES[SUMMARIES][2] = {
    {"mean", "mean_se"}, {"sd", "sd_se"}, {"lower", "lower_se"}, {"upper", "upper_se"}};

typedef struct {
  const gkl_weighing *weighing;
  size_t size;
  const double *draws, *fit_mean, *fit_sd;
  double tail; /* the mass beyond each end of an interval */
  double *scratch;
  gkl_estimate (*summary)[SUMMARIES];
} table;

static void summarise(void *data, size_t j, int worker) {
  const table *self = data;
  const size_t count = self->weighing->count;
  const double *draws = self->draws + j * count;
  double *scratch = self->scratch + 2 * count * (size_t)worker;
  gkl_estimate *row = self->summary[j];
  gkl_estimate_moments(self->weighing, draws, self->fit_mean[j], self->fit_sd[j], scratch,
                       &row[MEAN], &row[SD]);
  const double reach = row[SD].value * gsl_cdf_ugaussian_Qinv(gkl_min(3 * self->tail, 1));
  row[LOWER] = gkl_estimate_quantile(self->weighing, draws, self->tail, -1, row[MEAN].value - reach,
                                     scratch);
  row[UPPER] =
      gkl_estimate_quantile(self->weighing, draws, self->tail, 1, row[MEAN].value + reach, scratch);
}

static void record_table(gkl_context *context, table *self, gkl_value *result) {
  const size_t size = self->size, count = self->weighing->count;
  const int threads = gkl_threads_for(20 * (double)size * (double)count);
  self->scratch = gkl_doubles(context, 2 * count, (size_t)threads);
  self->summary = gkl_alloc(context, size, sizeof *self->summary);
  gkl_set_blas_threads(1);
  gkl_parallel(size, threads, summarise, self);
  for (size_t k = 0; k < SUMMARIES; k++) {
    double *value = gkl_set_vector(context, result, SUMMARY_NAMES[k][0], size);
    double *error = gkl_set_vector(context, result, SUMMARY_NAMES[k][1], size);
    for (size_t j = 0; j < size; j++) {
      value[j] = self->summary[j][k].value;
      error[j] = self->summary[j][k].error;
    }
  }
  gkl_set(context, result, "fit_mean", gkl_view(context, self->fit_mean, size, 1));
  gkl_set(context, result, "fit_sd", gkl_view(context, self->fit_sd, size, 1));
}

/* A size or a shape may have no mean, so `aux` gets quantiles. Returns a line of the report. */
static const char *record_aux(gkl_context *context, const table *self, const double *draws,
                              const char *name, gkl_value *result) {
  const gkl_weighing *weighing = self->weighing;
  const gkl_estimate median = gkl_estimate_quantile(weighing, draws, 0.5, 1, 0, self->scratch);
  gkl_set_string(context, result, "aux_name", name);
  gkl_set_number(context, result, "aux", median.value);
  gkl_set_number(context, result, "aux_se", median.error);
  double *ends = gkl_set_vector(context, result, "aux_interval", 2);
  double *errors = gkl_set_vector(context, result, "aux_interval_se", 2);
  for (int k = 0; k < 2; k++) {
    const gkl_estimate end =
        gkl_estimate_quantile(weighing, draws, self->tail, 2 * k - 1, median.value, self->scratch);
    ends[k] = end.value;
    errors[k] = end.error;
  }
  gkl_set(context, result, "aux_draws", gkl_view(context, draws, weighing->count, 1));
  return gkl_format(context, "Corrected %s: median %.4g (se %.2g), %g%% interval %.4g to %.4g.",
                    name, median.value, median.error, 100 * (1 - 2 * self->tail), ends[0], ends[1]);
}

/* Errors count against the fit only beyond two standard errors. */
static const char *judge_fit(gkl_context *context, const table *self, const gkl_value *names,
                             gkl_value *result) {
  double worst[2] = {0, 0}, certain[2] = {0, 0};
  size_t at[2] = {0, 0}, grade = 0;
  for (size_t j = 0; j < self->size; j++)
    for (int k = MEAN; k <= SD; k++) {
      const gkl_estimate truth = self->summary[j][k];
      const double unit = self->summary[j][SD].value;
      const double error = ((k == MEAN ? self->fit_mean : self->fit_sd)[j] - truth.value) / unit;
      certain[k] = gkl_max(fabs(error) - 2 * truth.error / unit, certain[k]);
      if (fabs(error) > fabs(worst[k])) worst[k] = error, at[k] = j;
    }
  while (certain[MEAN] > GRADES[grade].mean || certain[SD] > GRADES[grade].sd) grade++;
  gkl_set_string(context, result, "grade", GRADES[grade].name);
  return gkl_format(context,
                    "%s: at worst, a mean is off by %.2g sd (%.60s) and an sd is %.1f%% too %s "
                    "(%.60s).",
                    GRADES[grade].words, fabs(worst[MEAN]), names->text[at[MEAN]],
                    100 * fabs(worst[SD]), worst[SD] < 0 ? "small" : "large", names->text[at[SD]]);
}

/* The first coefficient whose variance rests on draws far out in its tails, or `size`. */
static size_t find_heavy_tail(const table *self) {
  const size_t count = self->weighing->count;
  const double *weight = self->weighing->smoothed.weight;
  for (size_t j = 0; j < self->size; j++) {
    const double mean = self->summary[j][MEAN].value, unit = 1 / self->summary[j][SD].value;
    double share = 0;
    for (size_t s = 0; s < count; s++) {
      const double gap = (self->draws[s + j * count] - mean) * unit;
      if (fabs(gap) > FAR_OUT) share += weight[s] * gap * gap;
    }
    if (share > MOST_FAR_SHARE) return j;
  }
  return self->size;
}

/* Why the correction cannot be trusted, or NULL. */
static const char *find_doubt(gkl_context *context, const table *self,
                              const gkl_posterior *posterior) {
  const bool is_full = posterior->settings.covariance == GKL_FULL;
  const gkl_smoothed *smoothed = &self->weighing->smoothed;
  const double limit = gkl_pareto_limit(self->weighing->count);
  const char *cause = NULL;
  if (smoothed->shape > limit)
    cause =
        gkl_format(context, "a few draws hold most of the weight (Pareto k is %.2f, above %.2f)",
                   smoothed->shape, limit);
  else if (smoothed->effective < LEAST_EFFECTIVE)
    cause = gkl_format(context, "only %.0f draws are effective", smoothed->effective);
  if (cause)
    return gkl_format(context,
                      "The correction cannot be trusted, nor can its standard errors: %s. The "
                      "Gaussian may be far from the true posterior. Try more `draws`, %s, or MCMC.",
                      cause, is_full ? "a narrower prior" : "a full `covariance`");
  const size_t heavy = find_heavy_tail(self);
  if (heavy == self->size) return NULL;
  return gkl_format(
      context,
      "The corrected means and sds cannot be trusted: the true posterior of %.60s has "
      "far heavier tails than the Gaussian, and may have no variance. The corrected "
      "intervals are safer.",
      posterior->names[heavy]);
}

/* Returns a line of the report. */
static const char *record_evidence(gkl_context *context, const gkl_sample *sample, double fitted,
                                   bool is_flat, gkl_value *result) {
  gkl_estimate evidence, kl;
  gkl_estimate_evidence(context, &sample->weighing, sample->log_fit_ratio, &evidence, &kl);
  gkl_set_number(context, result, "log_evidence", is_flat ? gkl_missing() : evidence.value);
  gkl_set_number(context, result, "log_evidence_se", is_flat ? gkl_missing() : evidence.error);
  gkl_set_number(context, result, "kl", kl.value);
  gkl_set_number(context, result, "kl_se", kl.error);
  return gkl_format(context, "%s KL from the fit to the truth: %.3g (se %.2g).",
                    is_flat ? "A flat prior leaves no evidence."
                            : gkl_format(context, "Log evidence: %.4f (se %.2g); the fit has %.4f.",
                                         evidence.value, evidence.error, fitted),
                    kl.value, kl.error);
}

static const double *record_draws(gkl_context *context, const gkl_sample *sample,
                                  const gkl_posterior *posterior, gkl_value *result) {
  enum { RUN = 64 };
  const size_t size = posterior->size, count = sample->weighing.count;
  double *draws = gkl_set_matrix(context, result, "draws", count, size);
  gkl_uncentre(posterior, count, sample->coefficients);
  for (size_t first = 0; first < count; first += RUN)
    for (size_t j = 0; j < size; j++)
      for (size_t s = first; s < first + RUN && s < count; s++)
        draws[s + j * count] = sample->coefficients[j + s * size];
  gkl_set(context, result, "weights",
          gkl_view(context, sample->weighing.smoothed.weight, count, 1));
  gkl_set(context, result, "log_weights", gkl_view(context, sample->weighing.log_weight, count, 1));
  return draws;
}

const gkl_value *gkl_op_check(gkl_context *context, const gkl_value *arguments) {
  const gkl_posterior posterior = gkl_read_posterior(context, arguments);
  const gkl_value *fit = gkl_get(arguments, "fit");
  const size_t count =
      gkl_read_count(context, arguments, "draws", LEAST_DRAWS, MOST_DRAWS, DEFAULT_DRAWS);
  const double level = gkl_read_number(context, arguments, "level", GKL_PROBABILITY, 0.95);
  size_t size = posterior.size;
  gkl_require_memory(context, (double)count * (4 * (double)size + 25), "draws",
                     "Ask for fewer `draws`.");
  const gkl_model *model = gkl_model_of(context, fit, &posterior);
  table summary = {.size = size,
                   .fit_mean = gkl_read_vector(context, fit, "mean", &size, GKL_FINITE),
                   .fit_sd = gkl_read_vector(context, fit, "sd", &size, GKL_POSITIVE),
                   .tail = 0.5 * (1 - level)};
  const gkl_sample sample = gkl_sample_posterior(context, &posterior, model, count);
  const gkl_smoothed *smoothed = &sample.weighing.smoothed;

  gkl_value *result = gkl_list(context), *report = gkl_strings(context, sample.aux ? 3 : 2);
  gkl_set_string(context, result, "kind", "check");
  gkl_set(context, result, "names", gkl_get(fit, "names"));
  gkl_set_number(context, result, "pareto_k", smoothed->shape);
  gkl_set_number(context, result, "ess", smoothed->effective);
  gkl_set_number(context, result, "adaptations", (double)sample.adaptations);
  gkl_set_number(context, result, "level", level);
  summary.weighing = &sample.weighing;
  summary.draws = record_draws(context, &sample, &posterior, result);
  record_table(context, &summary, result);
  const char **line = report->text;
  if (sample.aux)
    *line++ = record_aux(context, &summary, sample.aux,
                         gkl_spread_block(model)->likelihood.aux_name, result);
  *line++ = record_evidence(context, &sample,
                            gkl_read_number(context, fit, "log_evidence", GKL_ANY_NUMBER, NAN),
                            model->is_flat != NULL, result);
  *line = gkl_format(context, "Pareto k: %.2f. Effective draws: %.0f of %zu.", smoothed->shape,
                     smoothed->effective, count);
  gkl_set(context, result, "report", report);

  const char *doubt = find_doubt(context, &summary, &posterior);
  gkl_set(context, result, "reliable", gkl_flag(context, !doubt));
  if (doubt) gkl_set_string(context, result, "grade", "unknown");
  if (doubt) gkl_warn(context, "unreliable", "%s", doubt);
  gkl_set_string(context, result, "verdict",
                 doubt ? doubt : judge_fit(context, &summary, gkl_get(fit, "names"), result));
  return result;
}
