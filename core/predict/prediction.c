#include "predict/prediction.h"
#include "base/threads.h"
#include "predict/observation.h"
#include "predict/site_residuals.h"
#include "special/extremes.h"

#include <string.h>

enum { BLOCK = 128, BLOCKS_PER_TASK = 4, TASK_ROWS = BLOCK * BLOCKS_PER_TASK };

void gkl_require_observations(gkl_context *context, const gkl_likelihood *likelihood) {
  if (!gkl_has_distribution(likelihood))
    gkl_fail(context, GKL_UNSUPPORTED, "type",
             "A custom family gives only a log density, so its responses can be neither simulated "
             "nor bounded. Ask for the `type` \"link\".");
}

typedef struct {
  const gkl_prediction *prediction;
  const gkl_marginals *marginals;
  size_t first;
  double *room; /* for each thread, the four arrays of a block */
} job;

/* One block: `row` counts within the marginals, and the pointers start at the block. */
typedef struct {
  const job *work;
  size_t row, count;
  double *eta_mean, *eta_variance, *node_mean, *node_variance; /* rows by nodes */
  double *fit, *lower, *upper;
  double weights[BLOCK], variance[BLOCK];
} block;

GKL_INLINE gkl_marginals block_marginals(const block *at, const double *mean,
                                         const double *variance) {
  gkl_marginals part = *at->work->marginals;
  part.rows = at->count;
  part.mean = mean;
  part.variance = variance;
  return part;
}

GKL_INLINE double row_weight(const block *at, size_t i) {
  const gkl_prediction *prediction = at->work->prediction;
  const bool matters = prediction->weights && prediction->bounds_observation;
  return matters ? prediction->weights[at->work->first + at->row + i] : 1;
}

/* Rows that are missing are computed as N(0, 1). Returns their number. */
GKL_INLINE size_t load(block *at) {
  const gkl_marginals *marginals = at->work->marginals;
  size_t missing = 0;
  for (size_t k = 0; k < marginals->nodes; k++) {
    const double *mean = marginals->mean + at->row + k * marginals->rows;
    const double *variance = marginals->variance + at->row + k * marginals->rows;
    double *m = at->eta_mean + k * at->count, *v = at->eta_variance + k * at->count;
#pragma omp simd reduction(+ : missing)
    for (size_t i = 0; i < at->count; i++) {
      const bool is_usable = fabs(mean[i]) + variance[i] < INFINITY;
      m[i] = is_usable ? mean[i] : 0;
      v[i] = is_usable ? variance[i] : 1;
      missing += !is_usable;
    }
  }
  for (size_t i = 0; i < at->count; i++) {
    const double weight = row_weight(at, i);
    at->weights[i] = isnan(weight) ? 1 : weight;
    missing += isnan(weight) != 0;
  }
  return missing;
}

/* Turns the moments of the inverse link into those of a sum of n trials, or of an observation of
 * precision n, by the law of total variance. */
GKL_INLINE void add_noise(const block *at, const gkl_likelihood *likelihood, double *mean,
                          double *variance) {
  const gkl_noise noise = gkl_noise_of(likelihood);
  const double is_average = likelihood->has_precisions,
               has_variance = at->work->prediction->se != NULL;
#pragma omp simd
  for (size_t i = 0; i < at->count; i++) {
    const double n = at->weights[i], mu = mean[i], scale = is_average > 0 ? 1 / n : 1;
    const double dispersion = noise.dispersion * (1 + (n - 1) * noise.correlation);
    const double within = dispersion * gkl_variance_function(noise, mu), gain = 1 + noise.excess;
    const double between = (n * gain * gain + gkl_scale(noise.square, dispersion)) * variance[i];
    variance[i] = has_variance > 0 ? scale * n * scale * (within + between) : 0;
    mean[i] = scale * n * (gain * mu + noise.shift * sqrt(scale));
  }
}

