/* Where the search for the hyperparameters begins, and how far it may go.
 *
 * The evidence often has one optimum that calls everything noise, and others that fit it with too
 * short a lengthscale or the wrong period. So lengthscales are scanned from the range of the inputs
 * down to their spacing, at a high and a low noise, and periods at the peaks of a periodogram. */
#include "base/simd.h"
#include "gp/hyperprior.h"
#include "linalg/blas.h"

#include <gsl/gsl_math.h>
#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <string.h>

/* Bounds, as multiples of the data's own scales. A link other than the identity saturates. */
static const double LEAST_SD = 1e-6, MOST_SD = 1e3, MOST_LINKED_SD = 50, MOST_LINKED_MEAN = 20;
static const double LEAST_SPREAD = 1e-5, MOST_SPREAD = 1e2, LENGTH_RANGE = 1e4;
/* Below this noise the evidence is mostly rounding, so the search uses it in place of a given one.
 */
static const double LEAST_SEARCH_NOISE = 1e-6;
/* With the bounds above, this keeps every sd within the 1e50 that a kernel takes. */
static const double WIDEST_RANGE = 1e40;
/* Neighbouring lengthscales of the scan are within one usual step of the search. A fit that is 0.3
 * sds off loses 0.05 nats, which is enough to rank them. */
static const double LENGTH_RATIO = 2.5, SCAN_TOLERANCE = 0.3;
/* Starts count as different if some logarithm differs by this much; for periods, by far less, or
 * by enough to drift half a cycle apart within the data. */
static const double DISTINCT = 1.5, DISTINCT_PERIOD = 0.02;
enum { MOST_CANDIDATES = 256, MOST_SCANNED_INPUTS = 64 };
/* Bursts give each peak a row of aliases of nearly its height, so more are tried. */
enum { PEAKS = 4, PEAKS_IN_BURSTS = 8, OVERSAMPLING = 8 };
/* Of a periodogram: its frequencies fill at most 32 MB, and times the points take about a second.
 */
static const double MOST_FREQUENCIES = 4e6, MOST_PHASES = 1e9;

typedef struct {
  gkl_process *process;
  double *working;     /* a guess of the latent function at each row */
  double *means, *sds; /* of the inputs */
  double spread_unit;
  double *theta, *base; /* the start being built, and the one that it began as */
  double evidence;      /* at theta */
  double *candidates, *scores;
  size_t candidate_count;
  const double *power[GKL_MOST_TERMS]; /* each leaf's periodogram, once it is known */
  gkl_method method;                   /* the cheapest that can be trusted to rank them */
} scan;

static double or_one(double scale) { return scale > 0 && isfinite(scale) ? scale : 1; }

static bool is_free(const gkl_process *process, size_t k) {
  return k < process->count && process->model.hyper[k].is_free;
}

static void guess(scan *self, size_t k, double value, double least, double most) {
  gkl_process *process = self->process;
  if (!is_free(process, k)) return;
  self->base[k] = log(value);
  process->model.hyper[k].least = log(least);
  process->model.hyper[k].most = log(most);
}

static void check_range(gkl_context *context, const char *name, const double *values,
                        size_t count) {
  double low, high;
  gsl_stats_minmax(&low, &high, values, 1, count);
  if (high > low && !(high - low < WIDEST_RANGE && high - low > 1 / WIDEST_RANGE))
    gkl_fail(context, GKL_NUMERIC, name, "`%s` ranges over %g, which is too extreme. Rescale it.",
             name, high - low);
}

static void check_scales(const gkl_process *process) {
  const gkl_block *block = &process->block;
  const size_t rows = block->design.rows;
  if (gkl_observations(block) == 0)
    gkl_fail(process->context, GKL_DOMAIN, "weights",
             "All `weights` or `frequency` are 0, so nothing can be learned.");
  for (size_t d = 0; d < block->design.cols; d++)
    check_range(process->context, "x", block->design.dense + d * rows, rows);
  if (block->likelihood.scales.in_units_of_y)
    check_range(process->context, "y", block->response.y, rows);
}

