/* The words around the tables of an inversion and of its recovery. */
#include "api/operations.h"
#include "request/prior.h"

#include <math.h>

static const char *plural(size_t count, const char *ending) { return count == 1 ? "" : ending; }

const gkl_value *gkl_op_inversion_report(gkl_context *context, const gkl_value *arguments) {
  const gkl_value *source = gkl_read_kind(context, arguments, "inversion", GKL_LIST);
  const gkl_value *names = gkl_read_kind(context, source, "classes", GKL_TEXT);
  const size_t features = gkl_read_kind(context, source, "features", GKL_TEXT)->rows;
  size_t classes = names->rows;
  const double *share = gkl_read_vector(context, source, "share", &classes, GKL_NON_NEGATIVE);
  const double *error = gkl_read_vector(context, source, "share_se", &classes, GKL_NON_NEGATIVE);
  const double *ess = gkl_read_vector(context, source, "ess", &classes, GKL_NON_NEGATIVE);
  const gkl_prior prior = gkl_read_prior(context, source, "prior", features);
  const char *kind = gkl_word_at(context, GKL_PRIOR_NAMES, features ? prior.kind[0] : 0);
  for (size_t j = 1; j < features; j++)
    if (prior.kind[j] != prior.kind[0]) kind = "mixed";

  gkl_value *report = gkl_list(context), *lines = gkl_strings(context, classes);
  gkl_set_string(
      context, report, "heading",
      gkl_format(context,
                 "The data that a classifier implies: %zu feature%s, %zu class%s, %s prior",
                 features, plural(features, "s"), classes, plural(classes, "es"), kind));
  for (size_t c = 0; c < classes; c++)
    lines->text[c] = ess[c] > 0 ? gkl_format(context, "Class %s: share %.4g (se %.1g)",
                                             names->text[c], share[c], error[c])
                                : gkl_format(context, "Class %s: never found", names->text[c]);
  gkl_set(context, report, "classes", lines);
  gkl_set_string(
      context, report, "footing",
      gkl_format(context, "%s after %.0f classifier rows; Monte Carlo error up to %.1g sd.",
                 gkl_read_flag(context, source, "converged", false) ? "Converged" : "NOT CONVERGED",
                 gkl_read_number(context, source, "rows", GKL_FINITE, 0),
                 gkl_read_number(context, source, "error", GKL_ANY_NUMBER, NAN)));
  return report;
}

const gkl_value *gkl_op_recovery_note(gkl_context *context, const gkl_value *arguments) {
  (void)arguments;
  gkl_value *lines = gkl_strings(context, 3);
  lines->text[0] = "Means, sds, alpha and beta are in sds of all the data.";
  lines->text[1] = "mean - data_mean = alpha (due to the prior) + beta (due to the classifier).";
  lines->text[2] = "fp and fn need a bump in both the data and the classifier.";
  return lines;
}
