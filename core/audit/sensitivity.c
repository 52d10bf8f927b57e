/* Does the prior matter? A row per coefficient, and its verdict. */
#include "api/operations.h"
#include "audit/sensitivity_response.h"
#include "base/simd.h"

#include <gsl/gsl_cdf.h>

enum { MOST_COEFFICIENTS = 4000 };
/* Prior and data conflict if they differ by what would be three sds under a normal prior. */
static const double CONFLICT_PROBABILITY = 0.0027;
/* The prior dominates if it holds this share of the precision, or changes the posterior by as much
 * as a shift of one sd would. */
static const double DOMINANT_SHARE = 0.5, DOMINANT_KL = 0.5;
/* Below this share of the precision, what the prior leaves over is rounding. */
static const double LEAST_SHARE = 1e-11;

typedef enum { DATA, PRIOR, CONFLICT, UNIDENTIFIED, VERDICTS } verdict;
static const char *const WORDS[VERDICTS][2] = {
    {"data dominate", NULL},
    {"prior dominates", "the prior holds most of the information, or moves the posterior by an sd "
                        "or more. Report it with the result"},
    {"conflict",
     "the data point to values that the prior all but rules out. Check its location and units"},
    {"not identified", "the data cannot pin it down, as its column is zero or a "
                       "combination of others"}};

enum { LIK_MEAN, LIK_SD, KL, D_MEAN, D_SD, D_EVIDENCE, MEAN, SD, COLUMNS };
static const char *const COLUMN_NAMES[COLUMNS] = {"lik_mean", "lik_sd",     "kl",   "d_mean",
                                                  "d_sd",     "d_evidence", "mean", "sd"};

/* Divides the prior out of the posterior's mean and sd. In a sharp conflict, an unknown spread can
 * leave the posterior as wide as the prior; the average over the spread then stands in. */
static void divide_prior(const gkl_response_row *row, bool is_unidentified_site, double *cell) {
  double slope = -row->prior_slope, curvature = 1 / row->variance - row->prior_curvature;
  if (curvature < 0.5 * row->rest_curvature) {
    slope = row->rest_slope;
    curvature = row->rest_curvature;
  }
  const double share = gkl_min(curvature, row->rest_curvature) * row->variance;
  const bool is_bump = share > (is_unidentified_site ? 1e-4 : LEAST_SHARE);
  cell[LIK_MEAN] = is_bump ? row->mean + slope / curvature : gkl_missing();
  cell[LIK_SD] = is_bump ? 1 / sqrt(curvature) : INFINITY;
  cell[KL] = INFINITY;
  if (is_bump)
    gkl_closed("kl_normal", 1, 4,
               (const double *[]){&cell[MEAN], &cell[SD], &cell[LIK_MEAN], &cell[LIK_SD]},
               (double *[]){&cell[KL]});
}

/* The chance of data so far from the prior, with the prior's scale widened by the data's sd. */
static double agreement(const gkl_prior *prior, size_t j, const double *cell) {
  const double distance =
      fabs(cell[LIK_MEAN] - prior->location[j]) / hypot(prior->scale[j], cell[LIK_SD]);
  if (prior->kind[j] == GKL_PRIOR_LAPLACE) return exp(-distance);
  if (prior->kind[j] == GKL_PRIOR_STUDENT) return 2 * gsl_cdf_tdist_Q(distance, prior->df[j]);
  return 2 * gsl_cdf_ugaussian_Q(distance);
}

