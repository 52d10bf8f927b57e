/* Survival curves and quantiles where the spread has a predictor of its own. They are evaluated at
 * equally weighted points that stand for the posterior of a row's two predictors. */
#include "predict/joint_points.h"
#include "predict/survival.h"

#include <gsl/gsl_statistics_double.h>

enum { POINTS = GKL_QUANTILE_POINTS, RUN = GKL_SITE_BLOCK };

typedef struct {
  size_t count;
  double eta[POINTS], log_spread[POINTS], aux[POINTS], values[POINTS];
} cloud;

static void keep_points(void *data, size_t first, size_t count, const double *eta) {
  (void)first;
  cloud *self = data;
  memcpy(self->eta + self->count, eta, count * sizeof *eta);
  memcpy(self->log_spread + self->count, eta + RUN, count * sizeof *eta);
  self->count += count;
}

static void summarise(const gkl_survival *survival, gkl_likelihood likelihood, double weight,
                      cloud *points, size_t row) {
  const size_t rank = (size_t)(survival->tail * POINTS);
  for (size_t j = 0; j < POINTS; j++) {
    likelihood.aux = exp(likelihood.spread_power * points->log_spread[j]);
    points->aux[j] = gkl_at_precision(&likelihood, weight).aux;
  }
  for (size_t c = 0; c < survival->count; c++) {
    const size_t place = row + c * survival->rows;
    double *values = points->values;
    gkl_survival_at_points(likelihood, survival->of_quantiles, survival->at[c], POINTS, points->eta,
                           points->aux, values);
    const double mean = gsl_stats_mean(values, 1, POINTS);
    survival->fit[place] = survival->lower[place] = survival->upper[place] = gkl_missing();
    bool is_known = true;
    for (size_t j = 0; j < POINTS; j++) is_known = is_known && !isnan(values[j]);
    if (!is_known) continue;
    survival->fit[place] = survival->of_quantiles ? gsl_stats_median(values, 1, POINTS) : mean;
    survival->lower[place] = gsl_stats_select(values, 1, POINTS, rank);
    survival->upper[place] = gsl_stats_select(values, 1, POINTS, POINTS - 1 - rank);
  }
}

void gkl_joint_survival(gkl_context *context, const gkl_survival *survival,
                        const gkl_posterior *posterior, const gkl_joint_query *query) {
  if (query->count == 0) return;
  gkl_joint_rows rows = query->rows;
  const double *weights = rows.response.weights;
  rows.response = (gkl_response){query->count, gkl_zeros(context, query->count, 1), NULL, NULL};
  const gkl_predictors *sites =
      gkl_new_predictors(context, posterior->layout, posterior->likelihood, &rows, false);
  const gkl_node_points *shares = gkl_allot_points(context, posterior, 2, POINTS, false);
  cloud *points = gkl_alloc(context, 1, sizeof *points);
  for (size_t first = 0; first < query->count; first += RUN) {
    const size_t count = query->count - first < RUN ? query->count - first : RUN;
    const gkl_mark mark = gkl_mark_now(context);
    const gkl_run_marginals run =
        gkl_marginals_of_run(context, posterior, sites, query->groups, first, count, true);
    for (size_t row = first; row < first + count; row++) {
      points->count = 0;
      for (size_t k = 0; k < posterior->count; k++)
        gkl_visit_points(&run, 2, row - first, k, shares + k, keep_points, points);
      const bool is_missing = query->is_missing && query->is_missing[row];
      if (is_missing) gkl_fill(points->eta, POINTS, NAN);
      summarise(survival, sites->likelihood.base, weights ? weights[row] : 1, points, row);
      gkl_progress(context, "Row %zu of %zu", row + 1, query->count);
    }
    gkl_release(context, mark);
  }
}
