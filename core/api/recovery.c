/* The operation that holds an inversion against real data. */
#include "invert/recovery.h"
#include "api/operations.h"
#include "record/layout.h"
#include "request/region.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Beside a class's index, a row can have these. */
static const size_t UNLABELLED = SIZE_MAX, OTHER_CLASS = SIZE_MAX - 1;

/* ---- Matching the labels ---- */

static void match_names(const gkl_value *labels, const gkl_value *classes, size_t *index) {
  for (size_t i = 0; i < labels->rows; i++) {
    index[i] = *labels->text[i] ? OTHER_CLASS : UNLABELLED;
    for (size_t c = 0; c < classes->rows && index[i] == OTHER_CLASS; c++)
      if (strcmp(labels->text[i], classes->text[c]) == 0) index[i] = c;
  }
}

/* True if every label is one of the classes' numbers. */
static bool match_numbers(const double *labels, size_t rows, const double *numbers, size_t classes,
                          size_t *index) {
  bool all = true;
  for (size_t i = 0; i < rows; i++) {
    index[i] = isnan(labels[i]) ? UNLABELLED : OTHER_CLASS;
    for (size_t c = 0; c < classes && index[i] == OTHER_CLASS; c++)
      if (labels[i] == numbers[c]) index[i] = c;
    all = all && index[i] != OTHER_CLASS;
  }
  return all;
}

/* Numbers stand for the classes of those names, or else count the classes from 1, or else from 0.
 */
static void match_counted(gkl_context *context, const gkl_value *labels, size_t rows,
                          const gkl_value *classes, size_t *index) {
  const size_t count = classes->rows;
  double *numbers = gkl_doubles(context, count + 1, 2), *named = numbers + count + 1;
  for (size_t c = 0; c <= count; c++) numbers[c] = (double)c;
  for (size_t c = 0; c < count; c++) {
    char *end;
    named[c] = strtod(classes->text[c], &end);
    if (*end) named[c] = NAN;
  }
  const bool is_binary = labels->kind == GKL_LOGICAL && count == 2;
  if (!is_binary && match_numbers(labels->real, rows, named, count, index)) return;
  if (!is_binary && match_numbers(labels->real, rows, numbers + 1, count, index)) return;
  if (count > 1 && match_numbers(labels->real, rows, numbers, count, index)) return;
  match_numbers(labels->real, rows, numbers + 1, count, index);
}

static size_t *read_classes(gkl_context *context, const gkl_value *arguments, size_t rows,
                            const gkl_value *classes) {
  const gkl_value *labels = gkl_required(context, arguments, "class");
  size_t *index = gkl_alloc(context, rows, sizeof *index), matched = 0, stray = rows;
  if (labels->kind != GKL_TEXT) {
    gkl_read_vector(context, arguments, "class", &rows, GKL_ANY_NUMBER);
    match_counted(context, labels, rows, classes, index);
  } else if (labels->rows == rows) {
    match_names(labels, classes, index);
  } else {
    gkl_fail(context, GKL_SHAPE, "class", "`class` must have length %zu, not %zu.", rows,
             labels->rows);
  }
  for (size_t i = rows; i-- > 0;) {
    matched += index[i] < classes->rows;
    if (index[i] == OTHER_CLASS) stray = i;
  }
  /* A lone class is one against the rest, so other labels are expected. */
  if (stray < rows && (classes->rows > 1 || matched == 0))
    gkl_fail(context, GKL_DOMAIN, "class",
             "`class` is \"%.60s\" in row %zu, which is not one of the inversion's %zu classes "
             "(\"%.60s\" to \"%.60s\").",
             labels->kind == GKL_TEXT ? labels->text[stray]
                                      : gkl_format(context, "%g", labels->real[stray]),
             stray + 1, classes->rows, classes->text[0], classes->text[classes->rows - 1]);
  if (matched == 0) gkl_fail(context, GKL_DOMAIN, "class", "`class` is missing in every row.");
  return index;
}

/* ---- The operation ---- */

