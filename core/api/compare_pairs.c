/* The table of an analysis of terms: each fit of a list beside one other. */
#include "api/operations.h"
#include "predict/loo.h"

#include <math.h>

static void compare_loo(gkl_context *context, const gkl_value *own, const gkl_value *other,
                        double *gap, double *error) {
  size_t rows = GKL_ANY_LENGTH;
  const double *first = gkl_read_vector(context, own, "pointwise", &rows, GKL_ANY_NUMBER);
  const double *second = gkl_read_vector(context, other, "pointwise", &rows, GKL_ANY_NUMBER);
  double *gaps = gkl_doubles(context, rows, 1);
  for (size_t i = 0; i < rows; i++) gaps[i] = first[i] - second[i];
  gkl_total_and_error(rows, gaps, gkl_read_vector(context, own, "weights", &rows, GKL_FINITE), gap,
                      error);
}

/* The arguments of `compare`; `against`, the number of each fit's rival, or NaN; and `rival`, the
 * words for that. */
const gkl_value *gkl_op_compare_pairs(gkl_context *context, const gkl_value *arguments) {
  const gkl_value *all = gkl_op_compare(context, arguments), *loos = gkl_get(arguments, "loos");
  const gkl_value *evidence = gkl_get(gkl_get(all, "table"), "log_evidence");
  size_t count = evidence->rows;
  const double *against = gkl_read_vector(context, arguments, "against", &count, GKL_ANY_NUMBER);
  gkl_value *result = gkl_list(context), *table = gkl_list(context);
  gkl_set(context, table, "log_evidence", evidence);
  double *factor = gkl_set_vector(context, table, "bayes_factor", count);
  if (loos) gkl_set(context, table, "elpd", gkl_get(gkl_get(all, "table"), "elpd"));
  double *gap = loos ? gkl_set_vector(context, table, "elpd_diff", count) : NULL;
  double *error = loos ? gkl_set_vector(context, table, "se_diff", count) : NULL;
  for (size_t k = 0; k < count; k++) {
    factor[k] = gkl_missing();
    if (loos) gap[k] = error[k] = gkl_missing();
    if (isnan(against[k])) continue;
    if (against[k] < 1 || against[k] > (double)count || against[k] != floor(against[k]))
      gkl_fail(context, GKL_DOMAIN, "against", "`against` must number fits from 1 to %zu.", count);
    const size_t rival = (size_t)against[k] - 1;
    factor[k] = exp(evidence->real[k] - evidence->real[rival]);
    if (loos) compare_loo(context, loos->items[k], loos->items[rival], gap + k, error + k);
  }
  const gkl_value *notes = gkl_get(all, "notes");
  notes->text[0] = gkl_format(context, "%s against %s.",
                              loos ? "bayes_factor and elpd_diff are" : "bayes_factor is",
                              gkl_read_string(context, arguments, "rival", "each fit's rival"));
  notes->text[1] = "Bayes factors lean on the priors of the coefficients.";
  gkl_set(context, result, "names", gkl_get(all, "names"));
  gkl_set(context, result, "table", table);
  gkl_set(context, result, "notes", notes);
  return result;
}
