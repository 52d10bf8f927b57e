/* To first order, the third cumulant of a standardised coefficient is sum_n E f_n''' b_n^3, where
 * b_n is its covariance with row n's linear predictor. */
#include "correct/population.h"
#include "base/simd.h"
#include "linalg/blas.h"

/* E f''' is the slope of the curvature across one sd of the predictor each way, or across this. */
static const double LEAST_STEP = 0.01;

static double *third_derivatives(gkl_context *context, const gkl_model *model, const double *mean) {
  const gkl_block *block = model->blocks;
  const size_t rows = block->design.rows;
  double *third = gkl_zeros(context, rows, 6), *eta = third + rows, *moved = eta + rows;
  const gkl_site_terms at = {moved + rows, moved + 2 * rows, moved + 3 * rows};
  gkl_sparse_predictors(block, mean, 0, rows, eta);
  for (int side = -1; side <= 1; side += 2) {
    for (size_t i = 0; i < rows; i++)
      moved[i] = eta[i] + side * gkl_max(sqrt(model->site_variances[i]), LEAST_STEP);
    gkl_site_at(&block->likelihood, block->response, moved, at);
    for (size_t i = 0; i < rows; i++) third[i] -= at.curvature[i] / (2 * (moved[i] - eta[i]));
  }
  for (size_t i = 0; block->frequency && i < rows; i++)
    third[i] = block->frequency[i] > 0 ? block->frequency[i] * third[i] : 0;
  return third;
}

double gkl_skew_population(gkl_context *context, gkl_posterior *posterior, size_t node) {
  const size_t size = posterior->size, population = gkl_population_size(posterior);
  const gkl_factor *factor = posterior->factor[node];
  gkl_block rows = *posterior->model->blocks;
  rows.offset = NULL;
  double *skewness = gkl_copy(context, posterior->effect_skewness, size * posterior->count);
  const double *third = third_derivatives(context, posterior->model, posterior->mean + node * size);
  double *direction = gkl_doubles(context, size, 2), *solved = direction + size, largest = 0;
  double *loading = gkl_doubles(context, rows.design.rows, 1);
  for (size_t j = 0; j < population; j++) {
    gkl_progress(context, "Skewness of coefficient %zu of %zu", j + 1, population);
    for (size_t k = 0; k < size; k++) {
      const bool uncentres = j == 0 && k > 0 && k < population && posterior->centre;
      solved[k] = direction[k] = uncentres ? -posterior->centre[k] : k == j;
    }
    factor->solve(context, factor, 1, solved);
    gkl_sparse_predictors(&rows, solved, 0, rows.design.rows, loading);
    double cumulant = 0;
    for (size_t i = 0; i < rows.design.rows; i++)
      cumulant += third[i] * loading[i] * loading[i] * loading[i];
    cumulant /= pow(gkl_dot(population, direction, solved), 1.5);
    for (size_t k = 0; k < posterior->count; k++) skewness[j + k * size] = cumulant;
    largest = gkl_max(fabs(cumulant), largest);
  }
  posterior->effect_skewness = skewness;
  return largest;
}
