#include "predict/prediction.h"
#include "base/simd.h"
#include "base/threads.h"
#include "predict/noise.h"
#include "predict/observation.h"

#include <string.h>

enum { BLOCK = GKL_MIXTURE_BLOCK, BLOCKS_PER_TASK = 4, TASK_ROWS = BLOCK * BLOCKS_PER_TASK };

double gkl_read_tail(gkl_context *context, const gkl_value *arguments) {
  return 0.5 * (1 - gkl_read_number(context, arguments, "level", GKL_PROBABILITY, 0.95));
}

static _Noreturn void ask_for_weights(gkl_context *context, const gkl_likelihood *likelihood) {
  if (!likelihood->has_precisions)
    gkl_fail(context, GKL_ARGUMENT, "trials",
             "The fit's rows had trials, so new responses need their own `trials`.");
  gkl_fail(context, GKL_ARGUMENT, "weights",
           "The fit's rows had %s, so new responses need their own `weights`%s.",
           likelihood->has_known_sd ? "known sds" : "weights",
           likelihood->has_known_sd ? ", which are 1 / se^2" : "");
}

const double *gkl_read_row_weights(gkl_context *context, const gkl_value *arguments,
                                   const gkl_likelihood *likelihood, size_t rows, bool is_needed) {
  const bool has_trials = likelihood->link_kind == GKL_LINK_BINARY;
  if (gkl_get(arguments, "trials") && !has_trials)
    gkl_fail(context, GKL_ARGUMENT, "trials", "`trials` has no meaning for the %s family.",
             likelihood->name);
  if (gkl_get(arguments, "weights") && !likelihood->has_precisions)
    gkl_fail(context, GKL_ARGUMENT, "weights",
             "`weights` are the precisions of new responses, which the %s family does not have.%s",
             likelihood->name, has_trials ? " Give `trials`." : "");
  const char *name = has_trials ? "trials" : "weights";
  const double *given = gkl_read_recycled(context, arguments, name, rows, GKL_ANY_NUMBER);
  if (!given && is_needed && rows > 0 && gkl_get(arguments, "newdata") &&
      gkl_read_flag(context, gkl_get(arguments, "fit"), "has_weights", false))
    ask_for_weights(context, likelihood);
  if (!given) return NULL;
  double *weights = gkl_copy(context, given, rows);
  for (size_t i = 0; i < rows; i++) {
    if (given[i] < 0 || isinf(given[i]) || (has_trials && given[i] > floor(given[i])))
      gkl_fail(context, GKL_DOMAIN, name, "`%s` must be %s and not negative, but row %zu is %g.",
               name, has_trials ? "whole numbers" : "finite", i + 1, given[i]);
    if (!has_trials && given[i] == 0) weights[i] = NAN;
  }
  return weights;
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
  self.weights =
      gkl_read_row_weights(context, arguments, likelihood, rows, self.bounds_observation);
  /* With no rows, this only refuses a family that has no response scale. */
  if (self.type == GKL_PREDICT_RESPONSE) gkl_inverse_link(likelihood, 0, NULL, NULL);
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
  double weights[BLOCK], variance[BLOCK];
} block;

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
    double *m = at->space->eta.mean + k * BLOCK, *v = at->space->eta.variance + k * BLOCK;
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
    const double is_mean =
        likelihood.has_precisions; /* of its weight's trials, and not their sum */
#pragma omp simd
    for (size_t i = 0; i < at->count; i++) {
      const double n = at->weights[i], mu = mean[i], scale = is_mean > 0 ? 1 / n : 1;
      const double within = noise.constant + mu * (noise.linear + noise.square * mu);
      variance[i] =
          prediction->se ? scale * n * scale * (within + (n + noise.square) * variance[i]) : 0;
      mean[i] = scale * n * (mu + noise.shift * sqrt(scale));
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
  gkl_observation_bounds(at->space->search, at->row, &at->space->eta, at->weights, at->lower,
                         at->upper);
  if (prediction->type != GKL_PREDICT_RESPONSE || at->work->marginals->likelihood.has_precisions)
    return;
  /* Beside a probability, a count is given as a share of its trials. */
  for (size_t i = 0; i < at->count; i++) {
    at->lower[i] /= gkl_max(1, at->weights[i]);
    at->upper[i] /= gkl_max(1, at->weights[i]);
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
    for (size_t i = 0; i < at->count; i++)
      at->space->eta.variance[i + k * BLOCK] += sd * sd / at->weights[i];
  }
  gkl_mixture_bounds(&at->space->eta, prediction->tail, at->lower, at->upper);
  if (prediction->type == GKL_PREDICT_LINK) return;
  gkl_inverse_link(&marginals->likelihood, at->count, at->lower, at->lower);
  gkl_inverse_link(&marginals->likelihood, at->count, at->upper, at->upper);
  /* A custom inverse link may fall. */
  for (size_t i = 0; marginals->likelihood.calls_host && i < at->count; i++) {
    const double other = at->lower[i];
    at->lower[i] = gkl_min(other, at->upper[i]);
    at->upper[i] = gkl_max(other, at->upper[i]);
  }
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
    if (!isfinite(work->marginals->mean[row + i] + work->marginals->variance[row + i] +
                  row_weight(&at, i)))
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
  const int threads = marginals->likelihood.calls_host
                          ? 1
                          : gkl_threads_for(cost * (double)(marginals->rows * marginals->nodes));
  /* The tables are of one noise, which rows with precisions do not share. */
  gkl_noise_tables *tables =
      prediction->weights && marginals->likelihood.has_precisions ? NULL : prediction->tables;
  const gkl_mark mark = gkl_mark_now(context);
  job work = {prediction, marginals, first, gkl_alloc(context, (size_t)threads, sizeof(room))};
  for (int t = 0; t < threads; t++)
    work.rooms[t] = (room){
        new_mixtures(context, marginals), new_mixtures(context, marginals),
        searches ? gkl_new_quantile_search(context, marginals, prediction->tail, tables) : NULL};
  if (searches && tables && first == 0) gkl_fill_noise_tables(context, work.rooms->search, tables);
  gkl_parallel((marginals->rows + TASK_ROWS - 1) / TASK_ROWS, threads, predict_task, &work);
  gkl_release(context, mark);
}
