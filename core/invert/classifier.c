#include "invert/classifier.h"
#include "base/simd.h"

#include <float.h>
#include <string.h>

enum { MOST_CLASSES = 1000, SHOWN_FEATURES = 6 };
static const double ROUNDING = 1e-6;  /* single precision may pass 1 by this much */
static const double SUM_SLACK = 0.02; /* probabilities rounded for display miss 1 by this much */

static bool has_text(const gkl_value *list, const char *name, const char *wanted) {
  const gkl_value *item = gkl_get(list, name);
  return item && item->kind == GKL_TEXT && item->rows == 1 && strcmp(item->text[0], wanted) == 0;
}

static size_t find_ones(const gkl_value *x) {
  for (size_t j = 0; x->kind == GKL_REAL && j < x->cols; j++) {
    size_t i = 0;
    while (i < x->rows && x->real[i + j * x->rows] == 1) i++;
    if (i == x->rows) return j;
  }
  return SIZE_MAX;
}

/* A fit's features are the columns that it was given, less one that serves as its intercept. */
static void read_fit(gkl_context *context, gkl_classifier *classifier) {
  const gkl_value *fit = classifier->model, *x = gkl_get(gkl_get(fit, "data"), "x");
  const size_t d = classifier->features;
  if (!has_text(gkl_get(fit, "likelihood"), "family", "binomial"))
    gkl_fail(context, GKL_TYPE, "classifier",
             "`classifier` must be a function or a binomial fit, not %s.",
             gkl_get(fit, "likelihood") ? "a fit of another family" : gkl_describe(fit));
  if (classifier->gives_logs)
    gkl_fail(context, GKL_ARGUMENT, "log", "`log` is for a function, but `classifier` is a fit.");
  const size_t ones = x ? find_ones(x) : SIZE_MAX;
  if (x && x->cols != d + (ones != SIZE_MAX) && x->cols != d)
    gkl_fail(context, GKL_SHAPE, "lower",
             "`lower` must have an entry for each of the fit's %zu features, not %zu.",
             x->cols - (ones != SIZE_MAX), d);
  if (x && x->cols > d) classifier->ones = ones;

  const gkl_value *names = gkl_get(fit, "names");
  if (!names || names->kind != GKL_TEXT || names->rows < d || names->rows > d + 1) return;
  const size_t skipped = names->rows == d ? d : classifier->ones == SIZE_MAX ? 0 : classifier->ones;
  gkl_value *kept = gkl_strings(context, d);
  for (size_t j = 0; j < d; j++) kept->text[j] = names->text[j + (j >= skipped)];
  classifier->names = kept;
}

gkl_classifier gkl_read_classifier(gkl_context *context, const gkl_value *arguments,
                                   size_t features) {
  gkl_classifier classifier = {.model = gkl_required(context, arguments, "classifier"),
                               .features = features,
                               .ones = SIZE_MAX,
                               .gives_logs = gkl_read_flag(context, arguments, "log", false),
                               .exhaustive = true};
  if (classifier.model->kind != GKL_FUNCTION) read_fit(context, &classifier);
  return classifier;
}

/* The posterior mean of the response, and before it its complement. */
static const gkl_value *predict_both(gkl_context *context, const gkl_classifier *classifier,
                                     const gkl_value *points) {
  const size_t rows = points->rows, ones = classifier->ones;
  if (ones != SIZE_MAX) {
    double *wider = gkl_doubles(context, rows, points->cols + 1);
    for (size_t j = 0; j < points->cols; j++)
      memcpy(wider + (j + (j >= ones)) * rows, points->real + j * rows, rows * sizeof *wider);
    for (size_t i = 0; i < rows; i++) wider[i + ones * rows] = 1;
    points = gkl_view(context, wider, rows, points->cols + 1);
  }
  gkl_value *request = gkl_list(context);
  gkl_set(context, request, "fit", classifier->model);
  gkl_set(context, request, "newdata", points);
  gkl_set_string(context, request, "type", "response");
  const gkl_value *prediction;
  const gkl_status status =
      gkl_run(context, has_text(classifier->model, "kind", "gp") ? "gp_predict" : "predict",
              request, &prediction);
  if (status != GKL_OK)
    gkl_fail(context, status, "classifier",
             "`classifier` cannot predict from the features alone, so wrap it in a function: %s",
             gkl_error(context)->text);
  const double *event = gkl_get(prediction, "fit")->real;
  double *both = gkl_doubles(context, rows, 2);
  for (size_t i = 0; i < rows; i++) {
    both[i] = 1 - event[i];
    both[rows + i] = event[i];
  }
  return gkl_view(context, both, rows, 2);
}

static const char *describe_point(gkl_context *context, const gkl_scored_points *batch,
                                  size_t features, size_t row) {
  const char *text = gkl_format(context, "%.4g", batch->x[row]);
  for (size_t j = 1; j < features && j < SHOWN_FEATURES; j++)
    text = gkl_format(context, "%s, %.4g", text, batch->x[row + j * batch->rows]);
  return gkl_format(context, "(%s%s)", text, features > SHOWN_FEATURES ? ", ..." : "");
}

