#include "models/prediction.h"
#include "base/simd.h"
#include "base/threads.h"
#include "models/noise.h"
#include "models/observation.h"

#include <string.h>

enum { BLOCK = GKL_MIXTURE_BLOCK, BLOCKS_PER_TASK = 4, TASK_ROWS = BLOCK * BLOCKS_PER_TASK };

double gkl_read_tail(gkl_context *context, const gkl_value *arguments) {
  return 0.5 * (1 - gkl_read_number(context, arguments, "level", GKL_PROBABILITY, 0.95));
}

const double *gkl_read_trials(gkl_context *context, const gkl_value *arguments,
                              const gkl_likelihood *likelihood, size_t rows) {
  const double *trials = gkl_read_recycled(context, arguments, "trials", rows, GKL_NON_NEGATIVE);
  if (trials && likelihood->link_kind != GKL_LINK_BINARY)
    gkl_fail(context, GKL_ARGUMENT, "trials", "`trials` has no meaning for the %s family.",
             likelihood->name);
  for (size_t i = 0; trials && i < rows; i++)
    if (trials[i] != floor(trials[i]))
      gkl_fail(context, GKL_DOMAIN, "trials", "`trials` must be whole numbers, but row %zu is %g.",
               i + 1, trials[i]);
  return trials;
}

void gkl_require_observations(gkl_context *context, const gkl_likelihood *likelihood) {
  if (likelihood->calls_host)
    gkl_fail(context, GKL_UNSUPPORTED, "type",
             "A custom family gives only a log density, so its responses can be neither simulated "
             "nor bounded. Ask for the `type` \"link\".");
}

gkl_prediction gkl_new_prediction(gkl_context *context, const gkl_value *arguments,
                                  const gkl_likelihood *likelihood, size_t rows) {
  enum { NONE, CREDIBLE, CONFIDENCE, PREDICTION };
  const int interval =
      gkl_read_choice(context, arguments, "interval", "none credible confidence prediction", NONE);
  gkl_prediction self = {.rows = rows, .result = gkl_list(context)};
  self.type = (gkl_predicted)gkl_read_choice(context, arguments, "type", GKL_PREDICTED_NAMES,
                                             interval == PREDICTION ? GKL_PREDICT_RESPONSE
                                                                    : GKL_PREDICT_LINK);
  self.bounds_observation = interval == PREDICTION || self.type == GKL_PREDICT_OBSERVATION;
  if (self.bounds_observation) gkl_require_observations(context, likelihood);
  if (self.bounds_observation && self.type == GKL_PREDICT_LINK &&
      likelihood->link_kind != GKL_LINK_IDENTITY)
    gkl_fail(context, GKL_UNSUPPORTED, "interval",
             "A prediction `interval` bounds a new response, so `type` cannot be \"link\".");
  self.tail = gkl_read_tail(context, arguments);
  self.trials = gkl_read_trials(context, arguments, likelihood, rows);
  self.fit = gkl_set_vector(context, self.result, "fit", rows);
  if (gkl_read_flag(context, arguments, "se", false))
    self.se = gkl_set_vector(context, self.result, "se", rows);
  if (interval != NONE) self.bounds = gkl_set_matrix(context, self.result, "bounds", rows, 2);
  if (self.bounds && self.bounds_observation) self.tables = gkl_new_noise_tables(context, rows);
  return self;
}

typedef struct {
  gkl_normal_mixtures eta, response;
  gkl_quantile_search *search;
} room;

typedef struct {
  const gkl_prediction *prediction;
  const gkl_marginals *marginals;
  size_t first;
  room *rooms;
} job;

/* One block: `row` counts within the marginals, and the other pointers start at the block. */
typedef struct {
  const job *work;
  room *space;
  size_t row, count;
  double *fit, *lower, *upper;
  double trials[BLOCK], variance[BLOCK];
} block;

/* Rows that are missing are computed as N(0, 1). Returns their number. */
GKL_INLINE size_t load(block *at) {
  const gkl_marginals *marginals = at->work->marginals;
  const double *trials = at->work->prediction->trials;
  size_t missing = 0;
  for (size_t k = 0; k < marginals->nodes; k++) {
    const double *mean = marginals->mean + at->row + k * marginals->rows;
    const double *variance = marginals->variance + at->row + k * marginals->rows;
    double *m = at->space->eta.mean + k * BLOCK, *v = at->space->eta.variance + k * BLOCK;
#pragma omp simd reduction(+ : missing)
    for (size_t i = 0; i < at->count; i++) {
      const bool is_usable = fabs(mean[i]) + variance[i] < INFINITY;
      m[i] = is_usable ? mean[i] : 0;
      v[i] = is_usable ? variance[i] : 1;
      missing += !is_usable;
    }
  }
  for (size_t i = 0; i < at->count; i++)
    at->trials[i] = trials ? trials[at->work->first + at->row + i] : 1;
  at->space->eta.count = at->space->response.count = at->count;
  return missing;
}