static void measure_response(scan *self) {
  gkl_process *process = self->process;
  const gkl_block *block = &process->block;
  const size_t rows = block->response.count, at = process->mean_at;
  gkl_likelihood likelihood = block->likelihood;
  likelihood.aux = 1;
  double *spare = gkl_doubles(process->context, rows, 2), centre, unit;
  gkl_site_start(&likelihood, block->response, self->working, spare);
  if (block->offset) gkl_axpy(rows, -1, block->offset, self->working);
  gkl_column_moments(process->context, &(gkl_design){rows, 1, .dense = self->working},
                     block->frequency, &centre, &unit);
  const bool is_linked = !likelihood.scales.in_units_of_y;
  if (!is_linked && !likelihood.is_gaussian) { /* outliers must not set the scale */
    size_t kept = 0;
    for (size_t n = 0; n < rows; n++)
      if (!block->frequency || block->frequency[n] > 0) spare[kept++] = self->working[n];
    const double robust = kept ? gsl_stats_mad(spare, 1, kept, spare + rows) : 0;
    if (robust > 0) centre = gsl_stats_median(spare, 1, kept);
    if (robust > 0) unit = gkl_min(unit, 3 * robust);
  }
  unit = is_linked ? gkl_max(unit, likelihood.scales.least_sd) : or_one(unit);
  self->spread_unit = is_linked ? 1 : unit;
  double most_spread = 0; /* noise in the units of y, which are not those of eta */
  if (likelihood.scales.has_noise_of_y) {
    gkl_column_moments(process->context, &(gkl_design){rows, 1, .dense = block->response.y},
                       block->frequency, spare, &most_spread);
    self->spread_unit = or_one(most_spread);
  }
  const double room = likelihood.scales.is_bounded ? MOST_LINKED_MEAN : INFINITY;
  if (is_free(process, at)) self->base[at] = centre;
  process->model.hyper[at].least = centre - room;
  process->model.hyper[at].most = centre + room;
  process->unit = hypot(unit, centre - self->base[at]);
  if (process->spread_at == process->count) return;
  const double root_precision = sqrt(gkl_mean_precision(block));
  const double spread = root_precision * self->spread_unit;
  if (!is_linked && !is_free(process, process->spread_at))
    self->base[process->spread_at] =
        gkl_max(self->base[process->spread_at], log(LEAST_SEARCH_NOISE * spread));
  guess(self, process->spread_at, spread, LEAST_SPREAD * spread,
        MOST_SPREAD * root_precision * gkl_max(process->unit, most_spread));
}

/* The size of one input of a term, or of them all, for hyperparameter d of `count`. */
static double input_scale(const scan *self, const gkl_kernel_term *term, size_t d, size_t count) {
  double scale = 0;
  for (size_t e = 0; e < term->input_count; e++) {
    const size_t input = term->inputs[count > 1 ? d : e];
    const double off = term->centre ? self->means[input] - term->centre[count > 1 ? d : e] : 0;
    scale = hypot(scale, hypot(self->sds[input], off));
  }
  return or_one(scale);
}

static bool has_free_scale(const gkl_process *process, const gkl_kernel_term *term) {
  size_t free = 0;
  for (size_t k = 0; k < term->part_count; k++) free += has_free_scale(process, term->parts[k]);
  if (term->part_count == 0) return is_free(process, term->first);
  return term->kind == GKL_KERNEL_SUM ? free == term->part_count : free > 0;
}

