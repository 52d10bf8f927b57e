/* The numbers behind the plots of a fit. */
#include "api/operations.h"
#include "base/simd.h"
#include "record/rows.h"
#include "report/display.h"
#include "request/prediction.h"

#include <ctype.h>
#include <gsl/gsl_randist.h>
#include <stdint.h>
#include <string.h>

enum { MOST_INTERVALS = 40, MOST_DENSITIES = 9, CURVE_POINTS = 301, BAND_POINTS = 101 };
/* The held rows are dense, so a larger design is drawn without its responses. */
static const double MOST_HELD_ENTRIES = 5e7;

static bool is_intercept(const gkl_posterior *posterior, size_t j) {
  for (size_t k = 0; k < gkl_centred_count(posterior); k++)
    if (gkl_centred_intercept(posterior, k).index == j) return true;
  return false;
}

/* The coefficients in `which`, by name or by number from 1. By default they are the first `most`
 * from `first`, or of the slopes if there are any. Their names go to the result. */
static const size_t *read_which(gkl_context *context, const gkl_value *arguments,
                                const gkl_posterior *posterior, size_t first, bool wants_slopes,
                                size_t most, size_t *count, gkl_value *result) {
  const size_t size = gkl_population_size(posterior);
  const size_t *chosen =
      gkl_read_which(context, arguments, posterior->names, size, "a coefficient", count);
  if (!chosen) {
    size_t *usual = gkl_alloc(context, size, sizeof *usual);
    *count = 0;
    for (int with_all = !wants_slopes; with_all <= 1 && *count == 0; with_all++)
      for (size_t j = first < size ? first : 0; j < size && *count < most; j++)
        if (with_all || !is_intercept(posterior, j)) usual[(*count)++] = j;
    if (*count == 0) gkl_fail(context, GKL_SHAPE, "which", "`which` is empty.");
    chosen = usual;
  }
  gkl_value *names = gkl_strings(context, *count);
  for (size_t k = 0; k < *count; k++) names->text[k] = posterior->names[chosen[k]];
  gkl_set(context, result, "names", names);
  return chosen;
}

/* What each coefficient is multiplied by: its column's sd if that varies and `per_sd` is set. */
static const double *read_units(gkl_context *context, const gkl_value *arguments,
                                const gkl_posterior *posterior, bool per_sd) {
  double *unit = gkl_zeros(context, posterior->size, 2);
  if (per_sd && posterior->layout)
    gkl_fail(context, GKL_UNSUPPORTED, "per_sd",
             "`per_sd` needs a fit with one linear predictor. Scale the columns before fitting.");
  if (per_sd) {
    const gkl_block *block = gkl_own_rows(context, gkl_get(arguments, "fit"), posterior).blocks;
    gkl_column_moments(context, &block->design, block->frequency, unit + posterior->size, unit);
  }
  for (size_t j = 0; j < posterior->size; j++)
    unit[j] = unit[j] > 0 && unit[j] < INFINITY ? unit[j] : 1;
  return unit;
}

/* Within what a logarithmic axis can show. */
static double plotted_ratio(double x) { return exp(gkl_min(gkl_max(x, -300), 300)); }

/* Intercepts are left out by default, since their scale would flatten the rest. `reference` is the
 * value of no effect: 0, or 1 for ratios, which belong on a logarithmic axis. */
