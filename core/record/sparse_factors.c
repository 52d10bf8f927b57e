#include "record/sparse_factors.h"

#include <limits.h>

static size_t border_entries(const gkl_pattern *pattern) {
  return pattern->border * (pattern->border + 1) / 2;
}

static void write_indices(gkl_context *context, gkl_value *record, const char *name,
                          const int *index, size_t count) {
  double *real = gkl_set_vector(context, record, name, count);
  for (size_t k = 0; k < count; k++) real[k] = index[k];
}

const gkl_value *gkl_write_sparse_shared(gkl_context *context, const gkl_sparse_shared *shared) {
  const gkl_sparse_coordinates *coordinates = &shared->coordinates;
  const gkl_pattern *pattern = &coordinates->pattern;
  gkl_value *record = gkl_list(context);
  gkl_set_number(context, record, "border", (double)pattern->border);
  write_indices(context, record, "row", pattern->row, gkl_entry_count(pattern));
  double *start = gkl_set_vector(context, record, "start", pattern->size + 1);
  for (size_t j = 0; j <= pattern->size; j++) start[j] = (double)pattern->start[j];
  write_indices(context, record, "place", coordinates->place, coordinates->size);
  if (coordinates->centre)
    gkl_set_view(context, record, "centre", coordinates->centre, coordinates->size);
  if (shared->gram) gkl_set_view(context, record, "gram", shared->gram, gkl_entry_count(pattern));
  if (shared->varying)
    write_indices(context, record, "varying", shared->varying, shared->varying_count);
  return record;
}

void gkl_write_sparse_factor(gkl_context *context, const gkl_sparse_factor *self,
                             gkl_value *record) {
  const size_t corner = border_entries(&self->shared->coordinates.pattern);
  gkl_set_number(context, record, "log_determinant", self->factor.log_determinant);
  if (self->shared->gram) gkl_set_number(context, record, "gram_scale", self->gram_scale);
  gkl_set_view(context, record, "added", self->added, self->shared->varying_count);
  gkl_set_view(context, record, "variance", self->variance, self->factor.size);
  if (corner) gkl_set_view(context, record, "border", self->border, corner);
}

static void require(gkl_context *context, bool holds, const char *name) {
  if (!holds) gkl_fail(context, GKL_DOMAIN, name, "`%s` does not fit the sparse pattern.", name);
}

static const int *read_indices(gkl_context *context, const gkl_value *record, const char *name,
                               size_t *count, size_t limit) {
  const double *real = gkl_read_vector(context, record, name, count, GKL_NON_NEGATIVE);
  int *index = gkl_alloc(context, *count, sizeof *index);
  for (size_t k = 0; k < *count; k++) {
    require(context, real[k] < (double)limit, name);
    index[k] = (int)real[k];
  }
  return index;
}

static gkl_pattern read_pattern(gkl_context *context, const gkl_value *record, size_t size) {
  size_t count = GKL_ANY_LENGTH, edges = size + 1;
  gkl_required(context, record, "border");
  const size_t border = gkl_read_count(context, record, "border", 0, size, 0);
  const int *row = read_indices(context, record, "row", &count, size);
  require(context, count < INT_MAX, "row");
  const int *given = read_indices(context, record, "start", &edges, count + 1);
  require(context, given[0] == 0 && (size_t)given[size] == count, "start");
  size_t *start = gkl_zero_sizes(context, edges);
  for (size_t j = 0; j < size; j++) {
    const size_t end = start[j + 1] = (size_t)given[j + 1];
    const size_t dense = size - j - 1 < border ? size - j - 1 : border;
    require(context, end > start[j] + dense, "start");
    bool is_sound =
        (size_t)row[start[j]] == j && (!dense || (size_t)row[end - dense] == size - dense);
    for (size_t k = start[j] + 1; k < end; k++) is_sound = is_sound && row[k] > row[k - 1];
    require(context, is_sound, "row");
  }
  return (gkl_pattern){size, border, start, row};
}

static const double *read_if_present(gkl_context *context, const gkl_value *record,
                                     const char *name, size_t count) {
  return gkl_get(record, name) ? gkl_read_vector(context, record, name, &count, GKL_FINITE) : NULL;
}

const gkl_sparse_shared *gkl_read_sparse_shared(gkl_context *context, const gkl_value *record,
                                                size_t size) {
  const double *centre = read_if_present(context, record, "centre", size);
  const size_t extra = centre != NULL;
  const gkl_pattern pattern = read_pattern(context, record, size + extra);
  const size_t inner = pattern.size - pattern.border, count = gkl_entry_count(&pattern);
  const int *place = read_indices(context, record, "place", &size, pattern.size);
  /* The coefficients keep their order, both outside the border and in it. */
  size_t next[] = {extra, inner};
  for (size_t j = 0; j < size; j++)
    require(context, (size_t)place[j] == next[(size_t)place[j] >= inner]++, "place");
  require(context, next[0] == inner, "place");
  gkl_sparse_shared *shared = gkl_alloc(context, 1, sizeof *shared);
  *shared = (gkl_sparse_shared){{size, pattern, place, centre},
                                .gram = read_if_present(context, record, "gram", count),
                                count};
  if (gkl_get(record, "varying")) {
    shared->varying_count = GKL_ANY_LENGTH;
    shared->varying = read_indices(context, record, "varying", &shared->varying_count, count);
  }
  return shared;
}

const gkl_factor *gkl_read_sparse_factor(gkl_context *context, const gkl_value *record,
                                         const gkl_sparse_shared *shared) {
  size_t one = 1, added = shared->varying_count, size = shared->coordinates.size;
  size_t corner = border_entries(&shared->coordinates.pattern);
  const gkl_sparse_factor parts = {
      .shared = shared,
      shared->gram ? *gkl_read_vector(context, record, "gram_scale", &one, GKL_NON_NEGATIVE) : 0,
      gkl_read_vector(context, record, "added", &added, GKL_FINITE),
      gkl_read_vector(context, record, "variance", &size, GKL_NON_NEGATIVE),
      corner ? gkl_read_vector(context, record, "border", &corner, GKL_FINITE) : NULL};
  return gkl_new_sparse_factor(
      context, parts, *gkl_read_vector(context, record, "log_determinant", &one, GKL_FINITE));
}
