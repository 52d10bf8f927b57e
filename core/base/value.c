#include "base/value.h"

#include <limits.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { FIRST_CAPACITY = 16 };

double gkl_missing(void) {
  const uint64_t bits = UINT64_C(0x7FF80000000007A2);
  double missing;
  memcpy(&missing, &bits, sizeof missing);
  return missing;
}

gkl_value *gkl_new_value(gkl_context *context, gkl_kind kind, size_t rows, size_t cols) {
  gkl_value *value = gkl_alloc(context, 1, sizeof *value);
  if (value) *value = (gkl_value){.kind = kind, .rows = rows, .cols = cols};
  return value;
}

gkl_value *gkl_view(gkl_context *context, const double *real, size_t rows, size_t cols) {
  gkl_value *value = gkl_new_value(context, GKL_REAL, rows, cols);
  if (!value) return NULL;
  value->real = (double *)real;
  value->is_matrix = cols != 1;
  return value;
}

static bool is_compressed(const int *row_index, const int *col_start, size_t rows, size_t cols) {
  if (col_start[0] != 0) return false;
  for (size_t j = 0; j < cols; j++)
    if (col_start[j + 1] < col_start[j]) return false;
  for (size_t j = 0; j < cols; j++)
    for (int k = col_start[j], above = -1; k < col_start[j + 1]; above = row_index[k++])
      if (row_index[k] <= above || (size_t)row_index[k] >= rows) return false;
  return true;
}

gkl_value *gkl_sparse_view(gkl_context *context, const double *real, const int *row_index,
                           const int *col_start, size_t rows, size_t cols) {
  if (!is_compressed(row_index, col_start, rows, cols)) {
    gkl_value *other = gkl_string(context, "a sparse matrix with indices out of order or range");
    if (other) other->kind = GKL_OTHER;
    return other;
  }
  gkl_value *value = gkl_view(context, real, rows, cols);
  if (!value) return NULL;
  value->kind = GKL_SPARSE;
  value->row_index = row_index;
  value->col_start = col_start;
  return value;
}

static gkl_value *host_array(gkl_context *context, size_t rows, size_t cols, bool is_matrix) {
  if (is_matrix && (rows > INT_MAX || cols > INT_MAX))
    gkl_fail(context, GKL_TOO_LARGE, "", "A result of %zu by %zu is too large.", rows, cols);
  gkl_require_memory(context, (double)rows * (double)cols, "", "Ask for less at a time.");
  gkl_value *value = gkl_new_value(context, GKL_REAL, rows, cols);
  value->is_matrix = is_matrix;
  const gkl_host *host = gkl_host_of(context);
  if (host->allocate) {
    host->allocate(host->data, value);
    gkl_take_huge_pages(value->real, rows * cols * sizeof(double));
  } else {
    value->real = gkl_doubles(context, rows, cols);
  }
  return value;
}

gkl_value *gkl_vector(gkl_context *context, size_t count) {
  return host_array(context, count, 1, false);
}

gkl_value *gkl_matrix(gkl_context *context, size_t rows, size_t cols) {
  return host_array(context, rows, cols, true);
}

gkl_value *gkl_number(gkl_context *context, double number) {
  double *real = gkl_alloc(context, 1, sizeof *real);
  if (!real) return NULL;
  *real = number;
  return gkl_view(context, real, 1, 1);
}

gkl_value *gkl_flag(gkl_context *context, bool flag) {
  gkl_value *value = gkl_number(context, flag);
  if (value) value->kind = GKL_LOGICAL;
  return value;
}

gkl_value *gkl_strings(gkl_context *context, size_t count) {
  gkl_value *value = gkl_new_value(context, GKL_TEXT, count, 1);
  if (!value || !(value->text = gkl_alloc(context, count, sizeof *value->text))) return NULL;
  for (size_t i = 0; i < count; i++) value->text[i] = "";
  return value;
}

gkl_value *gkl_string(gkl_context *context, const char *text) {
  gkl_value *value = gkl_strings(context, 1);
  if (value) value->text[0] = text;
  return value;
}

