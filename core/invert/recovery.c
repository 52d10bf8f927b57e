/* An inversion against real data, one class and feature at a time.
 *
 * Features are standardised by all the rows, so the true prior is N(0, 1). Dividing it out of a
 * class's Gaussian leaves the true likelihood. Under the assumed prior, that likelihood would give
 * a mean that is off by alpha; the rest of the recovered mean's error, beta, is the classifier's.
 */
#include "api/operations.h"
#include "base/simd.h"
#include "invert/region.h"
#include "linalg/blas.h"
#include "record/layout.h"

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

/* ---- One feature ---- */

typedef struct {
  double count, mean, sd;
} sample;

/* Each class's moments, and last those of all rows. Missing values are left out. */
static void summarise(const double *x, const size_t *index, size_t rows, size_t classes,
                      sample *groups) {
  sample *all = &groups[classes];
  memset(groups, 0, (classes + 1) * sizeof *groups);
  for (size_t i = 0; i < rows; i++) {
    if (isnan(x[i])) continue;
    all->count++;
    all->mean += x[i];
    if (index[i] >= classes) continue;
    groups[index[i]].count++;
    groups[index[i]].mean += x[i];
  }
  for (size_t c = 0; c <= classes; c++) groups[c].mean /= groups[c].count;
  for (size_t i = 0; i < rows; i++) {
    if (isnan(x[i])) continue;
    all->sd += pow(x[i] - all->mean, 2);
    if (index[i] < classes) groups[index[i]].sd += pow(x[i] - groups[index[i]].mean, 2);
  }
  for (size_t c = 0; c <= classes; c++) groups[c].sd = sqrt(groups[c].sd / (groups[c].count - 1));
}

/* The mean of x under the assumed prior times N(own) / N(all). The grid closes in on wherever that
 * has its mass, which may be a sliver of the box. */
static double mean_under_prior(const gkl_axis *axis, sample own, sample all) {
  double from = axis->lower, to = axis->upper, t[GKL_CELLS], mass[GKL_CELLS];
  for (int round = 0; round < 50; round++) {
    gkl_midpoints(from, to, GKL_CELLS, t);
    for (size_t k = 0; k < GKL_CELLS; k++) {
      const double x = axis->origin + axis->unit * t[k];
      mass[k] = (pow((x - all.mean) / all.sd, 2) - pow((x - own.mean) / own.sd, 2)) / 2;
    }
    gkl_add_axis_prior(axis, GKL_CELLS, t, mass);
    gkl_normalise_logs(GKL_CELLS, mass);
    size_t first = 0, last = GKL_CELLS - 1;
    while (first < last && mass[first] < 1e-14) first++;
    while (first < last && mass[last] < 1e-14) last--;
    if (last - first > GKL_CELLS / 2) break;
    const double width = (to - from) / GKL_CELLS;
    from = fmax(from, t[first] - width);
    to = fmin(to, t[last] + width);
  }
  return axis->origin + axis->unit * gkl_dot(GKL_CELLS, mass, t);
}

#define COLUMN_NAMES "n data_mean data_sd mean sd kl alpha beta fp fn"
enum { N, DATA_MEAN, DATA_SD, MEAN, SD, KL, ALPHA, BETA, FP, FN, COLUMNS };

/* `bump` may be NaN, as may `recovered`; so then is all that depends on it. */
static void compare(const gkl_axis *axis, sample own, sample all, sample recovered, sample bump,
                    double threshold, double row[COLUMNS]) {
  for (size_t k = 0; k < COLUMNS; k++) row[k] = NAN;
  row[N] = own.count;
  row[DATA_MEAN] = (own.mean - all.mean) / all.sd;
  row[MEAN] = (recovered.mean - all.mean) / all.sd;
  row[SD] = recovered.sd / all.sd;
  if (own.count < 2) return;
  row[DATA_SD] = own.sd / all.sd;
  if (!(row[DATA_SD] > 1e-12)) return;
  gkl_closed("kl_normal", 1, 4,
             (const double *[]){row + DATA_MEAN, row + DATA_SD, row + MEAN, row + SD},
             (double *[]){row + KL});
  row[ALPHA] = (mean_under_prior(axis, own, all) - own.mean) / all.sd;
  row[BETA] = row[MEAN] - row[DATA_MEAN] - row[ALPHA];

  const double narrowing = 1 - row[DATA_SD] * row[DATA_SD];
  if (!(narrowing > 0) || isnan(bump.mean)) return;
  const double true_mean = row[DATA_MEAN] / narrowing, true_sd = row[DATA_SD] / sqrt(narrowing);
  const double shift = (bump.mean - all.mean) / all.sd - true_mean, assumed_sd = bump.sd / all.sd;
  gkl_closed("error_rates", 1, 5,
             (const double *[]){&true_mean, &true_sd, &shift, &threshold, &assumed_sd},
             (double *[]){row + FP, row + FN, NULL, NULL});
}

/* ---- The operation ---- */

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
  saved->region =
      gkl_read_region(context, record, gkl_read_kind(context, record, "features", GKL_TEXT));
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
  double *columns[COLUMNS], row[COLUMNS];
  for (size_t k = 0; k < COLUMNS; k++)
    columns[k] = gkl_set_vector(context, table, gkl_word_at(context, COLUMN_NAMES, k), d * classes);

  sample *groups = gkl_alloc(context, classes + 1, sizeof *groups);
  for (size_t j = 0; j < d; j++) {
    summarise(x->real + j * rows, index, rows, classes, groups);
    const sample all = groups[classes];
    if (!isfinite(all.sd) || !(all.sd > 1e-14 * fabs(all.mean)))
      gkl_fail(context, GKL_DOMAIN, "x",
               "Feature \"%.60s\" of `x` cannot be standardised: it must be finite, and must vary.",
               saved.features->text[j]);
    for (size_t c = 0, at = j; c < classes; c++, at += d) {
      compare(&saved.region.axis[j], groups[c], all, (sample){0, saved.mean[at], saved.sd[at]},
              (sample){0, saved.lik_mean[at], saved.lik_sd[at]}, threshold, row);
      for (size_t k = 0; k < COLUMNS; k++) columns[k][at] = isnan(row[k]) ? gkl_missing() : row[k];
      class_names->text[at] = saved.classes->text[c];
      feature_names->text[at] = saved.features->text[j];
    }
  }
  return table;
}

const gkl_value *gkl_op_recovery_note(gkl_context *context, const gkl_value *arguments) {
  (void)arguments;
  gkl_value *lines = gkl_strings(context, 3);
  lines->text[0] = "Means, sds, alpha and beta are in sds of all the data.";
  lines->text[1] = "mean - data_mean = alpha (due to the prior) + beta (due to the classifier).";
  lines->text[2] = "fp and fn need a bump in both the data and the classifier.";
  return lines;
}
