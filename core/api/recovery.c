/* The operation that holds an inversion against real data. */
#include "invert/recovery.h"
#include "api/operations.h"
#include "record/fields.h"
#include "request/region.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* ---- Matching the labels ---- */

static void match_names(const gkl_value *labels, const gkl_value *classes, size_t *index) {
  for (size_t i = 0; i < labels->rows; i++) {
    index[i] = *labels->text[i] ? GKL_OTHER_CLASS : GKL_UNLABELLED;
    for (size_t c = 0; c < classes->rows && index[i] == GKL_OTHER_CLASS; c++)
      if (strcmp(labels->text[i], classes->text[c]) == 0) index[i] = c;
  }
}

/* True if every label is one of the classes' numbers. */
static bool match_numbers(const double *labels, size_t rows, const double *numbers, size_t classes,
                          size_t *index) {
  bool all = true;
  for (size_t i = 0; i < rows; i++) {
    index[i] = isnan(labels[i]) ? GKL_UNLABELLED : GKL_OTHER_CLASS;
    for (size_t c = 0; c < classes && index[i] == GKL_OTHER_CLASS; c++)
      if (labels[i] == numbers[c]) index[i] = c;
    all = all && index[i] != GKL_OTHER_CLASS;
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
    if (index[i] == GKL_OTHER_CLASS) stray = i;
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
  const gkl_value *record, *classes;
  gkl_region region;
  gkl_inversion found;
} saved_inversion;

static double *read_table(gkl_context *context, const saved_inversion *saved, const char *name,
                          size_t rows) {
  return gkl_read_matrix(context, saved->record, name, rows, saved->classes->rows, GKL_ANY_NUMBER)
      ->real;
}

static void read_saved(gkl_context *context, void *data) {
  saved_inversion *saved = data;
  saved->classes = gkl_read_kind(context, saved->record, "classes", GKL_TEXT);
  if (saved->classes->rows == 0) gkl_fail(context, GKL_SHAPE, "", "`classes` is empty.");
  saved->region = gkl_read_region(context, saved->record);
  const size_t d = saved->region.features, levels = saved->region.levels;
  saved->found.mean = read_table(context, saved, "mean", d);
  saved->found.sd = read_table(context, saved, "sd", d);
  saved->found.lik_mean = read_table(context, saved, "lik_mean", d);
  saved->found.lik_sd = read_table(context, saved, "lik_sd", d);
  if (levels) saved->found.level_share = read_table(context, saved, "level_share", levels);
}

const gkl_value *gkl_op_recovery(gkl_context *context, const gkl_value *arguments) {
  saved_inversion saved = {.record = gkl_required(context, arguments, "inversion")};
  gkl_read_checked(context, "inversion", read_saved, &saved);
  const gkl_value *x = gkl_read_points(context, arguments, "x", saved.record);
  const gkl_labelled_rows data = {x->rows, saved.classes->rows, x->real,
                                  read_classes(context, arguments, x->rows, saved.classes)};
  const double threshold = gkl_read_number(context, arguments, "threshold", GKL_POSITIVE, 0.5);
  const char *const *features = gkl_get(saved.record, "features")->text;
  size_t count;
  const gkl_recovery_row *rows =
      gkl_recover(context, &saved.region, features, &saved.found, &data, threshold, &count);

  gkl_value *table = gkl_list(context);
  gkl_value *class_names = gkl_strings(context, count),
            *feature_names = gkl_strings(context, count);
  gkl_set_string(context, table, "kind", "recovery");
  gkl_set(context, table, "class", class_names);
  gkl_set(context, table, "feature", feature_names);
  double *columns[COLUMNS];
  for (size_t k = 0; k < COLUMNS; k++)
    columns[k] = gkl_set_vector(context, table, gkl_word_at(context, COLUMN_NAMES, k), count);
  for (size_t at = 0; at < count; at++) {
    const gkl_recovery_row row = rows[at];
    const double cell[COLUMNS] = {row.n,  row.data_mean, row.data_sd, row.mean, row.sd,
                                  row.kl, row.alpha,     row.beta,    row.fp,   row.fn};
    for (size_t k = 0; k < COLUMNS; k++) columns[k][at] = isnan(cell[k]) ? gkl_missing() : cell[k];
    class_names->text[at] = saved.classes->text[row.class_index];
    feature_names->text[at] = features[row.feature];
    if (saved.region.axis[row.feature].levels)
      feature_names->text[at] = gkl_format(context, "%s:%s", features[row.feature],
                                           gkl_get(saved.record, "levels")->text[row.level]);
  }
  return table;
}
