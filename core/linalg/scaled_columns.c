#include "linalg/scaled_columns.h"
#include "base/simd.h"
#include "base/threads.h"
#include "linalg/blas.h"
#include "linalg/sweep.h"

#include <string.h>

enum { COLUMNS_PER_TASK = 4096, TILE = 32, LINE = 8 };

typedef struct {
  const gkl_design *design;
  const double *scale;
  double *values;
} dense_job;

/* Both sides are met in an order that the processor cannot foresee, so each row of a tile asks for
 * its share of the next tile. */
GKL_CLONES static void scale_tile(const dense_job *job, size_t first, size_t count) {
  static const double NO_CENTRE[TILE];
  const gkl_design *design = job->design;
  const size_t rows = design->rows, cols = design->cols;
  const size_t ahead = first + (size_t)2 * TILE <= cols ? TILE : 0;
  const double *from = design->dense + (first - design->adds_intercept) * rows;
  const double *centre = design->centre ? design->centre + first : NO_CENTRE;
  const double *scale = job->scale + first;
  for (size_t i = 0; i < rows; i++) {
    double *to = job->values + first + i * cols;
    for (size_t j = 0; j < ahead; j += LINE) {
      __builtin_prefetch(from + (rows + i) * TILE + j);
      __builtin_prefetch(to + TILE + j, 1);
    }
#pragma omp simd
    for (size_t j = 0; j < count; j++) to[j] = (from[i + j * rows] - centre[j]) * scale[j];
  }
}

static void scale_dense(void *data, size_t index, int worker) {
  const dense_job *job = data;
  const gkl_design *design = job->design;
  const size_t rows = design->rows, cols = design->cols, added = design->adds_intercept;
  const size_t start = index * COLUMNS_PER_TASK;
  const size_t end = start + COLUMNS_PER_TASK < cols ? start + COLUMNS_PER_TASK : cols;
  for (size_t i = 0; start < added && i < rows; i++) job->values[i * cols] = job->scale[0];
  for (size_t first = start > added ? start : added; first < end; first += TILE)
    scale_tile(job, first, end - first < TILE ? end - first : TILE);
  (void)worker;
}