static void check_shape(gkl_context *context, gkl_classifier *classifier, const gkl_value *scores,
                        size_t rows) {
  if (scores->kind != GKL_REAL && scores->kind != GKL_LOGICAL)
    gkl_fail(context, GKL_CALLBACK, "classifier",
             "`classifier` must return class probabilities as numbers, not %s.",
             gkl_describe(scores));
  /* In Octave, 1 / column is a row and column / column is a square, both of plausible numbers. A
   * batch has more rows than there may be classes, so neither can be a true answer. */
  const size_t classes = scores->cols;
  if (scores->rows != rows || classes == 0 || classes == rows)
    gkl_fail(context, GKL_CALLBACK, "classifier",
             "`classifier` must return a row for each row of its argument and a column for each "
             "class, but for %zu points it gave %zu by %zu.%s",
             rows, scores->rows, classes,
             classes == rows ? " Look for a transpose, or for a matrix operation in place of an "
                               "element-wise one, such as Octave's / for ./"
                             : "");
  if (classes > MOST_CLASSES)
    gkl_fail(context, GKL_TOO_LARGE, "classifier",
             "`classifier` may have at most %d classes, not %zu.", MOST_CLASSES, classes);
  if (classifier->classes && classes != classifier->classes)
    gkl_fail(context, GKL_CALLBACK, "classifier",
             "`classifier` must return the same classes each time, but gave %zu and then %zu.",
             classifier->classes, classes);
  classifier->classes = classes;
}

/* Adds each row's probability to its sum, which becomes NaN if the score is out of range. */
GKL_CLONES static void add_probabilities(size_t count, const double *scores, bool logs,
                                         double *sums) {
  if (logs) {
#pragma omp simd
    for (size_t i = 0; i < count; i++)
      sums[i] += exp(gkl_min(1, gkl_max(scores[i], -50))) + (scores[i] <= ROUNDING ? 0 : NAN);
    return;
  }
#pragma omp simd
  for (size_t i = 0; i < count; i++)
    sums[i] += (scores[i] >= -ROUNDING) & (scores[i] <= 1 + ROUNDING) ? scores[i] : NAN;
}

static _Noreturn void refuse_row(gkl_context *context, const gkl_classifier *classifier,
                                 const gkl_scored_points *batch, const double *scores, size_t row,
                                 double sum) {
  const char *point = describe_point(context, batch, classifier->features, row);
  const bool logs = classifier->gives_logs;
  for (size_t c = 0; c < classifier->classes; c++) {
    const double score = scores[row + c * batch->rows];
    double alone = 0;
    add_probabilities(1, &score, logs, &alone);
    if (isnan(alone))
      gkl_fail(context, GKL_CALLBACK, "classifier",
               "`classifier` must return %s, but at %s it gave %s.%s",
               logs ? "log probabilities, which are at most 0" : "probabilities, from 0 to 1",
               point,
               isnan(score) ? "a missing value (NA or NaN)" : gkl_format(context, "%g", score),
               score < 0 ? " For log probabilities, set `log` to true." : "");
  }
  gkl_fail(context, GKL_CALLBACK, "classifier",
           "`classifier` must return class probabilities, but at %s they sum to %g.", point, sum);
}

const double *gkl_classify(gkl_context *context, gkl_classifier *classifier,
                           const gkl_scored_points *batch) {
  const size_t rows = batch->rows;
  gkl_value *points = gkl_view(context, batch->x, rows, classifier->features);
  points->is_matrix = true;
  const gkl_value *scores =
      classifier->model->kind == GKL_FUNCTION
          ? gkl_call(context, classifier->model, 1, (const gkl_value *[]){points})
          : predict_both(context, classifier, points);
  check_shape(context, classifier, scores, rows);
  double *sums = gkl_zeros(context, rows, 1);
  for (size_t c = 0; c < classifier->classes; c++)
    add_probabilities(rows, scores->real + c * rows, classifier->gives_logs, sums);
  bool exhaustive = classifier->exhaustive;
  for (size_t i = 0; i < rows; i++) {
    if (!(sums[i] <= 1 + SUM_SLACK))
      refuse_row(context, classifier, batch, scores->real, i, sums[i]);
    exhaustive &= sums[i] >= 1 - SUM_SLACK;
  }
  classifier->exhaustive = exhaustive && classifier->classes > 1;
  classifier->rows += rows;
  return scores->real;
}

GKL_CLONES static void take_logs(size_t count, const double *scores, double *logs) {
#pragma omp simd
  for (size_t i = 0; i < count; i++) {
    /* Zeros and subnormals are kept from the vector logarithm, which is slow on them. */
    const double lift = scores[i] < 1e-290 ? 0x1p64 : 1;
    const double lifted = log(gkl_max(scores[i] * lift, DBL_MIN));
    logs[i] = lifted - (lift > 1 ? 44.3614195558365 : 0) + (scores[i] > 0 ? 0 : -INFINITY);
  }
}

void gkl_log_scores(const gkl_classifier *classifier, size_t count, const double *scores,
                    double *logs) {
  if (classifier->gives_logs)
    for (size_t i = 0; i < count; i++) logs[i] = scores[i];
  else
    take_logs(count, scores, logs);
}
