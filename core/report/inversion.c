/* The words around the tables of an inversion and of its recovery. */
#include "api/operations.h"
#include "request/region.h"

#include <math.h>

static const char *const HIDDEN_PEAK = "\nIt fills a tiny share of the box, so a narrow peak may "
                                       "be hidden. Give `data` to search from.";

static const char *plural(size_t count, const char *ending) { return count == 1 ? "" : ending; }

static const char *prior_name(gkl_context *context, const gkl_region *region) {
  int shared = -1;
  for (size_t j = 0; j < region->features; j++) {
    const gkl_axis *axis = &region->axis[j];
    if (axis->levels) continue;
    const int kind = (int)(axis->rate > 0 ? axis->kind : GKL_PRIOR_FLAT);
    if (shared >= 0 && kind != shared) return "mixed";
    shared = kind;
  }
  return shared < 0 ? "discrete" : gkl_word_at(context, GKL_PRIOR_NAMES, (size_t)shared);
}

const gkl_value *gkl_op_inversion_report(gkl_context *context, const gkl_value *arguments) {
  const gkl_value *source = gkl_read_kind(context, arguments, "inversion", GKL_LIST);
  const gkl_value *names = gkl_read_kind(context, source, "classes", GKL_TEXT);
  const size_t features = gkl_read_kind(context, source, "features", GKL_TEXT)->rows;
  size_t classes = names->rows;
  const double *share = gkl_read_vector(context, source, "share", &classes, GKL_NON_NEGATIVE);
  const double *error = gkl_read_vector(context, source, "share_se", &classes, GKL_NON_NEGATIVE);
  const double *ess = gkl_read_vector(context, source, "ess", &classes, GKL_NON_NEGATIVE);
  const gkl_region region = gkl_read_region(context, source);
  if (region.levels)
    gkl_read_matrix(context, source, "level_share", region.levels, classes, GKL_ANY_NUMBER);
  const double *may_hide = gkl_read_recycled(context, source, "may_hide_peak", classes, GKL_FINITE);

  gkl_value *report = gkl_list(context), *lines = gkl_strings(context, classes);
  gkl_set_string(
      context, report, "heading",
      gkl_format(context,
                 "The data that a classifier implies: %zu feature%s, %zu class%s, %s prior",
                 features, plural(features, "s"), classes, plural(classes, "es"),
                 prior_name(context, &region)));
  const char *mass = gkl_get(source, "integral") ? "integral of prior times likelihood" : "share";
  for (size_t c = 0; c < classes; c++)
    lines->text[c] =
        ess[c] > 0 ? gkl_format(context, "Class %s: %s %.4g (se %.1g)%s", names->text[c], mass,
                                share[c], error[c], may_hide && may_hide[c] != 0 ? HIDDEN_PEAK : "")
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
  static const char *const lines[] = {
      "Means, sds, alpha and beta are in sds of all the data; for a factor's level, in shares.",
      "mean - data_mean = alpha (due to the prior) + beta (due to the classifier).",
      "That split needs a class with more rows than features, and none of them collinear.",
      "fp and fn need a bump in both the data and the classifier."};
  return gkl_texts(context, lines, sizeof lines / sizeof *lines);
}
