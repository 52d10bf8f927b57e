/* The covariance of a wide model, through products with G. */
#include "forms/dual_system.h"
#include "forms/wide.h"
#include "linalg/blas.h"

#include <math.h>
#include <string.h>

/* New rows are made dense in runs of about this many numbers. */
enum { RUN_DOUBLES = 1 << 21 };
/* The relative rounding error of a long dot product. */
static const double SAME_ROW = 1e-13;

typedef struct {
  gkl_factor factor;
  gkl_columns columns;
  gkl_dual_system system;
  const double *variance, *at_rows;
} wide_factor;

/* F = Sigma^1/2 (I - G' D L^-T J (L + I)^-1 D G), as in square-root Kalman filters. */
static void multiply(gkl_context *context, const gkl_factor *factor, size_t count, double *z) {
  const wide_factor *self = (const wide_factor *)factor;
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

/* The variance of a row that the fit has seen, or NaN. As a difference from the prior's, it would
 * be too coarse for a cavity. */
static double known_variance(const wide_factor *self, const double *cross, double prior) {
  const size_t rows = self->columns.rows;
  for (size_t i = 0; i < rows; i++)
    if (fabs(prior - cross[i]) + fabs(self->at_rows[i] - cross[i]) < SAME_ROW * prior)
      return self->at_rows[rows + i];
  return NAN;
}

static void variances(gkl_context *context, const gkl_factor *factor, const gkl_design *design,
                      double *variance) {
  const wide_factor *self = (const wide_factor *)factor;
  const gkl_columns *g = &self->columns;
  const size_t most = 1 + RUN_DOUBLES / g->cols, run = design->rows < most ? design->rows : most;
  const gkl_mark mark = gkl_mark_now(context);
  double *panel = gkl_doubles(context, run, g->cols), *scaled = gkl_doubles(context, g->cols, run);
  double *cross = gkl_doubles(context, g->rows, run), *known = gkl_doubles(context, run, 1);
  for (size_t first = 0; first < design->rows; first += run) {
    gkl_progress(context, "Row %zu of %zu", first + 1, design->rows);
    const size_t count = design->rows - first < run ? design->rows - first : run;
    gkl_load_rows(design, first, count, panel, count);
    for (size_t j = 0; j < g->cols; j++)
      for (size_t i = 0; i < count; i++)
        scaled[j + i * g->cols] = panel[i + j * count] * g->scale[j];
    for (size_t i = 0; i < count; i++)
      variance[first + i] = gkl_dot(g->cols, scaled + i * g->cols, scaled + i * g->cols);
    gkl_columns_apply(g, count, scaled, cross);
    for (size_t i = 0; i < count; i++)
      known[i] = known_variance(self, cross + i * g->rows, variance[first + i]);
    gkl_dual_explain(context, &self->system, count, cross, variance + first);
    for (size_t i = 0; i < count; i++)
      if (!isnan(known[i])) variance[first + i] = known[i];
  }
  gkl_release(context, mark);
}

static void diagonal(const gkl_factor *factor, double *variance) {
  memcpy(variance, ((const wide_factor *)factor)->variance, factor->size * sizeof *variance);
}

const gkl_factor *gkl_read_wide_factor(gkl_context *context, const gkl_value *record,
                                       const gkl_columns *columns) {
  size_t size = columns->rows, cols = columns->cols;
  gkl_read_choice(context, record, "kind", "wide", 0);
  double *root = gkl_read_matrix(context, record, "root", size, size, GKL_FINITE)->real;
  for (size_t j = 0; j < size; j++)
    gkl_check_range(context, "root", root + j + j * size, 1, GKL_POSITIVE);
  double log_determinant = -gkl_log_determinant(size, root);
  for (size_t j = 0; j < cols; j++) log_determinant += 2 * log(columns->scale[j]);
  wide_factor *self = gkl_alloc(context, 1, sizeof *self);
  *self =
      (wide_factor){{cols, log_determinant, multiply, variances, diagonal},
                    *columns,
                    gkl_new_dual_system(context, size, root),
                    gkl_read_vector(context, record, "variance", &cols, GKL_NON_NEGATIVE),
                    gkl_read_matrix(context, record, "at_rows", size, 2, GKL_NON_NEGATIVE)->real};
  gkl_dual_arrange(&self->system, gkl_read_vector(context, record, "curvature", &size, GKL_FINITE));
  return &self->factor;
}