const char *gkl_format(gkl_context *context, const char *format, ...) {
  va_list values;
  va_start(values, format);
  const size_t size = (size_t)vsnprintf(NULL, 0, format, values) + 1;
  va_end(values);
  char *text = gkl_alloc(context, size, 1);
  va_start(values, format);
  vsnprintf(text, size, format, values);
  va_end(values);
  return text;
}

gkl_value *gkl_list(gkl_context *context) { return gkl_new_value(context, GKL_LIST, 0, 1); }

static size_t position_of(const gkl_value *list, const char *name) {
  size_t at = list->names && name ? 0 : list->rows;
  while (at < list->rows && strcasecmp(list->names[at], name) != 0) at++;
  return at;
}

/* A list made by gkl_list has room for FIRST_CAPACITY items, or the next power of two. */
static bool make_room(gkl_context *context, gkl_value *list, bool named) {
  const size_t count = list->rows;
  if (count > 0 && (count < FIRST_CAPACITY || (count & (count - 1)) != 0)) return true;
  const size_t capacity = count ? 2 * count : FIRST_CAPACITY;
  const gkl_value **items = gkl_alloc(context, capacity, sizeof(const gkl_value *));
  const char **names = named ? gkl_alloc(context, capacity, sizeof *names) : NULL;
  if (!items || (named && !names)) return false;
  for (size_t i = 0; i < count; i++) {
    items[i] = list->items[i];
    if (named) names[i] = list->names[i];
  }
  list->items = items;
  list->names = names;
  return true;
}

void gkl_set(gkl_context *context, gkl_value *list, const char *name, const gkl_value *item) {
  static const gkl_value nothing = {.kind = GKL_NULL};
  if (!list) return;
  const size_t at = position_of(list, name);
  if (at == list->rows) {
    if (!make_room(context, list, name != NULL)) return;
    list->rows++;
  }
  if (name) list->names[at] = name;
  list->items[at] = item ? item : &nothing;
}

const gkl_value *gkl_get(const gkl_value *list, const char *name) {
  if (!list || list->kind != GKL_LIST) return NULL;
  const size_t at = position_of(list, name);
  return at < list->rows && list->items[at]->kind != GKL_NULL ? list->items[at] : NULL;
}

double *gkl_set_vector(gkl_context *context, gkl_value *list, const char *name, size_t count) {
  const gkl_value *value = gkl_vector(context, count);
  gkl_set(context, list, name, value);
  return value->real;
}

double *gkl_set_matrix(gkl_context *context, gkl_value *list, const char *name, size_t rows,
                       size_t cols) {
  const gkl_value *value = gkl_matrix(context, rows, cols);
  gkl_set(context, list, name, value);
  return value->real;
}

void gkl_set_number(gkl_context *context, gkl_value *list, const char *name, double number) {
  gkl_set(context, list, name, gkl_number(context, number));
}

void gkl_set_string(gkl_context *context, gkl_value *list, const char *name, const char *text) {
  gkl_set(context, list, name, gkl_string(context, text));
}

void gkl_set_flag(gkl_context *context, gkl_value *list, const char *name, bool flag) {
  gkl_set(context, list, name, gkl_flag(context, flag));
}

gkl_value *gkl_texts(gkl_context *context, const char *const *text, size_t count) {
  gkl_value *value = gkl_new_value(context, GKL_TEXT, count, 1);
  value->text = (const char **)text;
  return value;
}

void gkl_set_view(gkl_context *context, gkl_value *list, const char *name, const double *real,
                  size_t count) {
  gkl_set(context, list, name, gkl_view(context, real, count, 1));
}

void gkl_set_matrix_view(gkl_context *context, gkl_value *list, const char *name,
                         const double *real, size_t rows, size_t cols) {
  gkl_value *value = gkl_view(context, real, rows, cols);
  value->is_matrix = true;
  gkl_set(context, list, name, value);
}
