/* The numbers behind the three plots of a fit. */
#include "api/operations.h"
#include "base/simd.h"
#include "record/rows.h"
#include "report/display.h"
#include "request/prediction.h"

#include <gsl/gsl_randist.h>
#include <string.h>

enum { MOST_INTERVALS = 40, MOST_DENSITIES = 9, CURVE_POINTS = 301, BAND_POINTS = 101 };

/* The coefficients in `which`, by name or by number from 1. By default they are the first `most`
 * from `first`. Their names go to the result. */
static const size_t *read_which(gkl_context *context, const gkl_value *arguments,
                                const gkl_posterior *posterior, size_t first, size_t most,
                                size_t *count, gkl_value *result) {
  const gkl_value *which = gkl_get(arguments, "which");
  const char *const *all = posterior->names;
  if (first == posterior->size) first = 0;
  *count = which ? which->rows * which->cols : posterior->size - first;
  if (!which && *count > most) *count = most;
  if (*count == 0) gkl_fail(context, GKL_SHAPE, "which", "`which` is empty.");
  const double *numbers = which && which->kind != GKL_TEXT
                              ? gkl_read_vector(context, arguments, "which", count, GKL_POSITIVE)
                              : NULL;
  size_t *chosen = gkl_alloc(context, *count, sizeof *chosen);
  gkl_value *names = gkl_strings(context, *count);
  for (size_t k = 0; k < *count; k++) {
    size_t j = which ? 0 : first + k;
    while (which && j < posterior->size &&
           (numbers ? numbers[k] != (double)(j + 1) : strcmp(all[j], which->text[k]) != 0))
      j++;
    if (j == posterior->size)
      gkl_fail(context, GKL_DOMAIN, "which", "`which` has \"%.100s\", which is not a coefficient.",
               numbers ? gkl_format(context, "%g", numbers[k]) : which->text[k]);
    chosen[k] = j;
    names->text[k] = all[j];
  }
  gkl_set(context, result, "names", names);
  return chosen;
}

/* What each coefficient is multiplied by: its column's sd if that varies and `per_sd` is set. */
static const double *read_units(gkl_context *context, const gkl_value *arguments,
                                const gkl_posterior *posterior, bool per_sd) {
  double *unit = gkl_zeros(context, posterior->size, 2);
  if (per_sd) {
    const gkl_block *block = gkl_own_rows(context, gkl_get(arguments, "fit"), posterior).blocks;
    gkl_column_moments(context, &block->design, block->frequency, unit + posterior->size, unit);
  }
  for (size_t j = 0; j < posterior->size; j++)
    unit[j] = unit[j] > 0 && unit[j] < INFINITY ? unit[j] : 1;
  return unit;
}

/* The intercept is left out by default, since its scale would flatten the rest. */
const gkl_value *gkl_op_plot_intervals(gkl_context *context, const gkl_value *arguments) {
  const gkl_posterior posterior = gkl_read_posterior(context, arguments);
  gkl_value *result = gkl_list(context);
  size_t count;
  const size_t *chosen = read_which(context, arguments, &posterior, posterior.centre != NULL,
                                    MOST_INTERVALS, &count, result);
  const double level = 1 - 2 * gkl_read_tail(context, arguments);
  const gkl_marginal *marginals = gkl_coefficient_marginals(context, &posterior);
  const bool per_sd = gkl_read_flag(context, arguments, "per_sd", false);
  const double *unit = read_units(context, arguments, &posterior, per_sd);
  double *mean = gkl_set_vector(context, result, "mean", count);
  double *inner = gkl_set_matrix(context, result, "inner", count, 2);
  double *outer = gkl_set_matrix(context, result, "outer", count, 2);
  for (size_t k = 0; k < count; k++) {
    const size_t j = chosen[k];
    mean[k] = unit[j] * gkl_moments_of(marginals + j).mean;
    gkl_marginal_interval(marginals + j, 0.25, inner + k, inner + k + count);
    gkl_marginal_interval(marginals + j, (1 - level) / 2, outer + k, outer + k + count);
    for (size_t at = k; at < 2 * count; at += count) inner[at] *= unit[j], outer[at] *= unit[j];
  }
  gkl_set_string(context, result, "label",
                 gkl_format(context, "%s, with 50%% and %g%% intervals",
                            per_sd ? "Effect of one sd" : "Posterior mean", 100 * level));
  return result;
}

static double prior_density(const gkl_prior *prior, size_t j, double x) {
  if (prior->kind[j] == GKL_PRIOR_FLAT) return 0;
  const double z = (x - prior->location[j]) / prior->scale[j];
  if (prior->kind[j] == GKL_PRIOR_NORMAL) return gsl_ran_ugaussian_pdf(z) / prior->scale[j];
  if (prior->kind[j] == GKL_PRIOR_LAPLACE) return gsl_ran_laplace_pdf(z, 1) / prior->scale[j];
  return gsl_ran_tdist_pdf(z, prior->df[j]) / prior->scale[j];
}

