/* The covariance of a wide model, through products with G. */
#include "forms/factor.h"
#include "linalg/blas.h"

#include <math.h>
#include <string.h>

enum { RUN_ROWS = 1024 };
/* The relative rounding error of a long dot product. */
static const double SAME_ROW = 1e-13;

/* F = Sigma^1/2 (I - G' D L^-T J (L + I)^-1 D G), as in square-root Kalman filters. */
static void multiply(gkl_context *context, const gkl_factor *factor, size_t count, double *z) {
  const gkl_wide_factor *self = (const gkl_wide_factor *)factor;
  const gkl_columns *g = &self->columns;
  const size_t size = g->rows;
  const gkl_mark mark = gkl_mark_now(context);
  double *seen = gkl_doubles(context, size, count), *back = gkl_doubles(context, size, count);
  gkl_dual_system shifted = self->system;
  shifted.lower = gkl_copy(context, shifted.lower, size * size);
  for (size_t j = 0; j < size; j++) shifted.lower[j + j * size] += 1;
  gkl_columns_apply(g, count, z, seen);
  gkl_dual_whiten(context, &shifted, count, seen);
  for (size_t c = 0; c < count; c++)
    for (size_t i = shifted.positives; i < size; i++) seen[i + c * size] *= -1;
  gkl_trsm('L', 'T', size, count, self->system.lower, size, seen, size);
  for (size_t c = 0; c < count; c++)
    for (size_t i = 0; i < size; i++)
      back[shifted.order[i] + c * size] = shifted.scale[i] * seen[i + c * size];
  gkl_columns_add_back(g, count, -1, back, z);
  for (double *column = z; column < z + g->cols * count; column += g->cols)
    for (size_t j = 0; j < g->cols; j++) column[j] *= g->scale[j];
  gkl_release(context, mark);
}

/* A row that the fit has seen gets its saved variance. As a difference from the prior's, it would
 * be too coarse for a cavity. */
static double refine(const gkl_wide_factor *self, const double *cross, double prior,
                     double variance) {
  const size_t rows = self->columns.rows;
  for (size_t i = 0; i < rows; i++)
    if (fabs(prior - cross[i]) + fabs(self->at_rows[i] - cross[i]) < SAME_ROW * prior)
      return self->at_rows[rows + i];
  return variance;
}

/* The products with G, which are most of the work, serve all the factors. */
static void variances(gkl_context *context, const gkl_factor *const *factors, size_t count,
                      const gkl_design *design, double *variance) {
  const gkl_columns *g = &((const gkl_wide_factor *)factors[0])->columns;
  const size_t size = g->rows, run = design->rows < RUN_ROWS ? design->rows : RUN_ROWS;
  const gkl_mark mark = gkl_mark_now(context);
  double *cross = gkl_doubles(context, size, run), *white = gkl_doubles(context, size, run);
  double *prior = gkl_doubles(context, run, 1);
  for (size_t first = 0; first < design->rows; first += run) {
    const size_t rows = design->rows - first < run ? design->rows - first : run;
    gkl_columns_cross(context, g, design, first, rows, cross, prior);
    for (size_t k = 0; k < count; k++) {
      const gkl_wide_factor *self = (const gkl_wide_factor *)factors[k];
      double *out = memcpy(variance + first + k * design->rows, prior, rows * sizeof *out);
      gkl_dual_explain(context, &self->system, rows,
                       memcpy(white, cross, size * rows * sizeof *white), out);
      for (size_t i = 0; i < rows; i++) out[i] = refine(self, cross + i * size, prior[i], out[i]);
    }
  }
  gkl_release(context, mark);
}

static void diagonal(const gkl_factor *factor, double *variance) {
  memcpy(variance, ((const gkl_wide_factor *)factor)->variance, factor->size * sizeof *variance);
}

const gkl_factor *gkl_new_wide_factor(gkl_context *context, gkl_wide_factor parts) {
  const size_t rows = parts.columns.rows, cols = parts.columns.cols;
  double log_determinant = -gkl_log_determinant(rows, parts.root);
  for (size_t j = 0; j < cols; j++) log_determinant += 2 * log(parts.columns.scale[j]);
  gkl_wide_factor *self = memcpy(gkl_alloc(context, 1, sizeof *self), &parts, sizeof parts);
  self->factor = (gkl_factor){GKL_WIDE_FACTOR,
                              cols,
                              log_determinant,
                              multiply,
                              variances,
                              diagonal,
                              .has_exact_variances = true};
  self->system = gkl_new_dual_system(context, rows, parts.root);
  gkl_dual_arrange(&self->system, parts.curvature);
  return &self->factor;
}