static verdict fill_row(const gkl_response_row *row, const gkl_prior *prior, size_t j,
                        double *cell) {
  cell[MEAN] = cell[LIK_MEAN] = row->mean;
  cell[SD] = cell[LIK_SD] = sqrt(row->variance);
  if (prior->kind[j] == GKL_PRIOR_FLAT) {
    cell[KL] = cell[D_MEAN] = cell[D_SD] = 0;
    cell[D_EVIDENCE] = gkl_missing();
    return row->is_identified ? DATA : UNIDENTIFIED;
  }
  cell[D_MEAN] = row->d_mean;
  cell[D_SD] = 0.5 * row->d_variance / cell[SD];
  cell[D_EVIDENCE] = row->d_evidence;
  divide_prior(row, !row->is_identified && prior->kind[j] != GKL_PRIOR_NORMAL, cell);
  if (!row->is_identified) return UNIDENTIFIED;
  if (isinf(cell[LIK_SD])) return PRIOR;
  if (agreement(prior, j, cell) < CONFLICT_PROBABILITY) return CONFLICT;
  /* For Gaussian sites these two shares are equal. On separated data only the second is large. */
  const double share = gkl_max(row->prior_curvature * row->variance, cell[D_SD] / cell[SD]);
  return share > DOMINANT_SHARE || cell[KL] > DOMINANT_KL ? PRIOR : DATA;
}

static void require_support(gkl_context *context, const gkl_value *fit,
                            const gkl_posterior *posterior, const gkl_model *model) {
  if (posterior->settings.covariance != GKL_FULL)
    gkl_fail(context, GKL_UNSUPPORTED, "fit",
             "`fit` has a %s covariance, which understates the variances that show how much the "
             "prior matters. Fit it again with `covariance` = \"full\".",
             gkl_word_at(context, GKL_COVARIANCE_NAMES, posterior->settings.covariance));
  const double size = (double)posterior->size;
  if (size > MOST_COEFFICIENTS)
    gkl_fail(
        context, GKL_TOO_LARGE, "fit",
        "`fit` has %zu coefficients. Their sensitivity needs the whole covariance, so the limit "
        "is %d.",
        posterior->size, MOST_COEFFICIENTS);
  double rows = 0;
  for (size_t b = 0; b < model->block_count; b++)
    if (!model->blocks[b].likelihood.is_gaussian) rows += (double)model->blocks[b].design.rows;
  gkl_require_memory(context, rows * (size + 30) + 25 * size * size, "fit",
                     "The sensitivity needs a dense copy of the design.");
  if (!gkl_read_flag(context, fit, "converged", true))
    gkl_warn(context, "convergence", "`fit` did not converge, so its sensitivity may be wrong.");
}

const gkl_value *gkl_op_sensitivity(gkl_context *context, const gkl_value *arguments) {
  const gkl_posterior posterior = gkl_read_posterior(context, arguments);
  const gkl_value *fit = gkl_get(arguments, "fit");
  gkl_model *model = gkl_model_of(context, fit, &posterior);
  require_support(context, fit, &posterior, model);
  const gkl_response_row *rows = gkl_prior_response(context, &posterior, model);

  const size_t size = posterior.size;
  gkl_value *result = gkl_list(context), *verdicts = gkl_strings(context, size);
  gkl_set_string(context, result, "kind", "sensitivity");
  gkl_set(context, result, "term", gkl_get(fit, "names"));
  double *columns[COLUMNS];
  for (size_t k = 0; k < COLUMNS; k++)
    columns[k] = gkl_set_vector(context, result, COLUMN_NAMES[k], size);
  bool occurs[VERDICTS] = {false};
  for (size_t j = 0; j < size; j++) {
    double cell[COLUMNS];
    const verdict found = fill_row(&rows[j], &posterior.prior, j, cell);
    for (size_t k = 0; k < COLUMNS; k++) columns[k][j] = cell[k];
    verdicts->text[j] = WORDS[found][0];
    occurs[found] = true;
  }
  gkl_set(context, result, "verdict", verdicts);

  gkl_value *notes = gkl_strings(context, VERDICTS + 1);
  size_t count = 0;
  notes->text[count++] = "Derivatives are by the log of each coefficient's own prior scale.";
  if (posterior.centre)
    notes->text[count++] = "The intercept is that at the columns' means, where its prior applies.";
  for (size_t k = PRIOR; k < VERDICTS; k++)
    if (occurs[k])
      notes->text[count++] = gkl_format(context, "\"%s\": %s.", WORDS[k][0], WORDS[k][1]);
  notes->rows = count;
  gkl_set(context, result, "notes", notes);
  return result;
}
