#include "base/arguments.h"
#include "base/simd.h"

#include <float.h>
#include <limits.h>
#include <string.h>
#include <strings.h>

static const char *const KIND_NAMES[] = {"empty", "numeric", "logical",   "a sparse matrix",
                                         "text",  "a list",  "a function"};

const char *gkl_describe(const gkl_value *value) {
  return value->kind == GKL_OTHER ? value->text[0] : KIND_NAMES[value->kind];
}

GKL_CLONES static size_t count_inside(const double *real, size_t count, double least, double most) {
  size_t inside = 0;
#pragma omp simd reduction(+ : inside)
  for (size_t i = 0; i < count; i++) inside += (size_t)((real[i] >= least) & (real[i] <= most));
  return inside;
}

static const struct {
  double least, most;
  const char *wording;
} RANGES[] = {[GKL_NOT_NAN] = {-INFINITY, INFINITY, "a number"},
              [GKL_FINITE] = {-DBL_MAX, DBL_MAX, "finite"},
              [GKL_NON_NEGATIVE] = {0, DBL_MAX, "finite and not negative"},
              [GKL_POSITIVE] = {DBL_MIN, DBL_MAX, "finite and positive"},
              [GKL_PROBABILITY] = {DBL_MIN, 1 - DBL_EPSILON / 2, "strictly between 0 and 1"}};

static void check_matrix_range(gkl_context *context, const char *name, const double *real,
                               size_t rows, size_t cols, gkl_range range) {
  const double least = RANGES[range].least, most = RANGES[range].most;
  if (range == GKL_ANY_NUMBER || count_inside(real, rows * cols, least, most) == rows * cols)
    return;
  for (size_t i = 0; i < rows; i++)
    for (size_t j = 0; j < cols; j++) {
      const double found = real[i + j * rows];
      if (found >= least && found <= most) continue;
      const char *place = cols > 1   ? gkl_format(context, "row %zu, column %zu", i + 1, j + 1)
                          : rows > 1 ? gkl_format(context, "row %zu", i + 1)
                                     : "it";
      const char *shown = isnan(found)   ? "missing (NA or NaN)"
                          : isinf(found) ? "infinite"
                                         : gkl_format(context, "%g", found);
      gkl_fail(context, GKL_DOMAIN, name, "`%s` must be %s, but %s is %s%s.", name,
               RANGES[range].wording, place, shown,
               found > 0 && found < least ? ", which is too close to 0" : "");
    }
}

void gkl_check_range(gkl_context *context, const char *name, const double *real, size_t count,
                     gkl_range range) {
  check_matrix_range(context, name, real, count, 1, range);
}

int gkl_find_word(const char *words, const char *word) {
  const size_t wanted = strlen(word);
  for (int position = 0; *words; position++) {
    const size_t length = strcspn(words, " ");
    if (length == wanted && strncasecmp(words, word, length) == 0) return position;
    words += length + (words[length] == ' ');
  }
  return -1;
}

const char *gkl_word_at(gkl_context *context, const char *words, size_t position) {
  for (; *words; position--) {
    const size_t length = strcspn(words, " ");
    if (position == 0) return gkl_format(context, "%.*s", (int)length, words);
    words += length + (words[length] == ' ');
  }
  return NULL;
}

static const char *with_commas(gkl_context *context, const char *words) {
  char *listed = gkl_alloc(context, 2 * strlen(words) + 1, 1), *end = listed;
  for (; *words; words++) {
    if (*words == ' ') *end++ = ',';
    *end++ = *words;
  }
  *end = '\0';
  return listed;
}

void gkl_check_names(gkl_context *context, const gkl_value *list, const char *owner,
                     const char *words) {
  for (size_t i = 0; i < list->rows; i++) {
    const char *name = list->names ? list->names[i] : "";
    if (!*name)
      gkl_fail(context, GKL_ARGUMENT, "", "Item %zu given to `%s` has no name.", i + 1, owner);
    if (gkl_find_word(words, name) < 0)
      gkl_fail(context, GKL_ARGUMENT, name, "`%.60s` is not known to `%s`, which takes: %s.", name,
               owner, with_commas(context, words));
    for (size_t k = 0; k < i; k++)
      if (strcasecmp(list->names[k], name) == 0)
        gkl_fail(context, GKL_ARGUMENT, name, "`%s` is given twice.", name);
  }
}

gkl_value *gkl_copy_list(gkl_context *context, const gkl_value *list, const char *words) {
  gkl_value *copy = gkl_list(context);
  for (size_t k = 0; k < list->rows; k++)
    if (list->names ? gkl_find_word(words, list->names[k]) < 0 : !*words)
      gkl_set(context, copy, list->names ? list->names[k] : NULL, list->items[k]);
  return copy;
}

const gkl_value *gkl_required(gkl_context *context, const gkl_value *list, const char *name) {
  const gkl_value *value = gkl_get(list, name);
  if (!value) gkl_fail(context, GKL_ARGUMENT, name, "`%s` is required.", name);
  return value;
}

const gkl_value *gkl_read_kind(gkl_context *context, const gkl_value *list, const char *name,
                               gkl_kind kind) {
  const gkl_value *value = gkl_required(context, list, name);
  /* The BLAS counts rows and columns in 32 bits. */
  if (value->rows > INT_MAX || value->cols > INT_MAX)
    gkl_fail(context, GKL_TOO_LARGE, name, "`%s` must have fewer than 2^31 rows and columns.",
             name);
  if (value->kind != kind && !(kind == GKL_REAL && value->kind == GKL_LOGICAL))
    gkl_fail(context, GKL_TYPE, name, "`%s` must be %s, not %s.", name, KIND_NAMES[kind],
             gkl_describe(value));
  return value;
}

