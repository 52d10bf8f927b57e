#include "model/terms.h"
#include "linalg/sparse.h"

#include <limits.h>
#include <string.h>

void gkl_place_terms(gkl_context *context, gkl_terms *terms, size_t population) {
  size_t next = population;
  for (size_t s = 0; s < terms->smooth_count; s++) {
    terms->smooths[s].first = next;
    next += gkl_smooth_size(&terms->smooths[s]);
  }
  for (size_t g = 0; g < terms->group_count; g++) {
    gkl_group_layout *layout = &terms->groups[g].layout;
    layout->first = next;
    next += gkl_product(context, layout->levels, layout->width);
  }
  if (next >= INT_MAX)
    gkl_fail(context, GKL_TOO_LARGE, "groups", "`groups` must have fewer than 2^31 effects.");
  terms->size = next - population;
}

size_t gkl_effect_count(const gkl_terms *terms) {
  size_t count = terms->size;
  for (size_t s = 0; s < terms->smooth_count; s++) count -= gkl_smooth_size(&terms->smooths[s]);
  return count;
}

size_t gkl_terms_hyper_count(const gkl_terms *terms) {
  size_t count = terms->smooth_count;
  for (size_t g = 0; g < terms->group_count; g++) count += gkl_group_hyper_count(&terms->groups[g]);
  return count;
}

const double *gkl_padded(gkl_context *context, const double *values, size_t count, size_t size,
                         double filler) {
  if (!values || count == size) return values;
  double *padded = gkl_doubles(context, size, 1);
  for (size_t j = 0; j < size; j++) padded[j] = j < count ? values[j] : filler;
  return padded;
}

typedef struct {
  gkl_design x;
  const gkl_terms *terms;
  gkl_term_rows rows;
  const gkl_spline_basis **bases;
} parts;

static size_t population_row(const gkl_design *x, size_t i, int *column, double *value) {
  const size_t added = x->adds_intercept;
  if (x->dense) {
    for (size_t j = 0; column && j < x->cols; j++) {
      column[j] = (int)j;
      value[j] =
          j < added ? 1 : x->dense[i + (j - added) * x->rows] - (x->centre ? x->centre[j] : 0);
    }
    return x->cols;
  }
  const size_t start = x->row_start[i], count = x->row_start[i + 1] - start;
  for (size_t k = 0; column && k < count; k++) {
    column[k] = x->col_index[start + k];
    value[k] = x->nonzero[start + k];
  }
  return count;
}

/* Returns the number of entries, which it writes unless the arrays are NULL. */
static size_t join_row(const parts *self, size_t i, int *column, double *value) {
  size_t count = population_row(&self->x, i, column, value);
  for (size_t s = 0; s < self->terms->smooth_count; s++) {
    const gkl_smooth_rows *rows = &self->rows.smooths[s];
    count += gkl_basis_row(self->bases[s], rows->x[i], rows->by ? rows->by[i] : 1,
                           column ? column + count : NULL, column ? value + count : NULL);
  }
  for (size_t g = 0; g < self->terms->group_count; g++) {
    const gkl_group_layout *layout = &self->terms->groups[g].layout;
    const gkl_group_rows *rows = &self->rows.groups[g];
    if (!(rows->level[i] >= 1 && rows->level[i] <= (double)layout->levels)) continue;
    const size_t first = layout->first + ((size_t)rows->level[i] - 1) * layout->width;
    for (size_t k = 0; column && k < layout->width; k++) {
      column[count + k] = (int)(first + k);
      value[count + k] = rows->z ? rows->z[i + k * self->x.rows] : 1;
    }
    count += layout->width;
  }
  return count;
}

/* Row i goes to place[i], or stays if that is NULL. */
static gkl_design join(gkl_context *context, const gkl_design *x, const gkl_terms *terms,
                       gkl_term_rows rows, const size_t *place) {
  const parts self = {gkl_fill_full_columns(context, x), terms, rows,
                      gkl_alloc(context, terms->smooth_count, sizeof(const gkl_spline_basis *))};
  for (size_t s = 0; s < terms->smooth_count; s++)
    self.bases[s] = gkl_new_basis(context, &terms->smooths[s]);
  size_t *start = gkl_alloc(context, x->rows + 1, sizeof *start);
  start[0] = 0;
  for (size_t i = 0; i < x->rows; i++)
    start[1 + (place ? place[i] : i)] = join_row(&self, i, NULL, NULL);
  for (size_t i = 0; i < x->rows; i++) start[i + 1] += start[i];
  gkl_require_memory(context, 1.5 * (double)start[x->rows], "x", "Use fewer rows or terms.");
  int *col_index = gkl_alloc(context, start[x->rows], sizeof *col_index);
  double *nonzero = gkl_doubles(context, start[x->rows], 1);
  for (size_t i = 0; i < x->rows; i++) {
    const size_t at = start[place ? place[i] : i];
    join_row(&self, i, col_index + at, nonzero + at);
  }
  const size_t size = x->cols + terms->size;
  return (gkl_design){x->rows,
                      size,
                      x->adds_intercept,
                      x->dense ? NULL : gkl_padded(context, self.x.centre, x->cols, size, 0),
                      .row_start = start,
                      .col_index = col_index,
                      .nonzero = nonzero};
}

gkl_design gkl_join_design(gkl_context *context, const gkl_design *x, const gkl_terms *terms,
                           gkl_term_rows rows) {
  return terms->size == 0 ? *x : join(context, x, terms, rows, NULL);
}

/* A counting sort, which keeps the order within a level. */
static const size_t *places_by_level(gkl_context *context, size_t count, const gkl_terms *terms,
                                     gkl_term_rows rows) {
  size_t largest = 0;
  for (size_t g = 1; g < terms->group_count; g++)
    if (terms->groups[g].layout.levels > terms->groups[largest].layout.levels) largest = g;
  const size_t levels = terms->groups[largest].layout.levels;
  const double *level = rows.groups[largest].level;
  size_t *place = gkl_cleared(context, count + levels + 1, sizeof *place), *next = place + count;
  for (size_t i = 0; i < count; i++) next[(size_t)level[i]]++;
  for (size_t l = 1; l < levels; l++) next[l] += next[l - 1];
  for (size_t i = 0; i < count; i++) place[i] = next[(size_t)level[i] - 1]++;
  return place;
}

static const double *in_places(gkl_context *context, size_t count, const double *values,
                               const size_t *place) {
  double *moved = values ? gkl_doubles(context, count, 1) : NULL;
  for (size_t i = 0; values && i < count; i++) moved[place[i]] = values[i];
  return moved;
}

gkl_block gkl_join_block(gkl_context *context, const gkl_block *block, const gkl_terms *terms,
                         gkl_term_rows rows) {
  const size_t count = block->design.rows;
  const size_t *place = terms->group_count ? places_by_level(context, count, terms, rows) : NULL;
  gkl_block joined = *block;
  joined.design = join(context, &block->design, terms, rows, place);
  joined.gram = NULL;
  if (!place) return joined;
  joined.response = gkl_new_response_like(context, block->response, count);
  for (size_t i = 0; i < count; i++)
    gkl_copy_response_row(joined.response, place[i], block->response, i);
  joined.frequency = in_places(context, count, block->frequency, place);
  joined.offset = in_places(context, count, block->offset, place);
  return joined;
}
