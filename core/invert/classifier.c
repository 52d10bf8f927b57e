#include "invert/classifier.h"
#include "base/simd.h"

#include <float.h>

enum { MOST_CLASSES = 1000, SHOWN_FEATURES = 6 };
static const double ROUNDING = 1e-6;  /* single precision may pass 1 by this much */
static const double SUM_SLACK = 0.02; /* probabilities rounded for display miss 1 by this much */

static const char *describe_point(gkl_context *context, const gkl_scored_points *batch,
                                  size_t features, size_t row) {
  const char *text = gkl_format(context, "%.4g", batch->x[row]);
  for (size_t j = 1; j < features && j < SHOWN_FEATURES; j++)
    text = gkl_format(context, "%s, %.4g", text, batch->x[row + j * batch->rows]);
  return gkl_format(context, "(%s%s)", text, features > SHOWN_FEATURES ? ", ..." : "");
}

static void check_shape(gkl_context *context, gkl_classifier *classifier, gkl_scores scores,
                        size_t rows) {
  /* In Octave, 1 / column is a row and column / column is a square, both of plausible numbers. A
   * batch has more rows than there may be classes, so neither can be a true answer. */
  const size_t classes = scores.classes;
  if (scores.rows != rows || classes == 0 || classes == rows)
    gkl_fail(context, GKL_CALLBACK, "classifier",
             "`classifier` must return a row for each row of its argument and a column for each "
             "class, but for %zu points it gave %zu by %zu.%s",
             rows, scores.rows, classes,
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

/* Adds each row's probability to its sum, which becomes NaN if the score is negative or missing, or
 * is above `most`. */
GKL_CLONES static void add_probabilities(size_t count, const double *scores, bool logs, double most,
                                         double *sums) {
  if (logs) {
#pragma omp simd
    for (size_t i = 0; i < count; i++)
      sums[i] += exp(gkl_min(1, gkl_max(scores[i], -50))) + (scores[i] <= most ? 0 : NAN);
    return;
  }
#pragma omp simd
  for (size_t i = 0; i < count; i++)
    sums[i] += (scores[i] >= -ROUNDING) & (scores[i] <= most) ? scores[i] : NAN;
}

/* A lone column may be any likelihood, such as a density. */
static double greatest_allowed(const gkl_classifier *classifier) {
  return classifier->classes == 1 ? DBL_MAX : (classifier->gives_logs ? 0 : 1) + ROUNDING;
}

static _Noreturn void refuse_row(gkl_context *context, const gkl_classifier *classifier,
                                 const gkl_scored_points *batch, const double *scores, size_t row,
                                 double sum) {
  const char *point = describe_point(context, batch, classifier->features, row);
  const bool logs = classifier->gives_logs;
  const char *wanted =
      logs ? "log probabilities, which are at most 0" : "probabilities, from 0 to 1";
  if (classifier->classes == 1)
    wanted = logs ? "log likelihoods below Inf" : "likelihoods that are finite and not negative";
  for (size_t c = 0; c < classifier->classes; c++) {
    const double score = scores[row + c * batch->rows];
    double alone = 0;
    add_probabilities(1, &score, logs, greatest_allowed(classifier), &alone);
    if (isnan(alone))
      gkl_fail(context, GKL_CALLBACK, "classifier",
               "`classifier` must return %s, but at %s it gave %s.%s", wanted, point,
               isnan(score) ? "a missing value (NA or NaN)" : gkl_format(context, "%g", score),
               score < 0 ? " For log probabilities, set `log` to true." : "");
  }
  gkl_fail(context, GKL_CALLBACK, "classifier",
           "`classifier` must return class probabilities, but at %s they sum to %g.", point, sum);
}

const double *gkl_classify(gkl_context *context, gkl_classifier *classifier,
                           const gkl_scored_points *batch) {
  const size_t rows = batch->rows;
  const gkl_scores scores = classifier->score(context, classifier->data, rows, batch->x);
  check_shape(context, classifier, scores, rows);
  classifier->rows += rows;
  if (classifier->is_trusted) return scores.value;
  const bool logs = classifier->gives_logs, is_lone = classifier->classes == 1;
  double *sums = gkl_zeros(context, rows, 1), greatest = -INFINITY;
  for (size_t c = 0; c < classifier->classes; c++)
    add_probabilities(rows, scores.value + c * rows, logs, greatest_allowed(classifier), sums);
  bool exhaustive = classifier->exhaustive && !is_lone;
  for (size_t i = 0; i < rows; i++) {
    if (!(sums[i] <= (is_lone ? INFINITY : 1 + SUM_SLACK)))
      refuse_row(context, classifier, batch, scores.value, i, sums[i]);
    exhaustive &= sums[i] >= 1 - SUM_SLACK;
    greatest = gkl_max(greatest, scores.value[i]);
  }
  classifier->exhaustive = exhaustive;
  if (!logs) greatest = log(greatest);
  if (greatest > ROUNDING) classifier->log_excess = fmax(classifier->log_excess, greatest);
  return scores.value;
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
