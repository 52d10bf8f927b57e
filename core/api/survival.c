/* The operations on the survival curves of a saved fit. */
#include "predict/survival.h"
#include "api/operations.h"
#include "base/simd.h"
#include "record/predictors.h"
#include "record/rows.h"
#include "request/prediction.h"

#include <gsl/gsl_sort.h>

enum { GRID = 101 };

static void require_curves(gkl_context *context, const gkl_likelihood *likelihood, size_t blocks) {
  if (blocks != 1 || !gkl_can_be_censored(likelihood))
    gkl_fail(context, GKL_UNSUPPORTED, "fit",
             "Survival curves and quantiles need one continuous family with a known distribution, "
             "such as weibull, which `fit` does not have.");
}

/* Equal steps over the fit's own responses, from 0 if they are positive. */
static void fill_grid(gkl_response own, double *grid) {
  double least = 0, most = -INFINITY;
  for (size_t i = 0; i < own.count; i++) {
    least = gkl_min(least, own.y[i]);
    most = gkl_max(most, own.y[i]);
  }
  for (size_t k = 0; k < GRID; k++) grid[k] = least + (most - least) * ((double)k / (GRID - 1));
}

static double unseen_variance(const gkl_posterior *posterior) {
  const gkl_hyper_posterior *aux = gkl_unknown_aux(posterior);
  if (!aux) return 0;
  const double one_sd = 0.158655; /* the normal's tail there */
  const double sd =
      0.5 * log(gkl_hyper_quantile(aux, 1 - one_sd) / gkl_hyper_quantile(aux, one_sd));
  double mean = 0, squares = 0;
  for (size_t k = 0; k < posterior->count; k++) {
    const double gap = log(aux->at_nodes[k] / aux->at_nodes[0]);
    mean += posterior->weight[k] * gap;
    squares += posterior->weight[k] * gap * gap;
  }
  const double seen = squares - mean * mean;
  return seen < 0.5 * sd * sd ? sd * sd - seen : 0;
}

typedef struct {
  gkl_survival survival;
  const double *weights;
} curves;

static void add_curves(gkl_context *context, void *data, const gkl_block *block, size_t first,
                       const gkl_marginals *marginals) {
  const curves *self = data;
  const double *weights = self->weights ? self->weights : block->response.weights;
  gkl_survival_rows(context, &self->survival, marginals, weights ? weights + first : NULL, first);
}

/* Reads what is asked, and makes room for it in `result`. */
static gkl_survival new_survival(gkl_context *context, const gkl_value *arguments,
                                 const gkl_posterior *posterior, size_t rows, gkl_value *result) {
  gkl_survival survival = {gkl_get(arguments, "p") != NULL, rows, GKL_ANY_LENGTH,
                           .tail = gkl_read_tail(context, arguments),
                           .unseen_variance = unseen_variance(posterior)};
  if (survival.of_quantiles && gkl_get(arguments, "times"))
    gkl_fail(context, GKL_ARGUMENT, "p",
             "Give `times` for survival probabilities or `p` for quantiles, not both.");
  if (survival.of_quantiles) {
    survival.at = gkl_read_vector(context, arguments, "p", &survival.count, GKL_PROBABILITY);
  } else if (gkl_get(arguments, "times")) {
    survival.at = gkl_read_vector(context, arguments, "times", &survival.count, GKL_NOT_NAN);
  } else {
    const gkl_value *fit = gkl_get(arguments, "fit");
    double *grid = gkl_doubles(context, GRID, 1);
    fill_grid(posterior->layout ? gkl_own_joint_rows(context, fit, posterior).rows.response
                                : gkl_own_rows(context, fit, posterior).blocks->response,
              grid);
    survival.at = grid;
    survival.count = GRID;
  }
  gkl_require_memory(context, 3 * (double)rows * (double)survival.count, "newdata",
                     "Ask for fewer rows or times.");
  double *at = gkl_set_vector(context, result, "at", survival.count);
  for (size_t k = 0; k < survival.count; k++) at[k] = survival.at[k];
  survival.fit = gkl_set_matrix(context, result, "fit", rows, survival.count);
  survival.lower = gkl_set_matrix(context, result, "lower", rows, survival.count);
  survival.upper = gkl_set_matrix(context, result, "upper", rows, survival.count);
  return survival;
}

const gkl_value *gkl_op_survival(gkl_context *context, const gkl_value *arguments) {
  const gkl_posterior posterior = gkl_read_posterior(context, arguments);
  gkl_value *result = gkl_list(context);
  if (posterior.layout) {
    require_curves(context, &posterior.likelihood, 1);
    gkl_joint_query query = gkl_asked_joint_rows(context, arguments, &posterior);
    const double *weights =
        gkl_read_row_weights(context, arguments, &posterior.likelihood, query.count, true);
    if (weights) query.rows.response.weights = weights;
    const gkl_survival survival = new_survival(context, arguments, &posterior, query.count, result);
    gkl_joint_survival(context, &survival, &posterior, &query);
    return result;
  }
  const gkl_rows rows = gkl_asked_rows(context, arguments, &posterior);
  require_curves(context, &rows.blocks->likelihood, rows.block_count);
  curves self = {
      new_survival(context, arguments, &posterior, rows.count, result),
      gkl_read_row_weights(context, arguments, &rows.blocks->likelihood, rows.count, true)};
  gkl_visit_marginals(context, &posterior, rows, true, add_curves, &self);
  return result;
}

