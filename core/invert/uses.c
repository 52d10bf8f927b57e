/* What a saved inversion gives: a synthetic data set, and the words around its tables. */
#include "api/operations.h"
#include "invert/region.h"

#include <gsl/gsl_randist.h>
#include <math.h>

static void free_discrete(void *table) { gsl_ran_discrete_free(table); }

/* Each class deals its stored draws like a pack of cards, so none repeats until all have appeared.
 */
const gkl_value *gkl_op_inversion_draws(gkl_context *context, const gkl_value *arguments) {
  const gkl_value *source = gkl_read_kind(context, arguments, "inversion", GKL_LIST);
  size_t classes = GKL_ANY_LENGTH;
  const double *log_share = gkl_read_vector(context, source, "log_share", &classes, GKL_NOT_NAN);
  const gkl_value *pool = gkl_read_kind(context, source, "draws", GKL_REAL);
  double *share = gkl_copy(context, log_share, classes);
  if (!isfinite(gkl_normalise_logs(classes, share)) || pool->rows == 0 || pool->rows % classes)
    gkl_fail(context, GKL_SHAPE, "inversion", "`inversion` is damaged: its draws are not whole.");
  const size_t n = gkl_read_count(context, arguments, "n", 0, 2000000000, 1000);
  const size_t each = pool->rows / classes;

  gkl_value *result = gkl_list(context);
  double *x = gkl_set_matrix(context, result, "x", n, pool->cols);
  double *label = gkl_set_vector(context, result, "class", n);
  size_t *pack = gkl_alloc(context, pool->rows, sizeof *pack);
  size_t *dealt = gkl_alloc(context, classes, sizeof *dealt);
  for (size_t k = 0; k < pool->rows; k++) pack[k] = k;
  for (size_t c = 0; c < classes; c++) dealt[c] = 0;
  gsl_rng *random = gkl_random(context);
  const gsl_ran_discrete_t *table =
      gkl_own(context, gsl_ran_discrete_preproc(classes, share), free_discrete);
  for (size_t i = 0; i < n; i++) {
    const size_t c = gsl_ran_discrete(random, table), next = dealt[c]++ % each;
    size_t *cards = pack + c * each + next,
           *picked = cards + gsl_rng_uniform_int(random, each - next);
    const size_t row = *picked;
    *picked = *cards;
    *cards = row;
    label[i] = (double)(c + 1);
    for (size_t j = 0; j < pool->cols; j++) x[i + j * n] = pool->real[row + j * pool->rows];
  }
  return result;
}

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