/* A product has only one scale, so its later factors keep an sd of 1. */
static void guess_term(scan *self, const gkl_kernel_term *term, double sd, bool is_scaled_already) {
  gkl_process *process = self->process;
  if (term->part_count > 0) {
    const bool is_sum = term->kind == GKL_KERNEL_SUM;
    for (size_t k = 0; k < term->part_count; k++) {
      const bool takes_scale = has_free_scale(process, term->parts[k]);
      guess_term(self, term->parts[k], is_sum ? sd / sqrt((double)term->part_count) : sd,
                 is_scaled_already && (!is_sum || k == 0));
      if (!is_sum && takes_scale) sd = 1;
      if (!is_sum && takes_scale) is_scaled_already = true;
    }
    return;
  }
  const bool is_linear = term->kind == GKL_KERNEL_LINEAR;
  const double most = process->block.likelihood.scales.is_bounded ? MOST_LINKED_SD : MOST_SD;
  for (size_t k = term->first, count = term->lengths_at - k; k < term->lengths_at; k++) {
    const double value = is_linear ? sd / input_scale(self, term, k - term->first, count) : sd;
    guess(self, k, value, LEAST_SD * value, most * value);
    if (!is_scaled_already || count > 1 || !is_free(process, k)) continue;
    gkl_hyperparameter *hyper = &process->model.hyper[k];
    hyper->is_free = false;
    self->base[k] = log(hyper->given = is_linear ? value : 1);
  }
  for (size_t k = term->lengths_at, count = term->period_at - k; k < term->period_at; k++) {
    const double value = term->kind == GKL_KERNEL_PERIODIC
                             ? 1
                             : input_scale(self, term, k - term->lengths_at, count);
    guess(self, k, value, value / LENGTH_RANGE / 100, value * LENGTH_RANGE);
  }
  const double scale = input_scale(self, term, 0, 1);
  if (term->kind == GKL_KERNEL_PERIODIC)
    guess(self, term->period_at, scale, scale / LENGTH_RANGE / 100, scale * LENGTH_RANGE);
}

/* Scores a start, and keeps it as `theta` if it is the best of this scan. */
static double consider(scan *self, const double *start) {
  gkl_process *process = self->process;
  const size_t bytes = process->count * sizeof *start;
  const double evidence = gkl_process_try(process, start, self->method, SCAN_TOLERANCE) +
                          gkl_log_hyperpriors(&process->model, start);
  if (self->candidate_count < MOST_CANDIDATES) {
    memcpy(self->candidates + self->candidate_count * process->count, start, bytes);
    self->scores[self->candidate_count++] = evidence;
  }
  if (evidence > self->evidence) memmove(self->theta, start, bytes);
  self->evidence = gkl_max(evidence, self->evidence);
  return evidence;
}

static void scan_lengths(scan *self, const gkl_kernel_term *term) {
  gkl_process *process = self->process;
  if (term->lengths_at == term->period_at || !is_free(process, term->lengths_at)) return;
  double *start = gkl_copy(process->context, self->theta, process->count);
  const double spacing = pow((double)process->dual.size, -1 / (double)term->input_count);
  const double shortest = term->kind == GKL_KERNEL_PERIODIC ? 0.3 : gkl_min(2 * spacing, 0.3);
  for (int step = -1; pow(LENGTH_RATIO, -step) >= shortest; step++) {
    for (size_t k = term->lengths_at; k < term->period_at; k++)
      start[k] = self->base[k] - step * log(LENGTH_RATIO);
    consider(self, start);
  }
}

/* Among many inputs a wiggle along one is lost in the distances along the others, so that every
 * common scale calls it noise. Each input is tried alone, at half its sd. */
static void scan_inputs(scan *self, const gkl_kernel_term *term) {
  gkl_process *process = self->process;
  const size_t count = term->period_at - term->lengths_at;
  if (count < 3 || count > MOST_SCANNED_INPUTS || !is_free(process, term->lengths_at)) return;
  double *start = gkl_copy(process->context, self->theta, process->count);
  for (size_t alone = term->lengths_at; alone < term->period_at; alone++) {
    for (size_t k = term->lengths_at; k < term->period_at; k++)
      start[k] = self->base[k] + log(k == alone ? 0.5 / sqrt((double)count) : 2 * LENGTH_RATIO);
    consider(self, start);
  }
}

/* The power at each frequency, in steps of one cycle per OVERSAMPLING ranges, of what a straight
 * line leaves of the working response. */