GKL_INLINE void find_moments(block *at) {
  const gkl_prediction *prediction = at->work->prediction;
  const gkl_marginals *marginals = at->work->marginals;
  const bool is_eta =
      prediction->type == GKL_PREDICT_LINK ||
      (prediction->type == GKL_PREDICT_RESPONSE && marginals->likelihood.scales.in_units_of_y);
  for (size_t k = 0, place = 0; !is_eta && k < marginals->nodes; k++, place += at->count) {
    const gkl_likelihood likelihood = gkl_node_likelihood(marginals, k);
    double *mean = at->node_mean + place, *variance = at->node_variance + place;
    if (marginals->response_mean) {
      const size_t from = at->row + k * marginals->rows;
      memcpy(mean, marginals->response_mean + from, at->count * sizeof *mean);
      memcpy(variance, marginals->response_variance + from, at->count * sizeof *variance);
    } else {
      gkl_response_moments(&likelihood, at->count, at->eta_mean + place, at->eta_variance + place,
                           mean, prediction->se ? variance : NULL);
    }
    if (prediction->type == GKL_PREDICT_OBSERVATION) add_noise(at, &likelihood, mean, variance);
  }
  const gkl_marginals parts = is_eta ? block_marginals(at, at->eta_mean, at->eta_variance)
                                     : block_marginals(at, at->node_mean, at->node_variance);
  gkl_row_moments(&parts, at->fit, at->variance);
}

static bool needs_quadrature(const gkl_prediction *prediction, const gkl_likelihood *likelihood) {
  return prediction->bounds && prediction->bounds_observation && !likelihood->is_gaussian;
}

GKL_INLINE void find_bounds(block *at) {
  const gkl_prediction *prediction = at->work->prediction;
  const gkl_marginals eta = block_marginals(at, at->eta_mean, at->eta_variance);
  const gkl_likelihood *likelihood = &eta.likelihood;
  if (needs_quadrature(prediction, likelihood)) {
    gkl_observation_intervals(&eta, at->weights, at->fit, prediction->tail, at->lower, at->upper);
    if (prediction->type != GKL_PREDICT_RESPONSE || !likelihood->has_trials) return;
    /* Beside a probability, a count is given as a share of its trials. */
    for (size_t i = 0; i < at->count; i++) {
      at->lower[i] /= gkl_max(1, at->weights[i]);
      at->upper[i] /= gkl_max(1, at->weights[i]);
    }
    return;
  }
  /* Normal noise only widens each component. */
  for (size_t k = 0; prediction->bounds_observation && k < eta.nodes; k++) {
    const gkl_likelihood at_node = gkl_node_likelihood(&eta, k);
    const double noise = gkl_noise_of(&at_node).dispersion;
#pragma omp simd
    for (size_t i = 0; i < at->count; i++)
      at->eta_variance[i + k * at->count] += noise / at->weights[i];
  }
  gkl_row_intervals(&eta, prediction->tail, at->lower, at->upper);
  if (prediction->type == GKL_PREDICT_LINK) return;
  gkl_inverse_link(likelihood, at->count, at->lower, at->lower);
  gkl_inverse_link(likelihood, at->count, at->upper, at->upper);
  /* An inverse link may fall. */
#pragma omp simd
  for (size_t i = 0; i < at->count; i++) {
    const double first = at->lower[i], second = at->upper[i];
    at->lower[i] = gkl_min(first, second);
    at->upper[i] = gkl_max(first, second);
  }
}

GKL_CLONES static void predict_block(const job *work, double *room, size_t row, size_t count) {
  const gkl_prediction *prediction = work->prediction;
  const size_t place = work->first + row, size = BLOCK * work->marginals->nodes;
  block at = {work,
              row,
              count,
              room,
              room + size,
              room + 2 * size,
              room + 3 * size,
              .fit = prediction->fit + place};
  const size_t missing = load(&at);
  find_moments(&at);
  double *se = prediction->se ? prediction->se + place : at.variance;
#pragma omp simd
  for (size_t i = 0; i < count; i++)
    se[i] = at.fit[i] == INFINITY ? INFINITY : sqrt(at.variance[i]);
  at.lower = at.upper = at.variance;
  if (prediction->bounds) {
    at.lower = prediction->bounds + place;
    at.upper = at.lower + prediction->rows;
    find_bounds(&at);
  }
  for (size_t i = 0; missing > 0 && i < count; i++)
    if (!isfinite(work->marginals->mean[row + i] + work->marginals->variance[row + i] +
                  row_weight(&at, i)))
      at.fit[i] = se[i] = at.lower[i] = at.upper[i] = gkl_missing();
}

