/* Diagnostics for each row: influence, standardised and quantile residuals, and their plots. */
#include "api/operations.h"
#include "predict/goodness.h"
#include "report/fitted.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_math.h>
#include <gsl/gsl_randist.h>
#include <gsl/gsl_sort.h>

/* Copies of rows are thinned to this many points, but never to fewer than there are rows. */
enum { MOST_COPIES = 20000, MOST_BINS = 20, LEAST_IN_BIN = 10 };
static const double BAND_SCORE = 1.959963984540054; /* of a central 95% */

/* Cook's distance is the squared shift of the coefficients, in the posterior's own metric, over
 * their effective number. */
const gkl_value *gkl_op_influence(gkl_context *context, const gkl_value *arguments) {
  const gkl_fitted fitted = gkl_read_fitted(context, arguments);
  const gkl_influence influence = gkl_find_influence(context, &fitted);
  gkl_value *result = gkl_list(context);
  gkl_set_view(context, result, "leverage", influence.leverage, fitted.rows.count);
  double *distance = gkl_set_vector(context, result, "cooks", fitted.rows.count);
  for (size_t i = 0; i < fitted.rows.count; i++)
    distance[i] = influence.shift[i] == 0 ? 0 : influence.shift[i] / influence.edf;
  return result;
}

const gkl_value *gkl_op_standard_residuals(gkl_context *context, const gkl_value *arguments) {
  static const char TYPES[] = "deviance pearson";
  const gkl_fitted fitted = gkl_read_fitted(context, arguments);
  const int type = gkl_read_choice(context, arguments, "type", TYPES, 0);
  const double *leverage = gkl_find_influence(context, &fitted).leverage;
  const double *residual =
      gkl_fitted_residuals(context, &fitted, gkl_word_at(context, TYPES, (size_t)type));
  const gkl_value *result = gkl_vector(context, fitted.rows.count);
  for (size_t b = 0; b < fitted.rows.block_count; b++) {
    const gkl_block block = gkl_fitted_block(&fitted, b);
    const double dispersion = gkl_noise_of(&block.likelihood).dispersion;
    if (!isfinite(dispersion))
      gkl_fail(context, GKL_UNSUPPORTED, "fit",
               "The noise of `fit` has no variance to standardise by. Use quantile residuals.");
    for (size_t i = block.first_site; i < block.first_site + block.design.rows; i++)
      result->real[i] =
          leverage[i] < 1 ? residual[i] / sqrt(dispersion * (1 - leverage[i])) : gkl_missing();
  }
  return result;
}

/* What the quantile residuals are made from. The last two are set for joint rows. */
typedef struct {
  const double *eta, *below, *up_to;
} fitted_cdf;

static fitted_cdf find_cdf(gkl_context *context, const gkl_fitted *fitted) {
  const gkl_rows rows = fitted->rows;
  if (!fitted->joint) {
    for (size_t b = 0; b < rows.block_count; b++)
      if (!gkl_has_distribution(&rows.blocks[b].likelihood))
        gkl_fail(context, GKL_UNSUPPORTED, "type",
                 "A custom family has no cdf, and so no quantile residuals. Ask for residuals of "
                 "the `type` \"response\", or for each row's density from gkl_loo.");
    return (fitted_cdf){gkl_fitted_eta(context, fitted), NULL, NULL};
  }
  const gkl_layout *layout = fitted->posterior->layout;
  if ((layout->categories > 0 && !layout->is_ordinal) || rows.blocks->response.censoring)
    gkl_fail(context, GKL_UNSUPPORTED, "type",
             "There are no quantile residuals for %s. Use each row's density from gkl_loo.",
             layout->categories > 0 ? "categories without an order"
                                    : "censored rows with a modelled spread");
  return (fitted_cdf){gkl_fitted_eta(context, fitted),
                      gkl_joint_at_mean(context, fitted, GKL_OF_BELOW),
                      gkl_joint_at_mean(context, fitted, GKL_OF_UP_TO)};
}

static double quantile_residual(gkl_context *context, fitted_cdf cdf, const gkl_block *block,
                                size_t row) {
  if (!cdf.below)
    return gkl_quantile_residual(context, block, row, cdf.eta[block->first_site + row]);
  const bool is_empty = block->response.weights && block->response.weights[row] == 0;
  return is_empty ? gkl_missing() : gkl_normal_score(context, cdf.below[row], cdf.up_to[row]);
}

const gkl_value *gkl_op_quantile_residuals(gkl_context *context, const gkl_value *arguments) {
  const gkl_fitted fitted = gkl_read_fitted(context, arguments);
  const fitted_cdf cdf = find_cdf(context, &fitted);
  const gkl_value *result = gkl_vector(context, fitted.rows.count);
  for (size_t b = 0; b < fitted.rows.block_count; b++) {
    const gkl_block block = gkl_fitted_block(&fitted, b);
    for (size_t i = 0, at = block.first_site; i < block.design.rows; i++, at++) {
      result->real[at] = quantile_residual(context, cdf, &block, i);
      gkl_progress(context, "Row %zu of %zu", at + 1, fitted.rows.count);
    }
  }
  return result;
}

