/* The products of new rows with scaled columns. */
#include "linalg/blas.h"
#include "linalg/scaled_columns.h"

#include <string.h>

/* Rows are made dense in runs of about this many numbers. */
enum { RUN_DOUBLES = 1 << 21 };

static void cross_as_dense(gkl_context *context, const gkl_columns *g, const gkl_design *design,
                           size_t first, size_t count, double *cross, double *squares) {
  const size_t most = 1 + RUN_DOUBLES / g->cols, run = count < most ? count : most;
  double *panel = gkl_doubles(context, run, g->cols), *scaled = gkl_doubles(context, g->cols, run);
  for (size_t done = 0; done < count; done += run) {
    gkl_progress(context, "Row %zu of %zu", first + done + 1, design->rows);
    const size_t rows = count - done < run ? count - done : run;
    gkl_load_rows(design, first + done, rows, panel, rows);
    for (size_t j = 0; j < g->cols; j++)
      for (size_t i = 0; i < rows; i++) scaled[j + i * g->cols] = panel[i + j * rows] * g->scale[j];
    for (size_t i = 0; i < rows; i++)
      squares[done + i] = gkl_dot(g->cols, scaled + i * g->cols, scaled + i * g->cols);
    gkl_columns_apply(g, rows, scaled, cross + done * g->rows);
  }
}

static bool is_whole(const gkl_columns *g, size_t j) {
  return g->start[j + 1] - g->start[j] == (double)g->rows;
}

static void add_column(const gkl_columns *g, size_t j, double factor, double *out) {
  for (size_t k = (size_t)g->start[j]; k < (size_t)g->start[j + 1]; k++)
    out[(size_t)g->row[k]] += factor * g->values[k];
}

/* A row is its non-zeros, less a background that all rows share. The columns that G holds whole may
 * have large means, so they are centred one by one instead. */
static void cross_as_sparse(gkl_context *context, const gkl_columns *g, const gkl_design *design,
                            size_t first, size_t count, double *cross, double *squares) {
  double *background = gkl_zeros(context, g->cols, 2), *given = background + g->cols;
  double *base = gkl_doubles(context, g->rows, 1);
  size_t *wholes = gkl_alloc(context, g->cols, sizeof *wholes), whole_count = 0;
  for (size_t j = 0; j < g->cols; j++)
    if (is_whole(g, j))
      wholes[whole_count++] = j;
    else if (design->centre)
      background[j] = -design->centre[j] * g->scale[j];
  gkl_columns_apply(g, 1, background, base);
  const double base_square = gkl_dot(g->cols, background, background);
  for (size_t n = 0; n < count; n++) {
    double *out = memcpy(cross + n * g->rows, base, g->rows * sizeof *base), shift = 0;
    squares[n] = base_square;
    for (size_t k = design->row_start[first + n]; k < design->row_start[first + n + 1]; k++) {
      const size_t j = (size_t)design->col_index[k];
      given[j] = design->nonzero[k];
      if (is_whole(g, j)) continue;
      const double value = given[j] * g->scale[j];
      add_column(g, j, value, out);
      shift += value * g->shift[j];
      squares[n] += value * (value + 2 * background[j]);
    }
    for (const size_t *j = wholes; j < wholes + whole_count; j++) {
      const double value = (given[*j] - (design->centre ? design->centre[*j] : 0)) * g->scale[*j];
      add_column(g, *j, value, out);
      squares[n] += value * value;
      given[*j] = 0;
    }
    for (size_t i = 0; i < g->rows; i++) out[i] -= shift;
  }
}

void gkl_columns_cross(gkl_context *context, const gkl_columns *g, const gkl_design *design,
                       size_t first, size_t count, double *cross, double *squares) {
  const gkl_mark mark = gkl_mark_now(context);
  const bool is_sparse = g->start && !design->dense;
  (is_sparse ? cross_as_sparse : cross_as_dense)(context, g, design, first, count, cross, squares);
  gkl_release(context, mark);
}
