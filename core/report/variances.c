/* The variance of a multilevel model's linear predictor, by source (Nakagawa, Johnson and
 * Schielzeth, 2017), with every hyperparameter at its median. */
#include "api/operations.h"
#include "posterior/marginal.h"
#include "report/fitted.h"
#include "sites/family.h"

#include <gsl/gsl_math.h>
#include <string.h>

/* The mean over the observations of z' Sigma z, for one term. */
static double term_variance(gkl_context *context, const gkl_posterior *posterior,
                            const gkl_block *block, size_t g) {
  const gkl_group_layout layout = posterior->terms.groups[g].layout;
  const size_t width = layout.width, count = gkl_group_hyper_count(posterior->terms.groups + g);
  double *value = gkl_doubles(context, count, 1), total = 0;
  for (size_t j = 0; j < count; j++)
    value[j] = gkl_hyper_quantile(gkl_group_hyper(posterior, g) + j, 0.5);
  const gkl_design *design = &block->design;
  for (size_t i = 0; i < design->rows; i++) {
    size_t at = design->row_start[i];
    while (at < design->row_start[i + 1] && (size_t)design->col_index[at] < layout.first) at++;
    if (at + width > design->row_start[i + 1]) continue;
    const double *z = design->nonzero + at, *cor = value + width;
    double sum = 0;
    for (size_t j = 0; j < width; j++)
      for (size_t k = j; k < width; k++)
        sum += (k == j ? 1 : 2 * *cor++) * z[j] * value[j] * z[k] * value[k];
    total += (block->frequency ? block->frequency[i] : 1) * sum;
  }
  return total / gkl_observations(block);
}

/* On the scale of the link: of the noise, of a binary outcome's latent variable, or of the
 * lognormal that has the moments of a response at the responses' mean. NaN if there is none. */
static double residual_variance(gkl_context *context, const gkl_block *block) {
  const gkl_likelihood likelihood = gkl_at_precision(&block->likelihood, gkl_mean_precision(block));
  if (!gkl_has_distribution(&likelihood)) return NAN;
  const gkl_noise noise = gkl_noise_of(&likelihood);
  if (likelihood.scales.in_units_of_y) return noise.dispersion;
  if (gkl_is_binary(likelihood)) return likelihood.family->link->latent_variance;
  if (!likelihood.scales.is_log_rate || block->response.censoring) return NAN;
  double mean, sd;
  gkl_column_moments(context, &(gkl_design){block->response.count, 1, .dense = block->response.y},
                     block->frequency, &mean, &sd);
  return log1p(noise.dispersion * gkl_variance_function(noise, mean) / (mean * mean));
}

/* `fixed` is that of the population-level part and the smooths, and `groups` has each term's. */
const gkl_value *gkl_op_variances(gkl_context *context, const gkl_value *arguments) {
  const gkl_fitted fitted = gkl_read_fitted(context, arguments);
  const gkl_posterior *posterior = fitted.posterior;
  if (!posterior || posterior->terms.group_count == 0)
    gkl_fail(context, GKL_UNSUPPORTED, "fit", "`fit` has no group terms to share its variance.");
  gkl_block block = gkl_fitted_block(&fitted, 0);
  const double residual = fitted.joint ? NAN : residual_variance(context, &block);
  if (!isfinite(residual))
    gkl_fail(context, GKL_UNSUPPORTED, "fit",
             "The family of `fit` has no residual variance on the scale of its link. The groups' "
             "sds are in gkl_hyper.");
  double *w = gkl_mixture_mean(context, posterior), mean, sd, random = 0;
  for (size_t j = posterior->terms.groups->layout.first; j < posterior->size; j++) w[j] = 0;
  const size_t rows = block.design.rows;
  double *eta = gkl_doubles(context, rows, 1);
  block.offset = NULL;
  gkl_linear_predictors(context, &block, 0, rows, 1, w, eta);
  gkl_column_moments(context, &(gkl_design){rows, 1, .dense = eta}, block.frequency, &mean, &sd);
  gkl_value *result = gkl_list(context);
  double *groups = gkl_set_vector(context, result, "groups", posterior->terms.group_count);
  for (size_t g = 0; g < posterior->terms.group_count; g++)
    random += groups[g] = term_variance(context, posterior, &block, g);
  const double fixed = sd * sd, total = fixed + random + residual;
  gkl_set_number(context, result, "fixed", fixed);
  gkl_set_number(context, result, "random", random);
  gkl_set_number(context, result, "residual", residual);
  gkl_set_number(context, result, "icc", random / (random + residual));
  gkl_set_number(context, result, "r2_marginal", fixed / total);
  gkl_set_number(context, result, "r2_conditional", (fixed + random) / total);
  return result;
}
