#include "audit/check.h"
#include "audit/check_refits.h"
#include "audit/check_sample.h"
#include "base/simd.h"
#include "base/threads.h"

#include <gsl/gsl_cdf.h>

/* With fewer effective draws, a mean's standard error exceeds the bound of a good fit. */
static const double LEAST_EFFECTIVE = 100;
/* Student's t with 3 df has about this share of its variance beyond this many sds. */
static const double MOST_FAR_SHARE = 0.25, FAR_OUT = 5;

/* The most that a mean (in sds) or an sd (as a share) may be off, for each grade: a convention. */
static const struct {
  double mean, sd;
} GRADES[] = {{0.1, 0.05}, {0.25, 0.1}, {INFINITY, INFINITY}};

typedef struct {
  const gkl_posterior *posterior;
  const double *draws;
  double tail; /* the mass beyond each end of an interval */
  double *scratch;
  gkl_checked *out;
} table;

static void summarise(void *data, size_t j, int worker) {
  const table *self = data;
  const gkl_checked *out = self->out;
  const gkl_weighing *weighing = &out->weighing;
  const double *draws = self->draws + j * weighing->count;
  double *scratch = self->scratch + 2 * weighing->count * (size_t)worker;
  gkl_estimate_moments(weighing, draws, self->posterior->overall_mean[j],
                       self->posterior->overall_sd[j], scratch, &out->mean[j], &out->sd[j]);
  const double mean = out->mean[j].value;
  const double reach = out->sd[j].value * gsl_cdf_ugaussian_Qinv(gkl_min(3 * self->tail, 1));
  out->lower[j] = gkl_estimate_quantile(weighing, draws, self->tail, -1, mean - reach, scratch);
  out->upper[j] = gkl_estimate_quantile(weighing, draws, self->tail, 1, mean + reach, scratch);
}

static gkl_checked_hyper summarise_hyper(const table *self, const double *draws) {
  const gkl_weighing *weighing = &self->out->weighing;
  gkl_checked_hyper out = {
      draws, .median = gkl_estimate_quantile(weighing, draws, 0.5, 1, 0, self->scratch)};
  out.lower =
      gkl_estimate_quantile(weighing, draws, self->tail, -1, out.median.value, self->scratch);
  out.upper =
      gkl_estimate_quantile(weighing, draws, self->tail, 1, out.median.value, self->scratch);
  return out;
}

/* Returns what counts against the fit: the largest error beyond two standard errors. */
static double find_worst(const table *self, const double *fitted, const gkl_estimate *truth,
                         gkl_worst_error *worst) {
  double certain = 0;
  for (size_t j = 0; j < gkl_population_size(self->posterior); j++) {
    const double unit = self->out->sd[j].value, error = (fitted[j] - truth[j].value) / unit;
    certain = gkl_max(fabs(error) - 2 * truth[j].error / unit, certain);
    if (fabs(error) > fabs(worst->error)) *worst = (gkl_worst_error){error, j};
  }
  return certain;
}

/* The first coefficient whose variance rests on draws far out in its tails, or `size`. */
static size_t find_heavy_tail(const table *self) {
  const size_t count = self->out->weighing.count;
  const double *weight = self->out->weighing.smoothed.weight;
  for (size_t j = 0; j < gkl_population_size(self->posterior); j++) {
    const double mean = self->out->mean[j].value, unit = 1 / self->out->sd[j].value;
    double share = 0;
    for (size_t s = 0; s < count; s++) {
      const double gap = (self->draws[s + j * count] - mean) * unit;
      if (fabs(gap) > FAR_OUT) share += weight[s] * gap * gap;
    }
    if (share > MOST_FAR_SHARE) return j;
  }
  return gkl_population_size(self->posterior);
}

static void judge(const table *self) {
  gkl_checked *out = self->out;
  const double in_mean =
      find_worst(self, self->posterior->overall_mean, out->mean, &out->worst_mean);
  const double in_sd = find_worst(self, self->posterior->overall_sd, out->sd, &out->worst_sd);
  while (in_mean > GRADES[out->grade].mean || in_sd > GRADES[out->grade].sd) out->grade++;
  const gkl_smoothed *smoothed = &out->weighing.smoothed;
  out->heavy = find_heavy_tail(self);
  out->distrust = smoothed->shape > gkl_pareto_limit(out->weighing.count) ? GKL_HEAVY_WEIGHTS
                  : smoothed->effective < LEAST_EFFECTIVE                 ? GKL_FEW_EFFECTIVE
                  : out->heavy < gkl_population_size(self->posterior)     ? GKL_HEAVY_TAIL
                                                                          : GKL_TRUSTED;
}

gkl_checked gkl_check(gkl_context *context, const gkl_posterior *posterior, gkl_model *model,
                      size_t count, double level, double *draws) {
  enum { RUN = 64 }; /* draws transposed at a time, to stay in the cache */
  const size_t size = gkl_population_size(posterior);
  const gkl_sample sample = gkl_sample_posterior(context, posterior, model, count);
  gkl_uncentre(posterior, count, sample.coefficients);
  for (size_t first = 0; first < count; first += RUN)
    for (size_t j = 0; j < size; j++)
      for (size_t s = first; s < first + RUN && s < count; s++)
        draws[s + j * count] = sample.coefficients[j + s * posterior->size];

  gkl_estimate *columns = gkl_alloc(context, 4 * size, sizeof *columns);
  gkl_checked out = {sample.weighing,
                     sample.adaptations,
                     columns,
                     columns + size,
                     columns + 2 * size,
                     columns + 3 * size,
                     .hyper = gkl_alloc(context, posterior->hyper_count, sizeof *out.hyper)};
  const int threads = gkl_threads_for(20 * (double)size * (double)count);
  table self = {posterior, draws, 0.5 * (1 - level),
                gkl_doubles(context, 2 * count, (size_t)threads), &out};
  gkl_set_blas_threads(1);
  gkl_parallel(size, threads, summarise, &self);
  for (size_t h = 0; h < posterior->hyper_count; h++)
    out.hyper[h] = summarise_hyper(&self, sample.aux + h * count);
  gkl_estimate_evidence(context, &out.weighing, sample.log_fit_ratio, &out.log_evidence, &out.kl);
  if (gkl_needs_refits(posterior, model)) out.kl = (gkl_estimate){gkl_missing(), gkl_missing()};
  judge(&self);
  return out;
}
