#include "record/factors.h"
#include "record/sparse_factors.h"
#include "request/matrices.h"

#include <string.h>

/* In the order of gkl_factor_kind. */
#define KINDS "full structured wide sparse"

static const gkl_value *write_columns(gkl_context *context, const gkl_columns *g) {
  gkl_value *record = gkl_list(context);
  gkl_set_number(context, record, "rows", (double)g->rows);
  gkl_set_view(context, record, "scale", g->scale, g->cols);
  if (!g->start) {
    gkl_set_matrix_view(context, record, "values", g->values, g->cols, g->rows);
    return record;
  }
  gkl_set_view(context, record, "start", g->start, g->cols + 1);
  gkl_set_view(context, record, "shift", g->shift, g->cols);
  gkl_set_view(context, record, "row", g->row, (size_t)g->start[g->cols]);
  gkl_set_view(context, record, "values", g->values, (size_t)g->start[g->cols]);
  return record;
}

static void write_structured(gkl_context *context, const gkl_structured_factor *self,
                             gkl_value *record) {
  const size_t width = self->band.width, size = self->band.size, rank = self->rank;
  gkl_set_matrix_view(context, record, "band", self->root + rank * width, width, size - rank);
  if (rank) gkl_set_matrix_view(context, record, "dense", self->columns, rank, size);
}

static void write_wide(gkl_context *context, const gkl_wide_factor *self, gkl_value *record) {
  const size_t rows = self->columns.rows;
  gkl_set_view(context, record, "curvature", self->curvature, rows);
  gkl_set_matrix_view(context, record, "root", self->root, rows, rows);
  gkl_set_matrix_view(context, record, "at_rows", self->at_rows, rows, 2);
  gkl_set_view(context, record, "variance", self->variance, self->columns.cols);
}

void gkl_write_factors(gkl_context *context, const gkl_factor *const *factors, size_t count,
                       gkl_value *posterior) {
  const gkl_factor_kind kind = factors[0]->kind;
  const size_t size = factors[0]->size;
  gkl_value *records = gkl_list(context);
  for (size_t k = 0; k < count; k++) {
    const void *factor = factors[k];
    gkl_value *record = gkl_list(context);
    gkl_set_string(context, record, "kind", gkl_word_at(context, KINDS, kind));
    if (kind == GKL_STRUCTURED_FACTOR)
      write_structured(context, factor, record);
    else if (kind == GKL_WIDE_FACTOR)
      write_wide(context, factor, record);
    else if (kind == GKL_SPARSE_FACTOR)
      gkl_write_sparse_factor(context, factor, record);
    else
      gkl_set_matrix_view(context, record, "root", ((const gkl_full_factor *)factor)->root, size,
                          size);
    gkl_set(context, records, NULL, record);
  }
  gkl_set(context, posterior, "factor", records);
  if (kind == GKL_WIDE_FACTOR)
    gkl_set(context, posterior, "columns",
            write_columns(context, &((const gkl_wide_factor *)factors[0])->columns));
  if (kind == GKL_SPARSE_FACTOR)
    gkl_set(context, posterior, "pattern",
            gkl_write_sparse_shared(context, ((const gkl_sparse_factor *)factors[0])->shared));
}

static void read_sparse_columns(gkl_context *context, const gkl_value *record, gkl_columns *g) {
  size_t edges = g->cols + 1, total = 0;
  g->start = gkl_read_vector(context, record, "start", &edges, GKL_NON_NEGATIVE);
  g->shift = gkl_read_vector(context, record, "shift", &g->cols, GKL_FINITE);
  bool is_inside = true;
  if (g->start[g->cols] > 0) { /* Octave reads an empty vector as absent */
    total = GKL_ANY_LENGTH;
    g->values = gkl_read_vector(context, record, "values", &total, GKL_FINITE);
    g->row = gkl_read_vector(context, record, "row", &total, GKL_NON_NEGATIVE);
    for (size_t k = 0; k < total; k++) is_inside = is_inside && g->row[k] < (double)g->rows;
  }
  for (size_t j = 0; j < edges; j++) is_inside = is_inside && g->start[j] <= (double)total;
  if (!is_inside) gkl_fail(context, GKL_DOMAIN, "", "`start` or `row` is out of range.");
}