static void predict_task(void *data, size_t index, int worker) {
  const job *work = data;
  const size_t rows = work->marginals->rows;
  double *room = work->room + (size_t)worker * 4 * BLOCK * work->marginals->nodes;
  for (size_t row = index * TASK_ROWS; row < rows && row < (index + 1) * TASK_ROWS; row += BLOCK)
    predict_block(work, room, row, rows - row < BLOCK ? rows - row : BLOCK);
}

/* A row with a missing value has a NaN mean, and passes. */
GKL_CLONES static size_t count_overflows(size_t count, const double *mean, const double *variance) {
  size_t found = 0;
#pragma omp simd reduction(+ : found)
  for (size_t i = 0; i < count; i++)
    found += (size_t)((fabs(mean[i]) == INFINITY) | (!isnan(mean[i]) & !(variance[i] < INFINITY)));
  return found;
}

void gkl_predict_rows(gkl_context *context, const gkl_prediction *prediction,
                      const gkl_marginals *marginals, size_t first) {
  if (count_overflows(marginals->rows * marginals->nodes, marginals->mean, marginals->variance))
    gkl_fail(context, GKL_NUMERIC, "newdata",
             "A row of `newdata` is so large that its prediction is beyond double precision.");
  /* Rough nanoseconds for a row and node: a search, a closed form, or a copy. */
  const bool searches = needs_quadrature(prediction, &marginals->likelihood) ||
                        (prediction->bounds && marginals->nodes > 1);
  const double cost = searches ? 1000 : prediction->bounds || prediction->type ? 20 : 4;
  const int threads = marginals->likelihood.calls_host
                          ? 1
                          : gkl_threads_for(cost * (double)(marginals->rows * marginals->nodes));
  const gkl_mark mark = gkl_mark_now(context);
  job work = {prediction, marginals, first,
              gkl_zeros(context, (size_t)threads * 4 * BLOCK, marginals->nodes)};
  gkl_parallel((marginals->rows + TASK_ROWS - 1) / TASK_ROWS, threads, predict_task, &work);
  gkl_release(context, mark);
}

void gkl_find_residuals(gkl_context *context, gkl_residual_type type,
                        const gkl_likelihood *likelihood, gkl_response response,
                        const double *frequency, double *residual) {
  if (!gkl_has_distribution(likelihood) && type != GKL_RESPONSE_RESIDUAL)
    gkl_fail(context, GKL_UNSUPPORTED, "type",
             "A custom family has no deviance and no variance. Ask for the `type` \"response\".");
  if (gkl_find_site_residuals(context, type, likelihood, response, frequency, residual)) return;
  for (size_t i = 0; i < response.count; i++) {
    const double weight = response.weights ? response.weights[i] : 1;
    const double trials = likelihood->has_trials ? weight : 1;
    const double mu = residual[i], y = trials > 0 ? response.y[i] / trials : 0;
    const double count = weight * (frequency ? frequency[i] : 1);
    residual[i] = y - mu;
    if (type == GKL_RESPONSE_RESIDUAL || y == mu) continue;
    const double size =
        type == GKL_DEVIANCE_RESIDUAL
            ? fmax(0, gkl_unit_deviance(likelihood, y, mu))
            : (y - mu) * (y - mu) / gkl_variance_function(gkl_noise_of(likelihood), mu);
    residual[i] = count > 0 ? copysign(sqrt(count * size), y - mu) : 0;
  }
}