/* ---- The fitted curve of the whole sample, beside Kaplan and Meier's ---- */

static double entry_of(gkl_response rows, size_t i) {
  return rows.censoring ? rows.censoring[i].entry : -INFINITY;
}

static bool is_only_right_censored(gkl_response rows) {
  for (size_t i = 0; rows.censoring && i < rows.count; i++)
    if (rows.censoring[i].upper < INFINITY && rows.censoring[i].lower != rows.censoring[i].upper)
      return false;
  return true;
}

/* A row that is open at both ends was never at risk. */
static double copies_of(const gkl_block *block, size_t i) {
  const gkl_censoring *row = block->response.censoring ? block->response.censoring + i : NULL;
  return row && isinf(row->lower) && isinf(row->upper) ? 0
         : block->frequency                            ? block->frequency[i]
                                                       : 1;
}

/* The product-limit estimate, from 1 at `start`, with a point at each distinct time. */
static void write_steps(gkl_context *context, const gkl_block *block, size_t count, double start,
                        gkl_value *result) {
  const gkl_response rows = block->response;
  double *entry = gkl_doubles(context, count + 1, 3), *time = entry + count + 1,
         *level = time + count + 1;
  size_t *by_time = gkl_alloc(context, count + 1, 2 * sizeof *by_time), *by_entry = by_time + count,
         steps = 0;
  for (size_t i = 0; i < count; i++)
    entry[i] = gkl_min(entry_of(rows, i), nextafter(rows.y[i], -INFINITY));
  gsl_sort_index(by_time, rows.y, 1, count);
  gsl_sort_index(by_entry, entry, 1, count);
  if (count > 0) time[0] = start, level[steps++] = 1;
  double at_risk = 0;
  for (size_t k = 0, entered = 0; k < count; steps++) {
    const double now = time[steps] = rows.y[by_time[k]];
    for (; entered < count && entry[by_entry[entered]] < now; entered++)
      at_risk += copies_of(block, by_entry[entered]);
    double events = 0, leaving = 0;
    for (; k < count && rows.y[by_time[k]] == now; k++) {
      const size_t i = by_time[k];
      leaving += copies_of(block, i);
      if (!rows.censoring || rows.censoring[i].upper < INFINITY) events += copies_of(block, i);
    }
    level[steps] = level[steps - 1] * (events > 0 ? gkl_max(0, 1 - events / at_risk) : 1);
    at_risk -= leaving;
  }
  gkl_set_view(context, result, "step_time", time, steps);
  gkl_set_view(context, result, "step_survival", level, steps);
}

/* Over each step of the grid: the rows that start it, and those that the fit expects to end it. */
typedef struct {
  bool follows_risk_sets;
  const double *time;
  double starting[GRID], ending[GRID];
} life_table;

static void add_to_table(gkl_context *context, void *data, const gkl_block *block, size_t first,
                         const gkl_marginals *marginals) {
  (void)context;
  life_table *table = data;
  const gkl_response rows = gkl_response_rows(block->response, first, marginals->rows);
  for (size_t done = 0; done < rows.count; done += GKL_SURVIVAL_ROWS) {
    const size_t count =
        rows.count - done < GKL_SURVIVAL_ROWS ? rows.count - done : GKL_SURVIVAL_ROWS;
    double survival[2][GKL_SURVIVAL_ROWS];
    for (size_t k = 0; k < GRID; k++) {
      double *now = survival[k % 2], *before = survival[1 - k % 2];
      gkl_mean_survival(marginals, rows.weights, done, count, table->time[k], now);
      for (size_t i = 0; i < count; i++) {
        const double start = k > 0 ? before[i] : 1;
        const bool is_at_risk = entry_of(rows, done + i) < table->time[k] &&
                                (k == 0 || rows.y[done + i] > table->time[k - 1]);
        const double weight =
            copies_of(block, first + done + i) * (table->follows_risk_sets ? is_at_risk : start);
        table->starting[k] += weight;
        table->ending[k] += start > 0 ? weight * now[i] / start : 0;
      }
    }
  }
}

/* Beside Kaplan and Meier's estimate, the fitted curve takes its hazards from the same risk sets,
 * so the two agree under a true model even if censoring and entry depend on the covariates. */
const gkl_value *gkl_op_survival_check(gkl_context *context, const gkl_value *arguments) {
  const gkl_posterior posterior = gkl_read_posterior(context, arguments);
  const gkl_rows rows = gkl_own_rows(context, gkl_get(arguments, "fit"), &posterior);
  require_curves(context, &rows.blocks->likelihood, rows.block_count);
  gkl_value *result = gkl_list(context);
  double *time = gkl_set_vector(context, result, "time", GRID),
         *fitted = gkl_set_vector(context, result, "fitted", GRID);
  fill_grid(rows.blocks->response, time);
  life_table table = {is_only_right_censored(rows.blocks->response), .time = time};
  gkl_visit_marginals(context, &posterior, rows, true, add_to_table, &table);
  double level = 1;
  for (size_t k = 0; k < GRID; k++)
    fitted[k] = level *= table.starting[k] > 0 ? table.ending[k] / table.starting[k] : 1;
  write_steps(context, rows.blocks, table.follows_risk_sets ? rows.count : 0, time[0], result);
  gkl_set_string(context, result, "title",
                 table.follows_risk_sets ? "Fitted survival and the Kaplan-Meier estimate"
                                         : "Fitted survival, averaged over the rows");
  return result;
}