static gkl_columns read_columns(gkl_context *context, const gkl_value *record, size_t cols) {
  gkl_required(context, record, "rows");
  gkl_columns g = {gkl_read_count(context, record, "rows", 1, cols, 0), cols,
                   .scale = gkl_read_vector(context, record, "scale", &cols, GKL_POSITIVE)};
  if (gkl_get(record, "start")) {
    read_sparse_columns(context, record, &g);
  } else {
    gkl_read_matrix(context, record, "values", cols, g.rows, GKL_ANY_NUMBER);
    g.values = gkl_read_design(context, record, "values", g.rows, false).dense;
  }
  return g;
}

static const gkl_factor *read_structured(gkl_context *context, const gkl_value *record,
                                         size_t size) {
  const gkl_value *dense =
      gkl_get(record, "dense")
          ? gkl_read_matrix(context, record, "dense", GKL_ANY_LENGTH, size, GKL_FINITE)
          : NULL;
  const size_t rank = dense ? dense->rows : 0;
  if (rank >= size)
    gkl_fail(context, GKL_SHAPE, "dense", "`dense` must have fewer than %zu rows.", size);
  const gkl_value *band =
      gkl_read_matrix(context, record, "band", GKL_ANY_LENGTH, size - rank, GKL_FINITE);
  const size_t width = band->rows;
  if (width == 0 || width > size)
    gkl_fail(context, GKL_SHAPE, "band", "`band` must have from 1 to %zu rows.", size);
  double *root = gkl_zeros(context, width, size);
  memcpy(root + rank * width, band->real, width * (size - rank) * sizeof *root);
  for (size_t j = 0; j < size; j++) {
    const double *pivot = j < rank ? dense->real + j + j * rank : root + j * width;
    gkl_check_range(context, j < rank ? "dense" : "band", pivot, 1, GKL_POSITIVE);
    for (size_t i = 0; j < rank && i < j; i++)
      if (dense->real[i + j * rank] != 0)
        gkl_fail(context, GKL_DOMAIN, "dense", "`dense` must be zero above its diagonal.");
  }
  return gkl_new_structured_factor(context, (gkl_band){size, width, width - 1}, root, rank,
                                   dense ? dense->real : NULL);
}

static const gkl_factor *read_wide(gkl_context *context, const gkl_value *record, gkl_columns g) {
  const gkl_wide_factor parts = {
      .columns = g,
      gkl_read_vector(context, record, "curvature", &g.rows, GKL_FINITE),
      gkl_read_root(context, record, g.rows),
      gkl_read_vector(context, record, "variance", &g.cols, GKL_NON_NEGATIVE),
      gkl_read_matrix(context, record, "at_rows", g.rows, 2, GKL_NON_NEGATIVE)->real};
  return gkl_new_wide_factor(context, parts);
}

const gkl_factor **gkl_read_factors(gkl_context *context, const gkl_value *posterior, size_t count,
                                    size_t size) {
  const gkl_value *records = gkl_read_kind(context, posterior, "factor", GKL_LIST);
  if (records->rows != count)
    gkl_fail(context, GKL_SHAPE, "", "`factor` must have %zu items.", count);
  const int kind = gkl_read_choice(context, records->items[0], "kind", KINDS, -1);
  const gkl_columns g =
      kind == GKL_WIDE_FACTOR
          ? read_columns(context, gkl_required(context, posterior, "columns"), size)
          : (gkl_columns){0};
  const gkl_sparse_shared *shared =
      kind == GKL_SPARSE_FACTOR
          ? gkl_read_sparse_shared(context, gkl_required(context, posterior, "pattern"), size)
          : NULL;
  const gkl_factor **factors = gkl_alloc(context, count, sizeof(const gkl_factor *));
  for (size_t k = 0; k < count; k++) {
    const gkl_value *record = records->items[k];
    if (kind < 0 || gkl_read_choice(context, record, "kind", KINDS, -1) != kind)
      gkl_fail(context, GKL_DOMAIN, "kind", "Every `factor` must have the same `kind`.");
    factors[k] = kind == GKL_WIDE_FACTOR ? read_wide(context, record, g)
                 : shared                ? gkl_read_sparse_factor(context, record, shared)
                 : kind == GKL_STRUCTURED_FACTOR
                     ? read_structured(context, record, size)
                     : gkl_new_full_factor(context, size, gkl_read_root(context, record, size));
  }
  return factors;
}
