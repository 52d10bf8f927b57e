/* The sensitivity of a fit to its prior, as a table with notes. */
#include "audit/sensitivity.h"
#include "api/operations.h"
#include "audit/sensitivity_terms.h"
#include "model/penalty.h"
#include "posterior/rivals.h"
#include "record/record.h"
#include "report/priors.h"

#include <math.h>
#include <string.h>

static const char *const WORDS[GKL_VERDICTS][2] = {
    {"data dominate", NULL},
    {"priors dominate jointly",
     "its prior and others pin a direction that the data leave loose, so "
     "removing one alone shows little. Report them with the result"},
    {"prior dominates", "the prior holds most of the information, or moves the posterior by an sd "
                        "or more. Report it with the result"},
    {"joint conflict", "along one direction, the data point to values that its prior and others "
                       "together all but rule out. Check their locations and units"},
    {"conflict",
     "the data point to values that the prior all but rules out. Check its location and units"},
    {"not identified", "the data cannot pin it down, as its column is zero or a "
                       "combination of others"}};

static const char *const COLUMN_NAMES[] = {"lik_mean", "lik_sd",     "kl",   "d_mean",
                                           "d_sd",     "d_evidence", "mean", "sd"};
enum { COLUMNS = sizeof COLUMN_NAMES / sizeof *COLUMN_NAMES };

enum { SHOWN_DIRECTIONS = 5, SHOWN_MEMBERS = 6 }; /* to keep the notes readable */

static const char *describe(gkl_context *context, const gkl_direction *direction,
                            const char *const *names) {
  const char *steps = gkl_format(context, "%s by 1", names[direction->members[0]]);
  for (size_t k = 1; k < direction->count && k < SHOWN_MEMBERS; k++)
    steps = gkl_format(context, "%s, %s by %.3g", steps, names[direction->members[k]],
                       direction->step[k] / direction->step[0]);
  if (direction->count > SHOWN_MEMBERS)
    steps = gkl_format(context, "%s, and %zu more", steps, direction->count - SHOWN_MEMBERS);
  return gkl_format(
      context, "Along the direction that moves %s, the priors hold %.0f%% of the precision%s.",
      steps, 100 * direction->share,
      isfinite(direction->shift)
          ? gkl_format(context, " and shift the posterior by %.3g of its sds", direction->shift)
          : "");
}

/* Writes a note for each direction behind a verdict, and returns their number. */
static size_t note_directions(gkl_context *context, const gkl_posterior *posterior,
                              const gkl_sensitivity_row *rows, const char **notes) {
  size_t count = 0;
  for (size_t j = 0; j < gkl_population_size(posterior); j++) {
    size_t first = 0;
    while (rows[first].direction != rows[j].direction) first++;
    if (!rows[j].direction || first < j) continue;
    if (count == SHOWN_DIRECTIONS) {
      notes[count] = "There are more such directions.";
      return count + 1;
    }
    notes[count++] = describe(context, rows[j].direction, posterior->names);
  }
  return count;
}

static void require_fixed_scales(gkl_context *context, const gkl_model *model) {
  for (const gkl_block *block = model->blocks; block < model->blocks + model->block_count; block++)
    if (block->penalty || (block->is_prior && block->spread))
      gkl_fail(
          context, GKL_UNSUPPORTED, "fit",
          "`fit` has a penalty, or a prior whose scale is learned, so its coefficients have no "
          "prior scales of their own to vary. gkl_hyper shows how well the data fix a scale.");
}

/* The population-level coefficients, and then the terms' sds. Sets `names` to theirs. */
static const gkl_sensitivity_row *
multilevel_rows(gkl_context *context, const gkl_posterior *posterior, const gkl_value **names) {
  const size_t hypers = gkl_terms_hyper_count(&posterior->terms);
  size_t count = gkl_population_size(posterior);
  gkl_sensitivity_row *rows = gkl_alloc(context, count + hypers, sizeof *rows);
  gkl_value *all = gkl_strings(context, count + hypers);
  if (count > 0)
    memcpy(rows, gkl_population_sensitivity(context, gkl_uncorrected(posterior)),
           count * sizeof *rows);
  for (size_t j = 0; j < count; j++) all->text[j] = posterior->names[j];
  for (size_t h = posterior->hyper_count - hypers; h < posterior->hyper_count; h++) {
    if (posterior->hyper[h].about.power == 0) continue;
    all->text[count] = gkl_hyper_label(context, &posterior->hyper[h].about);
    rows[count++] = gkl_sd_sensitivity(context, posterior->hyper + h);
  }
  all->rows = count;
  *names = all;
  return rows;
}

const gkl_value *gkl_op_sensitivity(gkl_context *context, const gkl_value *arguments) {
  const gkl_posterior posterior = gkl_read_posterior(context, arguments);
  const gkl_value *fit = gkl_get(arguments, "fit");
  gkl_model *model = gkl_model_of(context, fit, &posterior);
  if (!posterior.factor[0]->has_exact_variances)
    gkl_fail(context, GKL_UNSUPPORTED, "fit",
             "`fit` has a %s covariance, which understates the variances that show how much the "
             "prior matters. Fit it again with `covariance` = \"full\".",
             gkl_word_at(context, GKL_COVARIANCE_NAMES, posterior.settings.covariance));
  require_fixed_scales(context, model);
  const gkl_value *names = gkl_get(fit, "names");
  const bool has_terms = posterior.terms.size > 0;
  const gkl_sensitivity_row *rows =
      has_terms ? multilevel_rows(context, &posterior, &names)
                : gkl_sensitivity(context, gkl_heaviest_mode(context, gkl_uncorrected(&posterior)),
                                  model);

  const size_t size = names->rows;
  gkl_value *result = gkl_list(context), *verdicts = gkl_strings(context, size);
  gkl_set_string(context, result, "kind", "sensitivity");
  gkl_set(context, result, "term", names);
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

  gkl_value *notes = gkl_strings(context, GKL_VERDICTS + SHOWN_DIRECTIONS + 5);
  size_t count = 0;
  notes->text[count++] = "Derivatives are by the log of each coefficient's own prior scale.";
  if (has_terms)
    notes->text[count++] = "The rows of the sds show how each answers the scale of its own prior.";
  if (posterior.uncorrected && !has_terms)
    notes->text[count++] = "The figures are those of the Gaussian, before its correction.";
  if (posterior.mode && !has_terms)
    notes->text[count++] = "The posterior has several modes. This is the audit of the heaviest.";
  if (posterior.centre)
    notes->text[count++] = "The intercept is that at the columns' means, where its prior applies.";
  for (size_t k = GKL_DATA_DOMINATE + 1; k < GKL_VERDICTS; k++)
    if (occurs[k])
      notes->text[count++] = gkl_format(context, "\"%s\": %s.", WORDS[k][0], WORDS[k][1]);
  notes->rows = count + note_directions(context, &posterior, rows, notes->text + count);
  gkl_set(context, result, "notes", notes);
  return result;
}