static void scale_sparse(gkl_context *context, const gkl_design *design, const double *scale,
                         gkl_value *record) {
  const size_t cols = design->cols, total = design->row_start[design->rows];
  double *start = gkl_set_vector(context, record, "start", cols + 1);
  double *shift = gkl_set_vector(context, record, "shift", cols);
  double *row = gkl_set_vector(context, record, "row", total);
  double *values = gkl_set_vector(context, record, "values", total);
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

const gkl_value *gkl_scale_columns(gkl_context *context, const gkl_design *design,
                                   const double *scale) {
  gkl_value *record = gkl_list(context);
  gkl_set_number(context, record, "rows", (double)design->rows);
  memcpy(gkl_set_vector(context, record, "scale", design->cols), scale,
         design->cols * sizeof *scale);
  if (!design->dense) {
    scale_sparse(context, design, scale, record);
    return record;
  }
  dense_job job = {design, scale,
                   gkl_set_matrix(context, record, "values", design->cols, design->rows)};
  gkl_parallel((design->cols + COLUMNS_PER_TASK - 1) / COLUMNS_PER_TASK,
               gkl_threads_for((double)(design->rows * design->cols)), scale_dense, &job);
  return record;
}

static const double *numbers(const gkl_value *record, const char *name) {
  const gkl_value *item = gkl_get(record, name);
  return item ? item->real : NULL;
}

gkl_columns gkl_columns_of(const gkl_value *record) {
  const gkl_value *scale = gkl_get(record, "scale");
  return (gkl_columns){(size_t)gkl_get(record, "rows")->real[0],
                       scale->rows * scale->cols,
                       scale->real,
                       numbers(record, "values"),
                       numbers(record, "start"),
                       numbers(record, "row"),
                       numbers(record, "shift")};
}

static void check_sparse(gkl_context *context, const gkl_value *record, size_t rows, size_t cols) {
  size_t edges = cols + 1, total = 0;
  const double *start = gkl_read_vector(context, record, "start", &edges, GKL_NON_NEGATIVE);
  gkl_read_vector(context, record, "shift", &cols, GKL_FINITE);
  bool is_inside = true;
  if (start[cols] > 0) { /* Octave reads an empty vector as absent */
    total = GKL_ANY_LENGTH;
    gkl_read_vector(context, record, "values", &total, GKL_FINITE);
    const double *row = gkl_read_vector(context, record, "row", &total, GKL_NON_NEGATIVE);
    for (size_t k = 0; k < total; k++) is_inside = is_inside && row[k] < (double)rows;
  }
  for (size_t j = 0; j <= cols; j++) is_inside = is_inside && start[j] <= (double)total;
  if (!is_inside) gkl_fail(context, GKL_DOMAIN, "", "`start` or `row` is out of range.");
}

gkl_columns gkl_read_columns(gkl_context *context, const gkl_value *record, size_t cols) {
  gkl_required(context, record, "rows");
  const size_t rows = gkl_read_count(context, record, "rows", 1, cols, 0);
  gkl_read_vector(context, record, "scale", &cols, GKL_POSITIVE);
  if (gkl_get(record, "start")) {
    check_sparse(context, record, rows, cols);
  } else {
    gkl_read_matrix(context, record, "values", cols, rows, GKL_ANY_NUMBER);
    gkl_read_design(context, record, "values", rows, false); /* the threaded check for NaN */
  }
  return gkl_columns_of(record);
}

static size_t start_of(const gkl_columns *g, size_t j) { return (size_t)g->start[j]; }

/* One product is not worth waking the BLAS's threads among the core's. */
static void use_threads(const gkl_columns *g, size_t count) {
  gkl_set_blas_threads(count < 8 ? 1 : gkl_threads_for(0.01 * (double)(g->rows * g->cols * count)));
}

static double *sweep_dense(gkl_context *context, const gkl_columns *g, gkl_sweep sweep) {
  const gkl_design transposed = {g->cols, g->rows, .dense = g->values};
  sweep.design = &transposed;
  sweep.nanoseconds_per_row = (double)g->rows * (0.3 + 0.01 * (double)g->rows);
  return gkl_run_sweep(context, &sweep);
}

void gkl_columns_apply(const gkl_columns *g, size_t count, const double *v, double *out) {
  if (!g->start) {
    use_threads(g, count);
    if (count == 1)
      gkl_gemv('T', g->cols, g->rows, 1, g->values, g->cols, v, 0, out);
    else
      gkl_gemm('T', 'N', g->rows, count, g->cols, 1, g->values, g->cols, v, g->cols, 0, out,
               g->rows);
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
    if (count == 1)
      gkl_gemv('N', g->cols, g->rows, factor, g->values, g->cols, z, 1, v);
    else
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

static void add_gram(const void *data, const gkl_strip *strip, double *sums) {
  for (size_t i = 0; i < GKL_PANEL_ROWS; i++) strip->scratch[i] = 1;
  gkl_panel_gram(strip->panel, strip->scratch, sums);
  (void)data;
}

void gkl_columns_gram(gkl_context *context, const gkl_columns *g, double *gram) {
  const size_t rows = g->rows;
  if (!g->start) {
    const gkl_mark mark = gkl_mark_now(context);
    const gkl_sweep sweep = {.add = add_gram, .size = rows * rows, .scratch_per_row = 1};
    memcpy(gram, sweep_dense(context, g, sweep), rows * rows * sizeof *gram);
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

typedef struct {
  const double *matrix;
  double *out;
} quadratic_job;

static void strip_squares(const void *data, const gkl_strip *strip, double *sums) {
  const quadratic_job *job = data;
  gkl_panel_variances(strip->panel, job->matrix, strip->scratch);
  memcpy(job->out + strip->first, strip->scratch, strip->count * sizeof *job->out);
  (void)sums;
}

void gkl_columns_squares(gkl_context *context, const gkl_columns *g, const double *lower,
                         double *out) {
  double *packed = gkl_doubles(context, gkl_packed_size(g->rows), 1);
  gkl_pack_triangle(g->rows, lower, packed);
  sweep_dense(
      context, g,
      (gkl_sweep){.add = strip_squares, &(quadratic_job){packed, out}, .scratch_per_row = 1});
}

GKL_CLONES static void strip_quadratics(const void *data, const gkl_strip *strip, double *sums) {
  const quadratic_job *job = data;
  const gkl_panel *panel = strip->panel;
  const size_t count = strip->count, size = panel->cols;
  double *out = memset(job->out + strip->first, 0, count * sizeof *out);
  gkl_gemm('N', 'N', count, size, size, 1, panel->x, panel->stride, job->matrix, size, 0,
           strip->scratch, count);
  for (size_t i = 0; i < size; i++)
#pragma omp simd
    for (size_t j = 0; j < count; j++)
      out[j] += strip->scratch[j + i * count] * panel->x[j + i * panel->stride];
  (void)sums;
}

void gkl_columns_quadratics(gkl_context *context, const gkl_columns *g, const double *a,
                            double *out) {
  if (!g->start) {
    sweep_dense(
        context, g,
        (gkl_sweep){.add = strip_quadratics, &(quadratic_job){a, out}, .scratch_per_row = g->rows});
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