static const double *periodogram(const scan *self, size_t input, double step, size_t count) {
  const gkl_block *block = &self->process->block;
  const size_t rows = block->design.rows, size = self->process->dual.size;
  const double *x = block->design.dense + input * rows, mean = self->means[input];
  double total = 0, level = 0, trend = 0, squares = 0;
  for (size_t n = 0; n < rows; n++) {
    const double weight = block->frequency ? block->frequency[n] : 1;
    total += weight;
    level += weight * self->working[n];
    trend += weight * (x[n] - mean) * self->working[n];
    squares += weight * gsl_pow_2(x[n] - mean);
  }
  double *real = gkl_zeros(self->process->context, size, 4), *imaginary = real + size;
  double *cosine = imaginary + size, *sine = cosine + size;
  for (size_t n = 0; n < rows; n++) {
    const size_t i = self->process->dual.latent[n];
    real[i] += (block->frequency ? block->frequency[n] : 1) *
               (self->working[n] - level / total - trend / squares * (x[n] - mean));
    cosine[i] = cos(2 * M_PI * step * (x[n] - mean));
    sine[i] = sin(2 * M_PI * step * (x[n] - mean));
  }
  double *power = gkl_zeros(self->process->context, count, 1);
  for (size_t f = 1; f < count; f++) {
    double along = 0, across = 0;
#pragma omp simd reduction(+ : along, across)
    for (size_t i = 0; i < size; i++) {
      const double turned = real[i] * cosine[i] - imaginary[i] * sine[i];
      across += imaginary[i] = real[i] * sine[i] + imaginary[i] * cosine[i];
      along += real[i] = turned;
    }
    power[f] = along * along + across * across;
  }
  return power;
}

static double input_range(const gkl_process *process, size_t input) {
  double low, high;
  gsl_stats_minmax(&low, &high, process->points.x + input * process->dual.size, 1,
                   process->dual.size);
  return high - low;
}

/* Between neighbouring distinct values of an input that varies. */
static double median_gap(const gkl_process *process, size_t input) {
  const size_t size = process->dual.size;
  double *x = gkl_copy(process->context, process->points.x + input * size, size);
  gsl_sort(x, 1, size);
  size_t count = 0;
  for (size_t i = 1; i < size; i++)
    if (x[i] > x[i - 1]) x[count++] = x[i] - x[i - 1];
  return gsl_stats_median(x, 1, count);
}

/* Frequencies go up to Nyquist's for the mean gap, or for the median if the data come in bursts.
 * The highest peak may be an overtone, so its multiples are tried too. */
static void scan_periods(scan *self, size_t leaf) {
  gkl_process *process = self->process;
  const gkl_kernel_term *term = process->kernel->leaves[leaf];
  if (term->kind != GKL_KERNEL_PERIODIC || !is_free(process, term->period_at)) return;
  const size_t input = term->inputs[0];
  if (!(self->sds[input] > 0)) return;
  const double size = (double)process->dual.size, range = input_range(process, input);
  const double gaps = range / median_gap(process, input), step = 1 / (OVERSAMPLING * range);
  const bool has_bursts = gaps > 2 * size; /* uniformly random inputs give 1.44 */
  const size_t count = (size_t)gkl_min(0.5 * OVERSAMPLING * (has_bursts ? gaps : size),
                                       gkl_min(MOST_FREQUENCIES, MOST_PHASES / size));
  if (!self->power[leaf]) self->power[leaf] = periodogram(self, input, step, count);
  const double *power = self->power[leaf];
  double *start = gkl_copy(process->context, self->theta, process->count), ceiling = INFINITY;
  for (int peak = 0; peak < (has_bursts ? PEAKS_IN_BURSTS : PEAKS); peak++) {
    size_t top = 0;
    for (size_t f = OVERSAMPLING / 2; f + 1 < count; f++)
      if (power[f] < ceiling && power[f] > gkl_max(power[top], gkl_max(power[f - 1], power[f + 1])))
        top = f;
    if (top == 0) return;
    ceiling = power[top];
    const double before = power[top - 1], after = power[top + 1];
    const double place = (double)top + 0.5 * (after - before) / (2 * ceiling - before - after);
    for (int multiple = 1; multiple <= (peak == 0 ? 3 : 1); multiple++) {
      start[term->period_at] = log(multiple / (place * step));
      consider(self, start);
    }
  }
}