typedef struct {
  size_t count;
  double *row, *x, *residual;
} points;

/* A point for each copy of a row, by systematic sampling where frequencies are not whole. */
static points find_points(gkl_context *context, const gkl_fitted *fitted) {
  const fitted_cdf cdf = find_cdf(context, fitted);
  double total = 0, owed = 0.5;
  for (size_t b = 0; b < fitted->rows.block_count; b++)
    total += gkl_observations(fitted->rows.blocks + b);
  const double rows = (double)fitted->rows.count;
  const double wanted = fmin(total, fmax(rows, MOST_COPIES));
  const size_t room = (size_t)wanted + 2;
  points self = {0, gkl_doubles(context, room, 1), gkl_doubles(context, room, 1),
                 gkl_doubles(context, room, 1)};
  for (size_t b = 0; b < fitted->rows.block_count; b++) {
    const gkl_block block = gkl_fitted_block(fitted, b);
    for (size_t i = 0, at = block.first_site; i < block.design.rows; i++, at++) {
      owed += (block.frequency ? block.frequency[i] : 1) * (wanted / total);
      while (owed >= 1 && self.count < room) {
        owed--;
        self.row[self.count] = (double)at + 1;
        self.x[self.count] = cdf.eta[at];
        self.residual[self.count] = quantile_residual(context, cdf, &block, i);
        if (!isnan(self.residual[self.count])) self.count++;
      }
      gkl_progress(context, "Row %zu of %zu", at + 1, fitted->rows.count);
    }
  }
  if (self.count == 0) gkl_fail(context, GKL_DOMAIN, "fit", "`fit` has no observation to draw.");
  return self;
}

/* Bins of about equal counts along x, which never part equal values. Each gives its mean x, its
 * mean residual, and the half-width of a 95% interval for that. */
static void write_trend(gkl_context *context, points all, gkl_value *result) {
  size_t *order = gkl_alloc(context, all.count, sizeof *order), bins = 0;
  gsl_sort_index(order, all.x, 1, all.count);
  const size_t least = GSL_MAX(LEAST_IN_BIN, (all.count + MOST_BINS - 1) / MOST_BINS);
  double sums[MOST_BINS][3] = {{0}};
  for (size_t k = 0; k < all.count; k++) {
    const size_t i = order[k];
    if (sums[bins][2] >= (double)least && all.count - k >= least / 2 &&
        all.x[i] > all.x[order[k - 1]])
      bins++;
    sums[bins][0] += all.x[i];
    sums[bins][1] += all.residual[i];
    sums[bins][2]++;
  }
  bins++;
  double *trend = gkl_set_matrix(context, result, "trend", bins, 3);
  for (size_t b = 0; b < bins; b++) {
    trend[b] = sums[b][0] / sums[b][2];
    trend[b + bins] = sums[b][1] / sums[b][2];
    trend[b + 2 * bins] = BAND_SCORE / sqrt(sums[b][2]);
  }
}

/* The quantile at p of n normal scores has about the sd sqrt(p (1 - p) / n) / density. */
static void write_quantiles(gkl_context *context, points all, gkl_value *result) {
  double *sorted = gkl_copy(context, all.residual, all.count);
  gsl_sort(sorted, 1, all.count);
  gkl_set_view(context, result, "sorted", sorted, all.count);
  double *expected = gkl_set_vector(context, result, "expected", all.count);
  double *band = gkl_set_matrix(context, result, "band", all.count, 2);
  for (size_t k = 0; k < all.count; k++) {
    const double n = (double)all.count, p = ((double)k + 0.5) / n;
    const double z = expected[k] = gsl_cdf_ugaussian_Pinv(p);
    const double reach = BAND_SCORE * sqrt(p * (1 - p) / n) / gsl_ran_ugaussian_pdf(z);
    band[k] = z - reach;
    band[k + all.count] = z + reach;
  }
}

/* Two panels: `residual` against `x`, with `trend`; and `sorted` against `expected`, with `band`.
 * `labels` are those of x, of the residuals and of the expected scores. */
const gkl_value *gkl_op_plot_residuals(gkl_context *context, const gkl_value *arguments) {
  const gkl_fitted fitted = gkl_read_fitted(context, arguments);
  const points all = find_points(context, &fitted);
  const gkl_likelihood *likelihood = &fitted.rows.blocks->likelihood;
  gkl_value *result = gkl_list(context), *labels = gkl_strings(context, 3);
  gkl_set_view(context, result, "row", all.row, all.count);
  gkl_set_view(context, result, "x", all.x, all.count);
  gkl_set_view(context, result, "residual", all.residual, all.count);
  write_trend(context, all, result);
  write_quantiles(context, all, result);
  labels->text[0] = likelihood->scales.in_units_of_y ? "Fitted value" : "Linear predictor";
  labels->text[1] = likelihood->is_discrete || gkl_is_categorical(likelihood) ||
                            fitted.rows.blocks->response.censoring
                        ? "Randomised quantile residual"
                        : "Quantile residual";
  labels->text[2] = "Normal quantile";
  gkl_set(context, result, "labels", labels);
  return result;
}