#define COLUMN_NAMES "n data_mean data_sd mean sd kl alpha beta fp fn"
enum { COLUMNS = 10 };

typedef struct {
  const gkl_value *record, *features, *classes;
  gkl_region region;
  const double *mean, *sd, *lik_mean, *lik_sd;
} saved_inversion;

static void read_saved(gkl_context *context, void *data) {
  saved_inversion *saved = data;
  const gkl_value *record = saved->record;
  saved->classes = gkl_read_kind(context, record, "classes", GKL_TEXT);
  saved->features = gkl_read_kind(context, record, "features", GKL_TEXT);
  saved->region = gkl_read_region(context, record, saved->features);
  const size_t d = saved->region.features, classes = saved->classes->rows;
  if (saved->features->rows != d || classes == 0)
    gkl_fail(context, GKL_SHAPE, "", "`features` or `classes` has the wrong length.");
  saved->mean = gkl_read_matrix(context, record, "mean", d, classes, GKL_ANY_NUMBER)->real;
  saved->sd = gkl_read_matrix(context, record, "sd", d, classes, GKL_ANY_NUMBER)->real;
  saved->lik_mean = gkl_read_matrix(context, record, "lik_mean", d, classes, GKL_ANY_NUMBER)->real;
  saved->lik_sd = gkl_read_matrix(context, record, "lik_sd", d, classes, GKL_ANY_NUMBER)->real;
}

const gkl_value *gkl_op_recovery(gkl_context *context, const gkl_value *arguments) {
  saved_inversion saved = {.record = gkl_required(context, arguments, "inversion")};
  gkl_read_checked(context, "inversion", read_saved, &saved);
  const size_t d = saved.region.features, classes = saved.classes->rows;
  const gkl_value *x = gkl_read_kind(context, arguments, "x", GKL_REAL);
  if (d > 1 || x->rows > 1)
    gkl_read_matrix(context, arguments, "x", GKL_ANY_LENGTH, d, GKL_ANY_NUMBER);
  const size_t rows = x->rows * x->cols / d;
  const size_t *index = read_classes(context, arguments, rows, saved.classes);
  const double threshold = gkl_read_number(context, arguments, "threshold", GKL_POSITIVE, 0.5);

  gkl_value *table = gkl_list(context);
  gkl_value *class_names = gkl_strings(context, d * classes);
  gkl_value *feature_names = gkl_strings(context, d * classes);
  gkl_set_string(context, table, "kind", "recovery");
  gkl_set(context, table, "class", class_names);
  gkl_set(context, table, "feature", feature_names);
  double *columns[COLUMNS];
  for (size_t k = 0; k < COLUMNS; k++)
    columns[k] = gkl_set_vector(context, table, gkl_word_at(context, COLUMN_NAMES, k), d * classes);

  gkl_recovery_row *found = gkl_alloc(context, classes, sizeof *found);
  for (size_t j = 0; j < d; j++) {
    const gkl_recovered recovered = {
        classes, d, saved.mean + j, saved.sd + j, saved.lik_mean + j, saved.lik_sd + j};
    if (!gkl_recover(context, &saved.region.axis[j], &recovered, rows, x->real + j * rows, index,
                     threshold, found))
      gkl_fail(context, GKL_DOMAIN, "x",
               "Feature \"%.60s\" of `x` cannot be standardised: it must be finite, and must vary.",
               saved.features->text[j]);
    for (size_t c = 0, at = j; c < classes; c++, at += d) {
      const gkl_recovery_row row = found[c];
      const double cell[COLUMNS] = {row.n,  row.data_mean, row.data_sd, row.mean, row.sd,
                                    row.kl, row.alpha,     row.beta,    row.fp,   row.fn};
      for (size_t k = 0; k < COLUMNS; k++)
        columns[k][at] = isnan(cell[k]) ? gkl_missing() : cell[k];
      class_names->text[at] = saved.classes->text[c];
      feature_names->text[at] = saved.features->text[j];
    }
  }
  return table;
}
