#include "report/cautions.h"
#include "api/operations.h"
#include "linalg/blas.h"
#include "predict/covariance.h"
#include "predict/goodness.h"
#include "report/fitted.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_math.h>
#include <string.h>

/* Both must hold: sds too small by a tenth, and less than this chance of it under the family. */
static const double LEAST_RATIO = 1.2, MOST_CHANCE = 0.005;
/* The share of a coefficient's posterior variance that its prior must account for. */
static const double LEAST_PRIOR_SHARE = 0.95;
/* With more coefficients, each is judged alone, as their covariance would slow the summary. */
enum { MOST_JUDGED_JOINTLY = 300 };

/* Under the gamma distribution that has the statistic's mean and variance. */
static double chance_of_more(gkl_pearson pearson, double df) {
  const double scale = pearson.variance / pearson.count;
  return gsl_cdf_gamma_Q(pearson.statistic, df / scale, scale);
}

static bool is_overdispersed(gkl_pearson pearson, double df) {
  return pearson.statistic > LEAST_RATIO * df && chance_of_more(pearson, df) < MOST_CHANCE;
}

static bool has_fixed_dispersion(const gkl_value *fit, const gkl_likelihood *likelihood) {
  return likelihood->is_discrete && !likelihood->aux_name && gkl_has_distribution(likelihood) &&
         !gkl_get(fit, "predictors");
}

/* The rows that the statistic counts bear their share of the parameters. The number of columns
 * bounds the effective number, which costs a pass for the variances. */
static double pearson_df(gkl_context *context, const gkl_fitted *fitted, gkl_pearson pearson,
                         bool is_bound) {
  const double all = gkl_observations(fitted->rows.blocks);
  double parameters = fitted->gp ? all : (double)fitted->posterior->size;
  if (!is_bound && gkl_has_influence(fitted)) parameters = gkl_find_influence(context, fitted).edf;
  return pearson.count * (1 - parameters / all);
}

const gkl_value *gkl_op_dispersion(gkl_context *context, const gkl_value *arguments) {
  const gkl_fitted fitted = gkl_read_fitted(context, arguments);
  const gkl_block *block = fitted.rows.blocks;
  gkl_pearson pearson = {0, 0, 0};
  if (fitted.rows.block_count == 1 && has_fixed_dispersion(fitted.fit, &block->likelihood))
    pearson = gkl_pearson_statistic(block, gkl_fitted_eta(context, &fitted));
  const double df = pearson.count > 0 ? pearson_df(context, &fitted, pearson, false) : 0;
  if (!(df >= 1))
    gkl_fail(context, GKL_UNSUPPORTED, "fit",
             "Overdispersion can be tested only for Poisson counts, or binomial counts of several "
             "trials, with more rows than parameters. For `fit`, plot its residuals.");
  gkl_value *result = gkl_list(context);
  gkl_set_number(context, result, "statistic", pearson.statistic);
  gkl_set_number(context, result, "df", df);
  gkl_set_number(context, result, "ratio", pearson.statistic / df);
  gkl_set_number(context, result, "p", chance_of_more(pearson, df));
  return result;
}

const char *gkl_overdispersion_note(gkl_context *context, const gkl_value *arguments,
                                    const gkl_likelihood *likelihood, double *ratio) {
  const gkl_value *fit = gkl_get(arguments, "fit");
  if (!has_fixed_dispersion(fit, likelihood) || !gkl_get(gkl_get(fit, "data"), "x") ||
      (likelihood->has_trials && !gkl_read_flag(context, fit, "has_weights", false)))
    return NULL;
  const gkl_fitted fitted = gkl_read_fitted(context, arguments);
  const gkl_pearson pearson =
      gkl_pearson_statistic(fitted.rows.blocks, gkl_fitted_eta(context, &fitted));
  double df = pearson_df(context, &fitted, pearson, true);
  if (pearson.count == 0 || (df >= 1 && !is_overdispersed(pearson, df))) return NULL;
  df = pearson_df(context, &fitted, pearson, false);
  if (!(df >= 1 && is_overdispersed(pearson, df))) return NULL;
  *ratio = pearson.statistic / df;
  return gkl_format(context,
                    "The counts are overdispersed: their variance is %.3g times what the %s family "
                    "allows, so the intervals are too narrow. Use the family %s.",
                    *ratio, likelihood->name, likelihood->has_trials ? "betabinomial" : "negbin");
}

