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

/* The sum of a row's probabilities. A lone column may be any likelihood, such as a density. */
static double checked_sum(gkl_context *context, const gkl_classifier *classifier,
                          const gkl_scored_points *batch, const double *scores, size_t row) {
  const bool logs = classifier->gives_logs, is_lone = classifier->classes == 1;
  const double least = logs ? -INFINITY : -ROUNDING, most = is_lone ? DBL_MAX : !logs + ROUNDING;
  static const char *const wanted[2][2] = {
      {"probabilities, from 0 to 1", "log probabilities, which are at most 0"},
      {"likelihoods that are finite and not negative", "log likelihoods below Inf"}};
  double sum = 0;
  for (size_t c = 0; c < classifier->classes; c++) {
    const double score = scores[row + c * batch->rows];
    if (!(score >= least && score <= most))
      gkl_fail(context, GKL_CALLBACK, "classifier",
               "`classifier` must return %s, but at %s it gave %s.%s", wanted[is_lone][logs],
               describe_point(context, batch, classifier->features, row),
               isnan(score) ? "a missing value (NA or NaN)" : gkl_format(context, "%g", score),
               score < 0 ? " For log probabilities, set `log` to true." : "");
    if (!is_lone) sum += logs ? exp(score) : score;
  }
  if (sum > 1 + SUM_SLACK)
    gkl_fail(context, GKL_CALLBACK, "classifier",
             "`classifier` must return class probabilities, but at %s they sum to %g.",
             describe_point(context, batch, classifier->features, row), sum);
  return sum;
}

const double *gkl_classify(gkl_context *context, gkl_classifier *classifier,
                           const gkl_scored_points *batch) {
  const gkl_scores scores = classifier->score(context, classifier->data, batch->rows, batch->x);
  check_shape(context, classifier, scores, batch->rows);
  classifier->rows += batch->rows;
  if (classifier->is_trusted) return scores.value;
  double greatest = -INFINITY;
  for (size_t i = 0; i < batch->rows; i++) {
    if (checked_sum(context, classifier, batch, scores.value, i) < 1 - SUM_SLACK)
      classifier->exhaustive = false;
    greatest = gkl_max(greatest, scores.value[i]);
  }
  if (!classifier->gives_logs) greatest = log(greatest);
  if (greatest > ROUNDING) classifier->log_excess = fmax(classifier->log_excess, greatest);
  return scores.value;
}

void gkl_log_scores(const gkl_classifier *classifier, size_t count, const double *scores,
                    double *logs) {
  for (size_t i = 0; i < count; i++)
    logs[i] = classifier->gives_logs ? scores[i] : scores[i] > 0 ? log(scores[i]) : -INFINITY;
}
