/* The sensitivity of a fit to its prior, as a table with notes. */
#include "audit/sensitivity.h"
#include "api/operations.h"
#include "record/record.h"

static const char *const WORDS[GKL_VERDICTS][2] = {
    {"data dominate", NULL},
    {"prior dominates", "the prior holds most of the information, or moves the posterior by an sd "
                        "or more. Report it with the result"},
    {"conflict",
     "the data point to values that the prior all but rules out. Check its location and units"},
    {"not identified", "the data cannot pin it down, as its column is zero or a "
                       "combination of others"}};

static const char *const COLUMN_NAMES[] = {"lik_mean", "lik_sd",     "kl",   "d_mean",
                                           "d_sd",     "d_evidence", "mean", "sd"};
enum { COLUMNS = sizeof COLUMN_NAMES / sizeof *COLUMN_NAMES };

const gkl_value *gkl_op_sensitivity(gkl_context *context, const gkl_value *arguments) {
  const gkl_posterior posterior = gkl_read_posterior(context, arguments);
  const gkl_value *fit = gkl_get(arguments, "fit");
  gkl_model *model = gkl_model_of(context, fit, &posterior);
  if (!posterior.factor[0]->has_exact_variances)
    gkl_fail(context, GKL_UNSUPPORTED, "fit",
             "`fit` has a %s covariance, which understates the variances that show how much the "
             "prior matters. Fit it again with `covariance` = \"full\".",
             gkl_word_at(context, GKL_COVARIANCE_NAMES, posterior.settings.covariance));
  const gkl_sensitivity_row *rows = gkl_sensitivity(context, gkl_uncorrected(&posterior), model);

  const size_t size = posterior.size;
  gkl_value *result = gkl_list(context), *verdicts = gkl_strings(context, size);
  gkl_set_string(context, result, "kind", "sensitivity");
  gkl_set(context, result, "term", gkl_get(fit, "names"));
  double *columns[COLUMNS];
  for (size_t k = 0; k < COLUMNS; k++)
    columns[k] = gkl_set_vector(context, result, COLUMN_NAMES[k], size);
  bool occurs[GKL_VERDICTS] = {false};
  for (size_t j = 0; j < size; j++) {
    const gkl_sensitivity_row row = rows[j];
    const double cell[COLUMNS] = {row.lik_mean, row.lik_sd,     row.kl,   row.d_mean,
                                  row.d_sd,     row.d_evidence, row.mean, row.sd};
    for (size_t k = 0; k < COLUMNS; k++) columns[k][j] = cell[k];
    verdicts->text[j] = WORDS[row.verdict][0];
    occurs[row.verdict] = true;
  }
  gkl_set(context, result, "verdict", verdicts);

  gkl_value *notes = gkl_strings(context, GKL_VERDICTS + 1);
  size_t count = 0;
  notes->text[count++] = "Derivatives are by the log of each coefficient's own prior scale.";
  if (posterior.centre)
    notes->text[count++] = "The intercept is that at the columns' means, where its prior applies.";
  for (size_t k = GKL_PRIOR_DOMINATES; k < GKL_VERDICTS; k++)
    if (occurs[k])
      notes->text[count++] = gkl_format(context, "\"%s\": %s.", WORDS[k][0], WORDS[k][1]);
  notes->rows = count;
  gkl_set(context, result, "notes", notes);
  return result;
}