/* The intercept is drawn at the columns' means, where its prior applies. */
const gkl_value *gkl_op_plot_densities(gkl_context *context, const gkl_value *arguments) {
  gkl_posterior posterior = gkl_read_posterior(context, arguments);
  const gkl_prior *prior = &posterior.prior;
  gkl_value *result = gkl_list(context);
  size_t count;
  const size_t *chosen =
      read_which(context, arguments, &posterior, 0, MOST_DENSITIES, &count, result);
  for (size_t c = 0; posterior.centre && posterior.size > 1 && c < count; c++)
    if (chosen[c] == 0) gkl_get(result, "names")->text[c] = "Intercept at the columns' means";
  posterior.centre = NULL;
  const gkl_marginal *marginals = gkl_coefficient_marginals(context, &posterior);
  double *x = gkl_set_matrix(context, result, "x", CURVE_POINTS, count);
  double *before = gkl_set_matrix(context, result, "prior", CURVE_POINTS, count);
  double *after = gkl_set_matrix(context, result, "posterior", CURVE_POINTS, count);
  for (size_t c = 0, at = 0; c < count; c++) {
    /* As much of the prior as leaves the posterior its shape. */
    const size_t j = chosen[c];
    double low, high;
    gkl_marginal_interval(marginals + j, 5e-5, &low, &high);
    const double from =
        gkl_max(gkl_min(prior->location[j] - 2.5 * prior->scale[j], low), 2 * low - high);
    const double to =
        gkl_min(gkl_max(prior->location[j] + 2.5 * prior->scale[j], high), 2 * high - low);
    for (size_t i = 0; i < CURVE_POINTS; i++, at++) {
      x[at] = from + (to - from) * (double)i / (CURVE_POINTS - 1);
      before[at] = prior_density(prior, j, x[at]);
      after[at] = gkl_marginal_density(marginals + j, x[at]);
    }
  }
  return result;
}

static bool is_constant(size_t count, const double *x) {
  for (size_t i = 1; i < count; i++)
    if (x[i] != x[0]) return false;
  return true;
}

static void read_column(gkl_context *context, const gkl_design *design, size_t j, double *column) {
  double *unit = gkl_zeros(context, design->cols, 1);
  unit[j] = 1;
  gkl_linear_predictors(context, &(gkl_block){.design = *design}, 0, design->rows, 1, unit, column);
}

/* Rows along one column of the design, with the others at their means. */
static const gkl_value *rows_along(gkl_context *context, const gkl_value *arguments,
                                   const gkl_posterior *posterior, const gkl_block *block,
                                   gkl_value *result) {
  gkl_design design = block->design;
  design.centre = NULL;
  double *mean = gkl_doubles(context, design.cols, 2), *sd = mean + design.cols;
  gkl_column_moments(context, &design, block->frequency, mean, sd);
  size_t first = 0, count;
  while (first < design.cols && !(sd[first] > 0)) first++;
  const size_t j = *read_which(context, arguments, posterior, first, 1, &count, result);
  double *column = gkl_set_vector(context, result, "x", design.rows);
  read_column(context, &design, j, column);
  if (count > 1 || is_constant(design.rows, column))
    gkl_fail(context, GKL_DOMAIN, "which", "`which` must be one coefficient whose column varies.");
  double low = INFINITY, high = -INFINITY;
  for (size_t i = 0; i < design.rows; i++)
    low = gkl_min(column[i], low), high = gkl_max(column[i], high);
  double *grid = gkl_set_vector(context, result, "grid", BAND_POINTS);
  double *rows = gkl_doubles(context, BAND_POINTS, design.cols);
  for (size_t i = 0; i < BAND_POINTS; i++) {
    grid[i] = low + (high - low) * (double)i / (BAND_POINTS - 1);
    for (size_t l = 0; l < design.cols; l++) rows[i + l * BAND_POINTS] = l == j ? grid[i] : mean[l];
  }
  const size_t added = design.adds_intercept;
  return gkl_view(context, rows + added * BAND_POINTS, BAND_POINTS, design.cols - added);
}

/* `newdata`, if it is given, takes the place of the rows along the column `which`. */
const gkl_value *gkl_op_plot_band(gkl_context *context, const gkl_value *arguments) {
  const gkl_posterior posterior = gkl_read_posterior(context, arguments);
  const gkl_value *fit = gkl_get(arguments, "fit"), *rows = gkl_get(arguments, "newdata");
  const gkl_block *block = gkl_own_rows(context, fit, &posterior).blocks;
  const double level = 1 - 2 * gkl_read_tail(context, arguments);
  gkl_value *result = gkl_list(context);
  if (!rows) rows = rows_along(context, arguments, &posterior, block, result);
  gkl_value *request = gkl_band_request(context, arguments, block, rows, result);
  const gkl_value *credible = gkl_op_predict(context, request);
  gkl_set(context, result, "fit", gkl_get(credible, "fit"));
  gkl_set(context, result, "credible", gkl_get(credible, "bounds"));
  gkl_value *legend = gkl_strings(context, 4);
  legend->text[0] = block->offset ? "Data, at the mean offset" : "Data";
  legend->text[1] = "Mean";
  legend->text[2] = gkl_format(context, "%g%% for the mean", 100 * level);
  legend->text[3] = gkl_format(context, "%g%% for new data%s", 100 * level,
                               block->response.weights ? " of mean weight" : "");
  gkl_set(context, result, "legend", legend);
  if (block->likelihood.has_trials || !gkl_has_distribution(&block->likelihood)) {
    legend->rows = 3;
    return result;
  }
  gkl_set_string(context, request, "interval", "prediction");
  gkl_set(context, result, "predictive", gkl_get(gkl_op_predict(context, request), "bounds"));
  return result;
}