/* The precision of each independent prior: for one that is not normal, its mean curvature under the
 * coefficient's Gaussian. */
static double prior_precision(gkl_context *context, const gkl_prior *prior, size_t j, double mean,
                              double variance) {
  const double precision = 1 / gsl_pow_2(prior->scale[j]);
  /* A scale that was learned is itself the data's verdict. */
  if (!(precision > 0) || gkl_has_unknown_scale(prior, j)) return 0;
  if (prior->kind[j] == GKL_PRIOR_NORMAL) return precision;
  const bool is_student = prior->kind[j] == GKL_PRIOR_STUDENT;
  const gkl_likelihood site = gkl_named_likelihood(context, is_student ? "student" : "laplace",
                                                   is_student ? prior->df[j] : 0.5, 1);
  double zero = 0, value, slope, curvature;
  mean = (mean - prior->location[j]) / prior->scale[j];
  variance *= precision;
  gkl_site_expected(&site, (gkl_response){.count = 1, .y = &zero}, &mean, &variance,
                    (gkl_site_terms){&value, &slope, &curvature});
  return precision * curvature;
}

/* With P the prior's precision and H the data's, S = S P S + S H S. The prior's share of the
 * variance of a' w is then a' S P S a / a' S a, which is near 1 also for aliased columns. */
static void judge_jointly(gkl_context *context, const gkl_posterior *posterior, size_t count,
                          bool *rests) {
  const gkl_prior *prior = &posterior->prior;
  const size_t size = prior->size;
  gkl_posterior centred = *posterior;
  centred.centre = NULL;
  centred.layout = NULL;
  double *cov = gkl_doubles(context, size, size), *precision = gkl_doubles(context, size, 3);
  double *column = precision + size, *image = column + size;
  gkl_coefficient_covariance(context, &centred, cov);
  const double *mean = gkl_mixture_mean(context, posterior), *root = gkl_prior_root(context, prior);
  for (size_t j = 0; j < size; j++)
    precision[j] = root && prior->kind[j] == GKL_PRIOR_NORMAL
                       ? 0
                       : prior_precision(context, prior, j, mean[j], cov[j + j * size]);
  for (size_t j = 0; j < count; j++) {
    const double *centre = j == 0 ? posterior->centre : NULL;
    for (size_t i = 0; i < size; i++) column[i] = cov[i + j * size];
    if (centre) gkl_gemv('N', size, size - 1, -1, cov + size, size, centre + 1, 1, column);
    const double variance = column[j] - (centre ? gkl_dot(size - 1, centre + 1, column + 1) : 0);
    if (root) gkl_gemv('N', size, size, 1, root, size, column, 0, image);
    double part = root ? gkl_dot(size, image, image) : 0;
    for (size_t i = 0; i < size; i++) part += precision[i] * column[i] * column[i];
    rests[j] = part > LEAST_PRIOR_SHARE * variance;
  }
}

const bool *gkl_rests_on_prior(gkl_context *context, const gkl_posterior *posterior, size_t count) {
  const gkl_prior *prior = &posterior->prior;
  bool *rests = gkl_alloc(context, count, sizeof *rests);
  if (prior->size <= MOST_JUDGED_JOINTLY && posterior->factor[0]->has_exact_variances) {
    judge_jointly(context, gkl_uncorrected(posterior), count, rests);
    return rests;
  }
  for (size_t j = 0; j < count; j++) {
    const double variance = gsl_pow_2(posterior->overall_sd[j]);
    rests[j] = !(j == 0 && posterior->centre) &&
               variance * prior_precision(context, prior, j, posterior->overall_mean[j], variance) >
                   LEAST_PRIOR_SHARE;
  }
  return rests;
}
