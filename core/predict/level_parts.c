#include "predict/level_parts.h"
#include "linalg/blas.h"

#include <gsl/gsl_math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { BATCH_DOUBLES = 1 << 22 };
static const size_t UNSEEN = SIZE_MAX, SHARED = SIZE_MAX - 1;

static size_t *filled(gkl_context *context, size_t count, size_t value) {
  size_t *array = gkl_alloc(context, count, sizeof *array);
  for (size_t k = 0; k < count; k++) array[k] = value;
  return array;
}

static size_t level_of_row(const gkl_design *design, const gkl_group_layout *layout, size_t i) {
  size_t k = design->row_start[i];
  while ((size_t)design->col_index[k] < layout->first) k++;
  return ((size_t)design->col_index[k] - layout->first) / layout->width;
}

static int compare_indices(const void *a, const void *b) {
  return (*(const size_t *)a > *(const size_t *)b) - (*(const size_t *)a < *(const size_t *)b);
}

/* Appends the part's own coefficients, or else its shared ones. `seen` holds the last level that
 * listed each. */
static void list_coefficients(const gkl_design *design, const size_t *owner, bool wants_own,
                              size_t level, size_t *seen, gkl_level_part *part) {
  const size_t first = part->size;
  for (const size_t *i = part->row; i < part->row + part->rows; i++)
    for (size_t k = design->row_start[*i]; k < design->row_start[*i + 1]; k++) {
      const size_t j = (size_t)design->col_index[k];
      if (seen[j] == level || (owner[j] == level) != wants_own) continue;
      seen[j] = level;
      part->coefficient[part->size++] = j;
    }
  qsort(part->coefficient + first, part->size - first, sizeof(size_t), compare_indices);
}

gkl_level_part *gkl_split_by_level(gkl_context *context, const gkl_posterior *posterior,
                                   const gkl_design *design, size_t group) {
  const gkl_group_layout *layout = &posterior->terms.groups[group].layout;
  const size_t count = layout->levels, first_effect = posterior->terms.groups->layout.first;
  gkl_level_part *parts = gkl_cleared(context, count, sizeof *parts);
  size_t *owner = filled(context, design->cols, UNSEEN),
         *seen = filled(context, design->cols, UNSEEN);
  for (size_t i = 0; i < design->rows; i++) {
    const size_t level = level_of_row(design, layout, i);
    parts[level].rows++;
    for (size_t k = design->row_start[i]; k < design->row_start[i + 1]; k++) {
      const size_t j = (size_t)design->col_index[k];
      owner[j] = j >= first_effect && (owner[j] == UNSEEN || owner[j] == level) ? level : SHARED;
    }
  }
  size_t *next = gkl_alloc(context, design->rows + design->row_start[design->rows], sizeof *next);
  for (gkl_level_part *part = parts; part < parts + count; part++)
    part->row = next, next += part->rows, part->rows = 0;
  for (size_t i = 0; i < design->rows; i++) {
    gkl_level_part *part = &parts[level_of_row(design, layout, i)];
    part->row[part->rows++] = i;
  }
  double squares = 0;
  for (size_t l = 0; l < count; next += parts[l++].size) {
    parts[l].coefficient = next;
    list_coefficients(design, owner, true, l, seen, &parts[l]);
    parts[l].own = parts[l].size;
    list_coefficients(design, owner, false, l, seen, &parts[l]);
    squares += gsl_pow_2((double)(parts[l].size - parts[l].own));
  }
  gkl_require_memory(context, squares, "group", "Its levels share too many coefficients.");
  double *room = gkl_doubles(context, (size_t)squares, 1);
  for (gkl_level_part *part = parts; part < parts + count; part++)
    part->covariance = room, room += (part->size - part->own) * (part->size - part->own);
  return parts;
}

/* Copies the columns of S for the coefficients listed[first] up to listed[end] to the parts. `done`
 * counts each part's columns, which arrive in its own order. */
static void hand_out(const double *columns, size_t size, const size_t *place, size_t first,
                     size_t end, size_t count, const gkl_level_part *parts, size_t *done) {
  for (size_t l = 0; l < count; l++) {
    const size_t shared = parts[l].size - parts[l].own, *j = parts[l].coefficient + parts[l].own;
    for (; done[l] < shared && place[j[done[l]]] < end; done[l]++) {
      const double *column = columns + (place[j[done[l]]] - first) * size;
      for (size_t k = 0; k < shared; k++) parts[l].covariance[k + done[l] * shared] = column[j[k]];
    }
  }
}

void gkl_find_shared_covariances(gkl_context *context, const gkl_factor *factor,
                                 const double *centre, size_t count, const gkl_level_part *parts) {
  const gkl_mark mark = gkl_mark_now(context);
  const size_t size = factor->size;
  size_t *place = filled(context, size, UNSEEN), *listed = filled(context, size, 0), total = 0;
  for (const gkl_level_part *part = parts; part < parts + count; part++)
    for (size_t k = part->own; k < part->size; k++) place[part->coefficient[k]] = SHARED;
  for (size_t j = 0; j < size; j++)
    if (place[j] == SHARED) listed[place[j] = total++] = j;
  const size_t batch = GSL_MIN(total, 16 + BATCH_DOUBLES / (size + 1));
  size_t *done = filled(context, count, 0);
  double *columns = gkl_doubles(context, size, batch);
  for (size_t first = 0; first < total; first += batch) {
    const size_t width = GSL_MIN(batch, total - first);
    memset(columns, 0, size * width * sizeof *columns);
    for (size_t k = 0; k < width; k++) columns[listed[first + k] + k * size] = 1;
    if (centre && listed[first] == 0) gkl_axpy(size, -1, centre, columns);
    factor->solve(context, factor, width, columns);
    for (size_t k = 0; centre && k < width; k++)
      columns[k * size] -= gkl_dot(size, centre, columns + k * size);
    hand_out(columns, size, place, first, first + width, count, parts, done);
  }
  gkl_release(context, mark);
}