GKL_INLINE void find_moments(block *at) {
  const gkl_prediction *prediction = at->work->prediction;
  const gkl_normal_mixtures *eta = &at->space->eta, *response = &at->space->response;
  const bool is_eta = prediction->type == GKL_PREDICT_LINK ||
                      (prediction->type == GKL_PREDICT_RESPONSE &&
                       at->work->marginals->likelihood.link_kind == GKL_LINK_IDENTITY);
  for (size_t k = 0; !is_eta && k < eta->nodes; k++) {
    const gkl_likelihood likelihood = gkl_node_likelihood(at->work->marginals, k);
    double *mean = response->mean + k * BLOCK, *variance = response->variance + k * BLOCK;
    gkl_response_moments(&likelihood, at->count, eta->mean + k * BLOCK, eta->variance + k * BLOCK,
                         mean, prediction->se ? variance : NULL);
    if (prediction->type != GKL_PREDICT_OBSERVATION) continue;
    const gkl_noise noise = gkl_noise_of(&likelihood);
#pragma omp simd
    for (size_t i = 0; i < at->count; i++) {
      const double n = at->trials[i], mu = mean[i];
      const double within = noise.constant + mu * (noise.linear + noise.square * mu);
      variance[i] = prediction->se ? n * (within + (n + noise.square) * variance[i]) : 0;
      mean[i] = n * (mu + noise.shift);
    }
  }
  gkl_mixture_moments(is_eta ? eta : response, at->fit, at->variance);
}

GKL_INLINE void bound_observations(block *at) {
  const gkl_prediction *prediction = at->work->prediction;
  /* These are the bounds of one binomial trial. */
#pragma omp simd
  for (size_t i = 0; i < at->count; i++) {
    at->lower[i] = at->fit[i] > 1 - prediction->tail ? 1 : 0;
    at->upper[i] = at->fit[i] > prediction->tail ? 1 : 0;
  }
  gkl_observation_bounds(at->space->search, at->row, &at->space->eta, at->trials, at->lower,
                         at->upper);
  if (prediction->type != GKL_PREDICT_RESPONSE || !prediction->trials) return;
  /* Beside a probability, a count is given as a share of its trials. */
  for (size_t i = 0; i < at->count; i++) {
    at->lower[i] /= gkl_max(1, at->trials[i]);
    at->upper[i] /= gkl_max(1, at->trials[i]);
  }
}

GKL_INLINE void find_bounds(block *at) {
  const gkl_prediction *prediction = at->work->prediction;
  const gkl_marginals *marginals = at->work->marginals;
  if (at->space->search) {
    bound_observations(at);
    return;
  }
  for (size_t k = 0; prediction->bounds_observation && k < marginals->nodes; k++) {
    const double sd = gkl_node_likelihood(marginals, k).aux;
#pragma omp simd
    for (size_t i = 0; i < at->count; i++) at->space->eta.variance[i + k * BLOCK] += sd * sd;
  }
  gkl_mixture_bounds(&at->space->eta, prediction->tail, at->lower, at->upper);
  if (prediction->type == GKL_PREDICT_LINK) return;
  gkl_inverse_link(&marginals->likelihood, at->count, at->lower, at->lower);
  gkl_inverse_link(&marginals->likelihood, at->count, at->upper, at->upper);
}

GKL_CLONES static void predict_block(const job *work, room *space, size_t row, size_t count) {
  const gkl_prediction *prediction = work->prediction;
  const size_t place = work->first + row;
  block at = {work, space, row, count, .fit = prediction->fit + place};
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
    if (!isfinite(work->marginals->mean[row + i] + work->marginals->variance[row + i]))
      at.fit[i] = se[i] = at.lower[i] = at.upper[i] = gkl_missing();
}

static void predict_task(void *data, size_t index, int worker) {
  const job *work = data;
  const size_t rows = work->marginals->rows;
  for (size_t row = index * TASK_ROWS; row < rows && row < (index + 1) * TASK_ROWS; row += BLOCK)
    predict_block(work, &work->rooms[worker], row, rows - row < BLOCK ? rows - row : BLOCK);
}

static gkl_normal_mixtures new_mixtures(gkl_context *context, const gkl_marginals *marginals) {
  return (gkl_normal_mixtures){0, marginals->nodes, marginals->weight,
                               gkl_zeros(context, BLOCK, marginals->nodes),
                               gkl_zeros(context, BLOCK, marginals->nodes)};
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
  const bool searches =
      prediction->bounds && prediction->bounds_observation && !marginals->likelihood.is_gaussian;
  const double cost = searches ? 1000 : prediction->bounds || prediction->type ? 20 : 4;
  const int threads = gkl_threads_for(cost * (double)(marginals->rows * marginals->nodes));
  const gkl_mark mark = gkl_mark_now(context);
  job work = {prediction, marginals, first, gkl_alloc(context, (size_t)threads, sizeof(room))};
  for (int t = 0; t < threads; t++)
    work.rooms[t] = (room){
        new_mixtures(context, marginals), new_mixtures(context, marginals),
        searches ? gkl_new_quantile_search(context, marginals, prediction->tail, prediction->tables)
                 : NULL};
  if (searches && prediction->tables && first == 0)
    gkl_fill_noise_tables(context, work.rooms->search, prediction->tables);
  gkl_parallel((marginals->rows + TASK_ROWS - 1) / TASK_ROWS, threads, predict_task, &work);
  gkl_release(context, mark);
}
