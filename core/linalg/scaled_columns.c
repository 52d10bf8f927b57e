#include "linalg/scaled_columns.h"
#include "base/threads.h"
#include "linalg/blas.h"
#include "linalg/gram.h"
#include "linalg/structure.h"

#include <string.h>

/* The columns that one task transposes: a few cache lines of each row of the result. */
enum { TILE = 64 };

typedef struct {
  const gkl_design *design;
  const double *scale;
  double *values;
} dense_job;

static void scale_dense(void *data, size_t tile, int worker) {
  const dense_job *job = data;
  const gkl_design *design = job->design;
  const size_t rows = design->rows, cols = design->cols, added = design->adds_intercept;
  for (size_t i = 0; i < rows; i++)
    for (size_t j = tile * TILE; j < (tile + 1) * TILE && j < cols; j++) {
      const double centre = design->centre ? design->centre[j] : 0;
      job->values[j + i * cols] =
          job->scale[j] * (j < added ? 1 : design->dense[i + (j - added) * rows] - centre);
    }
  (void)worker;
}

static void scale_sparse(gkl_context *context, const gkl_design *design, gkl_columns *g) {
  const double *scale = g->scale;
  const size_t cols = design->cols, total = design->row_start[design->rows];
  double *start = gkl_doubles(context, cols + 1, 1);
  double *shift = gkl_doubles(context, cols, 1);
  double *row = gkl_doubles(context, total, 1);
  double *values = gkl_doubles(context, total, 1);
  *g = (gkl_columns){g->rows, cols, scale, values, start, row, shift};
  double *filled = gkl_zeros(context, cols, 1);
  memset(start, 0, (cols + 1) * sizeof *start);
  for (size_t k = 0; k < total; k++) start[design->col_index[k] + 1]++;
  for (size_t j = 0; j < cols; j++) {
    start[j + 1] += start[j];
    shift[j] = design->centre ? design->centre[j] * scale[j] : 0;
  }
  for (size_t i = 0; i < design->rows; i++)
    for (size_t k = design->row_start[i]; k < design->row_start[i + 1]; k++) {
      const size_t j = (size_t)design->col_index[k], at = (size_t)(start[j] + filled[j]++);
      row[at] = (double)i;
      values[at] = design->nonzero[k] * scale[j];
    }
}

gkl_columns gkl_scale_columns(gkl_context *context, const gkl_design *design, const double *scale) {
  gkl_columns g = {design->rows, design->cols, .scale = scale};
  if (!design->dense) {
    scale_sparse(context, design, &g);
    return g;
  }
  double *values = gkl_doubles(context, design->cols, design->rows);
  gkl_parallel((design->cols + TILE - 1) / TILE,
               gkl_threads_for((double)(design->rows * design->cols)), scale_dense,
               &(dense_job){design, scale, values});
  g.values = values;
  return g;
}

static size_t start_of(const gkl_columns *g, size_t j) { return (size_t)g->start[j]; }

/* One product is not worth waking the BLAS's threads among the core's. */
static void use_threads(const gkl_columns *g, size_t count) {
  gkl_set_blas_threads(count < 8 ? 1 : gkl_threads_for(0.01 * (double)(g->rows * g->cols * count)));
}

void gkl_columns_apply(const gkl_columns *g, size_t count, const double *v, double *out) {
  if (!g->start) {
    use_threads(g, count);
    gkl_gemm('T', 'N', g->rows, count, g->cols, 1, g->values, g->cols, v, g->cols, 0, out, g->rows);
    return;
  }
  for (size_t c = 0; c < count; c++, v += g->cols, out += g->rows) {
    const double shift = gkl_dot(g->cols, g->shift, v);
    for (size_t i = 0; i < g->rows; i++) out[i] = -shift;
    for (size_t j = 0; j < g->cols; j++)
      for (size_t k = start_of(g, j); k < start_of(g, j + 1); k++)
        out[(size_t)g->row[k]] += g->values[k] * v[j];
  }
}

void gkl_columns_add_back(const gkl_columns *g, size_t count, double factor, const double *z,
                          double *v) {
  if (!g->start) {
    use_threads(g, count);
    gkl_gemm('N', 'N', g->cols, count, g->rows, factor, g->values, g->cols, z, g->rows, 1, v,
             g->cols);
    return;
  }
  for (size_t c = 0; c < count; c++, v += g->cols, z += g->rows) {
    double total = 0;
    for (size_t i = 0; i < g->rows; i++) total += z[i];
    for (size_t j = 0; j < g->cols; j++) {
      double sum = -g->shift[j] * total;
      for (size_t k = start_of(g, j); k < start_of(g, j + 1); k++)
        sum += g->values[k] * z[(size_t)g->row[k]];
      v[j] += factor * sum;
    }
  }
}

void gkl_columns_gram(gkl_context *context, const gkl_columns *g, double *gram) {
  const size_t rows = g->rows;
  if (!g->start) {
    const gkl_mark mark = gkl_mark_now(context);
    const gkl_design transposed = {g->cols, rows, .dense = g->values};
    memcpy(gram, gkl_gram(context, &transposed, NULL), rows * rows * sizeof *gram);
    gkl_release(context, mark);
    return;
  }
  double *along = gkl_doubles(context, rows, 1);
  gkl_columns_apply(g, 1, g->shift, along);
  const double square = gkl_dot(g->cols, g->shift, g->shift);
  for (size_t j = 0; j < rows; j++)
    for (size_t i = j; i < rows; i++) gram[i + j * rows] = -along[i] - along[j] - square;
  for (size_t j = 0; j < g->cols; j++)
    for (size_t k = start_of(g, j); k < start_of(g, j + 1); k++) {
      double *column = gram + (size_t)g->row[k] * rows;
      for (size_t l = k; l < start_of(g, j + 1); l++)
        column[(size_t)g->row[l]] += g->values[k] * g->values[l];
    }
}

void gkl_columns_quadratics(gkl_context *context, const gkl_columns *g, const double *a,
                            double *out) {
  if (!g->start) {
    const gkl_structure whole = {{g->rows, g->rows, g->rows}, a, .rank = 0};
    gkl_structure_variances(context, &whole, &(gkl_design){g->cols, g->rows, .dense = g->values},
                            out);
    return;
  }
  double *row_sums = gkl_zeros(context, g->rows, 1), total = 0;
  for (size_t i = 0; i < g->rows; i++) gkl_axpy(g->rows, 1, a + i * g->rows, row_sums);
  for (size_t i = 0; i < g->rows; i++) total += row_sums[i];
  for (size_t j = 0; j < g->cols; j++) {
    out[j] = g->shift[j] * total * g->shift[j];
    for (size_t k = start_of(g, j); k < start_of(g, j + 1); k++) {
      const size_t i = (size_t)g->row[k];
      double half = 0.5 * a[i + i * g->rows] * g->values[k] - g->shift[j] * row_sums[i];
      for (size_t l = k + 1; l < start_of(g, j + 1); l++)
        half += a[(size_t)g->row[l] + i * g->rows] * g->values[l];
      out[j] += 2 * half * g->values[k];
    }
  }
}