const gkl_value *gkl_op_plot_intervals(gkl_context *context, const gkl_value *arguments) {
  const gkl_posterior posterior = gkl_read_posterior(context, arguments);
  gkl_value *result = gkl_list(context);
  size_t count;
  const size_t *chosen =
      read_which(context, arguments, &posterior, 0, true, MOST_INTERVALS, &count, result);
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
  const char *what = per_sd ? "Effect of one sd" : "Posterior mean";
  const bool is_ratio = gkl_read_flag(context, arguments, "exponentiate", false);
  if (is_ratio) {
    for (size_t k = 0; k < count; k++) mean[k] = plotted_ratio(mean[k]);
    for (size_t k = 0; k < 2 * count; k++)
      inner[k] = plotted_ratio(inner[k]), outer[k] = plotted_ratio(outer[k]);
    const char *name = gkl_ratio_name(&posterior);
    what = gkl_format(context, "%c%s%s", toupper(*name), name + 1, per_sd ? " for one sd" : "");
  }
  gkl_set_number(context, result, "reference", is_ratio);
  gkl_set_string(context, result, "label",
                 gkl_format(context, "%s, with 50%% and %g%% intervals", what, 100 * level));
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
      read_which(context, arguments, &posterior, 0, false, MOST_DENSITIES, &count, result);
  const char **names = gkl_get(result, "names")->text;
  for (size_t c = 0; prior->size > 1 && c < count; c++)
    if (is_intercept(&posterior, chosen[c]))
      names[c] = gkl_format(context, "%s at the columns' means",
                            posterior.layout ? names[c] : "Intercept");
  posterior.centre = NULL;
  posterior.layout = NULL;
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

/* Rows with `values` in column j, and the other columns at their means. */
static const gkl_value *rows_at(gkl_context *context, const gkl_design *design, const double *mean,
                                size_t j, size_t count, const double *values) {
  const size_t added = design->adds_intercept;
  double *rows = gkl_doubles(context, count, design->cols);
  for (size_t l = 0; l < design->cols; l++)
    for (size_t i = 0; i < count; i++) rows[i + l * count] = l == j ? values[i] : mean[l];
  return gkl_rows_of_matrix(context,
                            gkl_view(context, rows + added * count, count, design->cols - added));
}

/* Sets the grid and the held rows, along one column of the design. */
static void rows_along(gkl_context *context, const gkl_value *arguments,
                       const gkl_posterior *posterior, gkl_band_rows *rows, gkl_value *result) {
  const gkl_block *block = rows->block;
  gkl_design design = block->design;
  design.centre = NULL;
  double *mean = gkl_doubles(context, design.cols, 2), *sd = mean + design.cols;
  gkl_column_moments(context, &design, block->frequency, mean, sd);
  size_t first = 0, count;
  while (first < design.cols && !(sd[first] > 0)) first++;
  const size_t j = *read_which(context, arguments, posterior, first, false, 1, &count, result);
  double *column = gkl_set_vector(context, result, "x", design.rows);
  read_column(context, &design, j, column);
  if (count > 1 || is_constant(design.rows, column))
    gkl_fail(context, GKL_DOMAIN, "which", "`which` must be one coefficient whose column varies.");
  double low = INFINITY, high = -INFINITY;
  for (size_t i = 0; i < design.rows; i++)
    low = gkl_min(column[i], low), high = gkl_max(column[i], high);
  double *grid = gkl_set_vector(context, result, "grid", BAND_POINTS);
  for (size_t i = 0; i < BAND_POINTS; i++)
    grid[i] = low + (high - low) * (double)i / (BAND_POINTS - 1);
  rows->grid = rows_at(context, &design, mean, j, BAND_POINTS, grid);
  if ((double)design.rows * (double)design.cols <= MOST_HELD_ENTRIES)
    rows->held = rows_at(context, &design, mean, j, design.rows, column);
  size_t varying = 0;
  for (size_t l = 0; l < design.cols; l++) varying += sd[l] > 0;
  const char *where = block->offset ? "At the mean offset" : "";
  if (varying > 1)
    where = block->offset ? "Other columns and the offset at their means"
                          : "Other columns at their means";
  gkl_set_string(context, result, "held", where);
}

/* The inverse link of some families is a quantile, or a survival time's scale. */
static bool draws_mean(const gkl_likelihood *family) {
  if (!gkl_has_distribution(family)) return true;
  gkl_likelihood unit = *family;
  unit.aux = 0.5; /* any spread would do but 1, at which a Weibull's scale is its mean */
  const gkl_noise noise = gkl_noise_of(&unit);
  return noise.shift == 0 && noise.excess == 0;
}

/* A host that knows the variables behind the columns gives the `grid` and the `held` rows, as in
 * gkl_band_rows. Otherwise the band runs along the column `which`, and `held` in the result says
 * where the others are. An empty first `legend` means that only the data's x can be shown. */
const gkl_value *gkl_op_plot_band(gkl_context *context, const gkl_value *arguments) {
  const gkl_posterior posterior = gkl_read_posterior(context, arguments);
  const gkl_rows own = gkl_own_rows(context, gkl_get(arguments, "fit"), &posterior);
  const gkl_block *block = own.blocks;
  const double level = 1 - 2 * gkl_read_tail(context, arguments);
  gkl_value *result = gkl_list(context);
  gkl_band_rows rows = {gkl_op_predict, block, NULL, NULL};
  if (gkl_get(arguments, "grid")) {
    rows.grid = gkl_read_kind(context, arguments, "grid", GKL_LIST);
    if (gkl_get(arguments, "held")) rows.held = gkl_read_kind(context, arguments, "held", GKL_LIST);
  } else if (gkl_get(arguments, "newdata")) {
    rows.grid = gkl_rows_of_matrix(context, gkl_get(arguments, "newdata"));
  } else if (posterior.terms.size > 0) {
    gkl_fail(
        context, GKL_UNSUPPORTED, "fit",
        "To draw the predictions of a model with group terms or smooths, fit it from a formula.");
  } else {
    rows_along(context, arguments, &posterior, &rows, result);
  }
  if (own.block_count > 1) rows.held = NULL;
  const gkl_band_curves curves = gkl_draw_band(context, arguments, rows, true, result);
  gkl_set(context, result, "fit", curves.fit);
  gkl_set(context, result, "credible", curves.credible);
  if (curves.predictive) gkl_set(context, result, "predictive", curves.predictive);
  gkl_value *legend = gkl_strings(context, 4);
  legend->text[0] = curves.points;
  const bool is_mean = draws_mean(&block->likelihood);
  legend->text[1] = is_mean ? "Mean" : "Fit";
  legend->text[2] = gkl_format(context, "%g%% for the %s", 100 * level, is_mean ? "mean" : "fit");
  legend->text[3] = gkl_format(context, "%g%% for new data%s", 100 * level,
                               block->response.weights ? " of mean weight" : "");
  legend->rows = curves.predictive ? 4 : 3;
  gkl_set(context, result, "legend", legend);
  return result;
}

/* If each row of the first block reads one coefficient as it stands, these are its data. */
static void write_signal_data(gkl_context *context, const gkl_block *block, gkl_value *result) {
  const size_t rows = block->design.rows, size = block->design.cols;
  if (!block->likelihood.scales.in_units_of_y || block->design.centre) return;
  double *powers = gkl_doubles(context, size, 3), *sums = gkl_doubles(context, rows, 3);
  for (size_t j = 0; j < size; j++) {
    powers[j] = 1;
    powers[j + size] = (double)j + 1;
    powers[j + 2 * size] = ((double)j + 1) * ((double)j + 1);
  }
  gkl_linear_predictors(context, &(gkl_block){.design = block->design}, 0, rows, 3, powers, sums);
  const double *place = sums + rows;
  for (size_t i = 0; i < rows; i++)
    if (sums[i] != 1 || place[i] * place[i] != sums[i + 2 * rows]) return;
  gkl_set_view(context, result, "x", place, rows);
  double *y = gkl_set_vector(context, result, "y", rows);
  for (size_t i = 0; i < rows; i++)
    y[i] = block->response.y[i] - (block->offset ? block->offset[i] : 0);
}

/* The coefficients as one curve against their `index`, with a pointwise band. */
const gkl_value *gkl_op_plot_signal(gkl_context *context, const gkl_value *arguments) {
  const gkl_posterior posterior = gkl_read_posterior(context, arguments);
  const gkl_value *fit = gkl_get(arguments, "fit");
  gkl_value *result = gkl_list(context);
  size_t count;
  const size_t *chosen =
      read_which(context, arguments, &posterior, 0, false, SIZE_MAX, &count, result);
  const double tail = gkl_read_tail(context, arguments);
  const gkl_marginal *marginals = gkl_coefficient_marginals(context, &posterior);
  double *index = gkl_set_vector(context, result, "index", count);
  double *mean = gkl_set_vector(context, result, "mean", count);
  double *band = gkl_set_matrix(context, result, "credible", count, 2);
  for (size_t k = 0; k < count; k++) {
    index[k] = (double)chosen[k] + 1;
    mean[k] = gkl_moments_of(marginals + chosen[k]).mean;
    gkl_marginal_interval(marginals + chosen[k], tail, band + k, band + k + count);
  }
  if (gkl_get(fit, "data") && !posterior.layout && posterior.terms.size == 0)
    write_signal_data(context, gkl_own_rows(context, fit, &posterior).blocks, result);
  gkl_set_string(context, result, "label",
                 gkl_format(context, "Posterior mean, with a %g%% band", 100 * (1 - 2 * tail)));
  return result;
}