/* With that share of the response's sd left to the noise. */
static void scan_at_noise(scan *self, double share) {
  gkl_process *process = self->process;
  const gkl_kernel *kernel = process->kernel;
  const size_t before = self->candidate_count;
  guess_term(
      self, kernel->root,
      sqrt(gsl_pow_2(process->unit) - gsl_pow_2(share * gkl_min(self->spread_unit, process->unit))),
      false);
  memcpy(self->theta, self->base, process->count * sizeof *self->theta);
  if (is_free(process, process->spread_at)) self->theta[process->spread_at] += log(share);
  self->evidence = -INFINITY;
  for (size_t l = 0; l < kernel->leaf_count; l++) scan_periods(self, l);
  for (size_t l = kernel->leaf_count; l-- > 0;) scan_lengths(self, kernel->leaves[l]);
  for (size_t l = 0; process->has_priors && before == 0 && l < kernel->leaf_count; l++)
    scan_inputs(self, kernel->leaves[l]);
  if (self->candidate_count == before) consider(self, self->theta);
}

static bool is_distinct(const gkl_process *process, const double *a, const double *b) {
  for (size_t k = 0; k < process->count; k++)
    if (fabs(a[k] - b[k]) > DISTINCT) return true;
  for (size_t l = 0; l < process->kernel->leaf_count; l++) {
    const gkl_kernel_term *term = process->kernel->leaves[l];
    const size_t k = term->period_at;
    if (k == term->end) continue;
    const double drift = input_range(process, term->inputs[0]) * fabs(exp(-a[k]) - exp(-b[k]));
    if (fabs(a[k] - b[k]) > DISTINCT_PERIOD || drift > 0.5) return true;
  }
  return false;
}

static size_t choose_starts(const scan *self, size_t most, double *starts) {
  const size_t count = self->process->count;
  for (size_t chosen = 0; chosen < most; chosen++) {
    const size_t top = gsl_stats_max_index(self->scores, 1, self->candidate_count);
    if (chosen > 0 && !isfinite(self->scores[top])) return chosen;
    double *start =
        memcpy(starts + chosen * count, self->candidates + top * count, count * sizeof *starts);
    for (size_t c = 0; c < self->candidate_count; c++)
      if (!is_distinct(self->process, start, self->candidates + c * count))
        self->scores[c] = -INFINITY;
  }
  return most;
}

/* Returns whether anything is left to search for. Few rows can scatter less than a given noise. */
static bool set_priors(scan *self) {
  gkl_process *process = self->process;
  const gkl_block *block = &process->block;
  if (block->likelihood.scales.in_units_of_y && !is_free(process, process->spread_at))
    process->unit = gkl_max(process->unit, block->likelihood.aux / sqrt(gkl_mean_precision(block)));
  guess_term(self, process->kernel->root, process->unit, false);
  gkl_set_process_priors(process, self->base);
  return gkl_process_has_free(process);
}

size_t gkl_process_starts(gkl_process *process, size_t most, double *starts) {
  gkl_context *context = process->context;
  const gkl_design *x = &process->block.design;
  const gkl_likelihood *likelihood = &process->block.likelihood;
  scan self = {process,
               gkl_doubles(context, x->rows, 1),
               gkl_doubles(context, x->cols, 1),
               gkl_doubles(context, x->cols, 1),
               .theta = gkl_doubles(context, process->count, 1),
               .base = gkl_copy(context, process->theta, process->count),
               .candidates = gkl_doubles(context, process->count, MOST_CANDIDATES),
               .scores = gkl_doubles(context, MOST_CANDIDATES, 1)};
  gkl_column_moments(context, x, process->block.frequency, self.means, self.sds);
  check_scales(process);
  measure_response(&self);
  if (process->asked.is_auto && !set_priors(&self)) {
    memcpy(starts, self.base, process->count * sizeof *starts);
    return 1;
  }
  const bool is_smooth = likelihood->log_concave && !likelihood->has_kink;
  self.method = is_smooth ? GKL_METHOD_LAPLACE : GKL_METHOD_KL;
  if (is_free(process, process->spread_at)) scan_at_noise(&self, 0.8);
  scan_at_noise(&self, 0.2);
  return choose_starts(&self, most, starts);
}
