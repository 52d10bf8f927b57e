#include "predict/comparison.h"

#include <math.h>

/* NULL stands for all 1. */
static bool same_numbers(size_t count, const double *a, const double *b) {
  for (size_t i = 0; (a || b) && i < count; i++) {
    const double first = a ? a[i] : 1, second = b ? b[i] : 1;
    if (fabs(first - second) > 1e-12 * fabs(first)) return false;
  }
  return true;
}

static bool same_censoring(gkl_response a, gkl_response b) {
  if (!a.censoring || !b.censoring) return a.censoring == b.censoring;
  bool are_same = true;
  for (size_t i = 0; i < a.count; i++)
    are_same = are_same && a.censoring[i].lower == b.censoring[i].lower &&
               a.censoring[i].upper == b.censoring[i].upper &&
               a.censoring[i].entry == b.censoring[i].entry;
  return are_same;
}

static bool dropped_other_rows(const gkl_candidate *a, const gkl_candidate *b) {
  return a->dropped && b->dropped && a->dropped_count == b->dropped_count &&
         !same_numbers(a->dropped_count, a->dropped, b->dropped);
}

/* Why two fits cannot be compared, or NULL. */
static const char *difference(gkl_context *context, const gkl_candidate *a,
                              const gkl_candidate *b) {
  if (a->rows != b->rows)
    return gkl_format(context, "rows (%zu and %zu; missing values drop rows)", a->rows, b->rows);
  if (a->block_count != b->block_count || dropped_other_rows(a, b)) return "rows";
  for (size_t k = 0; k < a->block_count; k++) {
    const gkl_response first = a->blocks[k].response, second = b->blocks[k].response;
    if (first.count != second.count) return "rows";
    if (!same_numbers(first.count, first.y, second.y) || !same_censoring(first, second) ||
        !same_numbers(first.count, gkl_trials(&a->blocks[k].likelihood, first),
                      gkl_trials(&b->blocks[k].likelihood, second)))
      return "responses";
    if (!same_numbers(first.count, a->blocks[k].frequency, b->blocks[k].frequency))
      return "frequencies, or rows of weight 0";
  }
  if (a->settings.control.method != b->settings.control.method) return "methods";
  if (a->settings.covariance != b->settings.covariance || a->settings.width != b->settings.width)
    return "covariance forms";
  return NULL;
}

void gkl_require_comparable(gkl_context *context, const gkl_candidate *a, const gkl_candidate *b) {
  const char *reason = difference(context, a, b);
  if (reason)
    gkl_fail(context, GKL_UNSUPPORTED, "fits",
             "\"%.60s\" and \"%.60s\" cannot be compared, since they have different %s.", a->name,
             b->name, reason);
}

static void warn_of_mixed_measures(gkl_context *context, const gkl_candidate *all, size_t count) {
  bool has_kind[2] = {false, false};
  for (size_t k = 0; k < count; k++)
    if (gkl_has_distribution(&all[k].blocks->likelihood))
      has_kind[all[k].blocks->likelihood.is_discrete] = true;
  if (has_kind[0] && has_kind[1])
    gkl_warn(context, "compare",
             "Some of these fits give `y` a probability and others a density. The two compare only "
             "if the density changes little from one count to the next.");
}

void gkl_compare_evidence(gkl_context *context, const gkl_candidate *all, size_t count,
                          double *factor, double *probability) {
  warn_of_mixed_measures(context, all, count);
  double best = -INFINITY, total = 0;
  for (size_t k = 0; k < count; k++) best = fmax(best, all[k].evidence);
  for (size_t k = 0; k < count; k++) total += factor[k] = exp(all[k].evidence - best);
  for (size_t k = 0; k < count; k++) probability[k] = factor[k] / total;
}