const gkl_value *gkl_read_matrix(gkl_context *context, const gkl_value *list, const char *name,
                                 size_t rows, size_t cols, gkl_range range) {
  const gkl_value *value = gkl_read_kind(context, list, name, GKL_REAL);
  if (rows != GKL_ANY_LENGTH && value->rows != rows)
    gkl_fail(context, GKL_SHAPE, name, "`%s` must have %zu rows, not %zu.", name, rows,
             value->rows);
  if (cols != GKL_ANY_LENGTH && value->cols != cols)
    gkl_fail(context, GKL_SHAPE, name, "`%s` must have %zu columns, not %zu.", name, cols,
             value->cols);
  check_matrix_range(context, name, value->real, value->rows, value->cols, range);
  return value;
}

const double *gkl_read_vector(gkl_context *context, const gkl_value *list, const char *name,
                              size_t *count, gkl_range range) {
  const gkl_value *value = gkl_read_kind(context, list, name, GKL_REAL);
  const size_t length = value->rows * value->cols;
  if (value->rows > 1 && value->cols > 1)
    gkl_fail(context, GKL_SHAPE, name, "`%s` must be a vector, not a %zu by %zu matrix.", name,
             value->rows, value->cols);
  if (*count != GKL_ANY_LENGTH && length != *count)
    gkl_fail(context, GKL_SHAPE, name, "`%s` must have length %zu, not %zu.", name, *count, length);
  *count = length;
  gkl_check_range(context, name, value->real, length, range);
  return value->real;
}

const double *gkl_read_recycled(gkl_context *context, const gkl_value *list, const char *name,
                                size_t count, gkl_range range) {
  if (!gkl_get(list, name)) return NULL;
  size_t length = GKL_ANY_LENGTH;
  const double *real = gkl_read_vector(context, list, name, &length, range);
  if (length == count) return real;
  if (length != 1)
    gkl_fail(context, GKL_SHAPE, name, "`%s` must have length %s%zu, not %zu.", name,
             count == 1 ? "" : "1 or ", count, length);
  double *repeated = gkl_doubles(context, count, 1);
  for (size_t i = 0; i < count; i++) repeated[i] = real[0];
  return repeated;
}

double gkl_read_number(gkl_context *context, const gkl_value *list, const char *name,
                       gkl_range range, double fallback) {
  size_t one = 1;
  return gkl_get(list, name) ? *gkl_read_vector(context, list, name, &one, range) : fallback;
}

size_t gkl_read_count(gkl_context *context, const gkl_value *list, const char *name, size_t least,
                      size_t most, size_t fallback) {
  if (!gkl_get(list, name)) return fallback;
  const double number = gkl_read_number(context, list, name, GKL_FINITE, 0);
  if (number != floor(number) || number < (double)least || number > (double)most)
    gkl_fail(context, number > (double)most ? GKL_TOO_LARGE : GKL_DOMAIN, name,
             "`%s` must be a whole number from %zu to %zu, not %g.", name, least, most, number);
  return (size_t)number;
}

bool gkl_read_flag(gkl_context *context, const gkl_value *list, const char *name, bool fallback) {
  const double number = gkl_read_number(context, list, name, GKL_ANY_NUMBER, fallback);
  if (number != 0 && number != 1)
    gkl_fail(context, GKL_DOMAIN, name, "`%s` must be true or false.", name);
  return number == 1;
}

const char *gkl_read_string(gkl_context *context, const gkl_value *list, const char *name,
                            const char *fallback) {
  if (!gkl_get(list, name)) return fallback;
  const gkl_value *value = gkl_read_kind(context, list, name, GKL_TEXT);
  if (value->rows != 1)
    gkl_fail(context, GKL_SHAPE, name, "`%s` must be one string, not %zu.", name, value->rows);
  return value->text[0];
}

int gkl_read_choice(gkl_context *context, const gkl_value *list, const char *name,
                    const char *words, int fallback) {
  const char *word = gkl_read_string(context, list, name, NULL);
  if (!word) return fallback;
  const int position = gkl_find_word(words, word);
  if (position < 0)
    gkl_fail(context, GKL_DOMAIN, name, "`%s` must be one of %s; not \"%.60s\".", name,
             with_commas(context, words), word);
  return position;
}

const size_t *gkl_read_which(gkl_context *context, const gkl_value *list, const char *const *names,
                             size_t size, const char *kind, size_t *count) {
  const gkl_value *which = gkl_get(list, "which");
  if (!which) return NULL;
  *count = which->kind == GKL_TEXT ? which->rows : GKL_ANY_LENGTH;
  const double *numbers =
      which->kind == GKL_TEXT ? NULL : gkl_read_vector(context, list, "which", count, GKL_POSITIVE);
  if (*count == 0) gkl_fail(context, GKL_SHAPE, "which", "`which` is empty.");
  size_t *chosen = gkl_alloc(context, *count, sizeof *chosen);
  for (size_t k = 0; k < *count; k++) {
    size_t j = 0;
    while (j < size &&
           (numbers ? numbers[k] != (double)(j + 1) : strcmp(names[j], which->text[k]) != 0))
      j++;
    if (j == size)
      gkl_fail(context, GKL_DOMAIN, "which",
               "`which` has \"%.100s\", which is not %s of the fit, such as \"%.100s\".",
               numbers ? gkl_format(context, "%g", numbers[k]) : which->text[k], kind,
               size ? *names : "");
    chosen[k] = j;
  }
  return chosen;
}
