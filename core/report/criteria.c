/* One number for a whole fit: its log-likelihood with AIC and BIC, R2, and WAIC. */
#include "api/operations.h"
#include "predict/goodness.h"
#include "predict/predictors.h"
#include "report/fitted.h"

#include <math.h>

enum { DEFAULT_DRAWS = 4000, MOST_DRAWS = 1000000000 };

/* Above this posterior variance of a row's log-likelihood, WAIC is unreliable (Vehtari, Gelman and
 * Gabry, 2017). */
static const double MOST_PENALTY = 0.4;

static const double *frequencies(gkl_context *context, gkl_rows rows) {
  double *all = gkl_doubles(context, rows.count, 1);
  for (const gkl_block *block = rows.blocks; block < rows.blocks + rows.block_count; block++)
    for (size_t i = 0; i < block->design.rows; i++)
      all[block->first_site + i] = block->frequency ? block->frequency[i] : 1;
  return all;
}

static double log_likelihood(gkl_context *context, const gkl_fitted *fitted) {
  double value = 0, error;
  if (fitted->joint) {
    gkl_total_and_error(fitted->rows.count, gkl_joint_at_mean(context, fitted, GKL_OF_LOG_LIK),
                        frequencies(context, fitted->rows), &value, &error);
    return value;
  }
  const double *eta = gkl_fitted_eta(context, fitted);
  for (size_t b = 0; b < fitted->rows.block_count; b++) {
    const gkl_block block = gkl_fitted_block(fitted, b);
    const bool is_free = fitted->gp
                             ? fitted->family_unknowns > 0
                             : gkl_aux_of(fitted->posterior, fitted->rows.blocks + b) != NULL;
    value += gkl_log_likelihood(context, &block, eta + block.first_site, is_free);
  }
  return value;
}

/* The sum of the leverages. Where those are lacking or dear, coefficients under a fixed prior count
 * in full. */
static double effective_coefficients(gkl_context *context, const gkl_fitted *fitted) {
  if (gkl_has_influence(fitted)) return gkl_find_influence(context, fitted).edf;
  if (!fitted->joint || !gkl_learns_prior(fitted)) return (double)fitted->posterior->size;
  const gkl_loo loo = gkl_joint_loo(context, fitted->posterior, fitted->joint);
  double sum = 0;
  for (size_t i = 0; i < loo.rows; i++) sum += fmax(loo.weights[i], 1) * loo.leverage[i];
  return sum;
}

/* At the posterior mean of eta, with the effective number of parameters. BIC stands for the
 * evidence of a model whose priors are fixed and vague, so it is missing for one that learns them.
 */
const gkl_value *gkl_op_loglik(gkl_context *context, const gkl_value *arguments) {
  const gkl_fitted fitted = gkl_read_fitted(context, arguments);
  const double value = log_likelihood(context, &fitted);
  double count = 0;
  for (size_t b = 0; b < fitted.rows.block_count; b++)
    count += gkl_observations(fitted.rows.blocks + b);
  const double edf = fmin(effective_coefficients(context, &fitted), count);
  const double df = edf + (double)fitted.family_unknowns;
  gkl_value *result = gkl_list(context);
  gkl_set_number(context, result, "loglik", value);
  gkl_set_number(context, result, "df", df);
  gkl_set_number(context, result, "df_residual", count - edf);
  gkl_set_number(context, result, "nobs", count);
  gkl_set_number(context, result, "aic", 2 * (df - value));
  gkl_set_number(context, result, "bic",
                 gkl_learns_prior(&fitted) ? gkl_missing() : df * log(count) - 2 * value);
  return result;
}

typedef struct {
  const gkl_block *block;
  double *r2;
} r2_draws;

static void add_r2(gkl_context *context, void *data, size_t first, size_t draws,
                   const double *values) {
  const r2_draws *self = data;
  gkl_bayes_r2(context, self->block, draws, values, self->r2 + first);
}

/* `r2` and `rmse` are about the posterior mean response, and `draws` are `n` of the Bayesian R2. */
const gkl_value *gkl_op_r2(gkl_context *context, const gkl_value *arguments) {
  const gkl_fitted fitted = gkl_read_fitted(context, arguments);
  const size_t count = gkl_read_count(context, arguments, "n", 0, MOST_DRAWS, 0);
  if (fitted.rows.block_count > 1)
    gkl_fail(context, GKL_UNSUPPORTED, "fit",
             "R2 needs one response, but `fit` has several blocks of sites. Use gkl_loo.");
  if (fitted.joint && fitted.posterior->layout->categories > 0)
    gkl_fail(context, GKL_UNSUPPORTED, "fit",
             "R2 needs a response that is a number, but that of `fit` is a category. Use gkl_loo.");
  if (fitted.rows.blocks->response.censoring)
    gkl_fail(context, GKL_UNSUPPORTED, "fit",
             "R2 needs every response, but those of `fit` are censored. Use gkl_loo.");
  double rmse;
  const double share =
      gkl_explained_share(fitted.rows.blocks, gkl_fitted_response(context, &fitted), &rmse);
  if (isnan(share))
    gkl_fail(context, GKL_DOMAIN, "fit", "The responses of `fit` are all equal, so it has no R2.");
  gkl_require_memory(context, (double)count, "n", "Ask for fewer draws.");
  gkl_value *result = gkl_list(context);
  gkl_set_number(context, result, "r2", share);
  gkl_set_number(context, result, "rmse", rmse);
  r2_draws draws = {fitted.rows.blocks, gkl_set_vector(context, result, "draws", count)};
  if (count > 0) gkl_visit_draws(context, &fitted, GKL_DRAW_RESPONSE, count, add_r2, &draws);
  return result;
}

static void add_waic(gkl_context *context, void *sums, size_t first, size_t draws,
                     const double *values) {
  (void)context, (void)first;
  gkl_add_waic_draws(sums, draws, values);
}

/* `pointwise` has each row's elpd and penalty, and `estimates` their totals beside the errors. */
const gkl_value *gkl_op_waic(gkl_context *context, const gkl_value *arguments) {
  const gkl_fitted fitted = gkl_read_fitted(context, arguments);
  const size_t rows = fitted.rows.count;
  gkl_waic_sums sums = gkl_new_waic_sums(context, rows);
  gkl_visit_draws(context, &fitted, GKL_DRAW_LOG_LIK,
                  gkl_read_count(context, arguments, "n", 2, MOST_DRAWS, DEFAULT_DRAWS), add_waic,
                  &sums);
  gkl_value *result = gkl_list(context);
  double *terms = gkl_set_matrix(context, result, "pointwise", rows, 2);
  double *total = gkl_set_matrix(context, result, "estimates", 2, 2), doubtful = 0;
  const double *copies = frequencies(context, fitted.rows);
  gkl_waic_terms(&sums, terms, terms + rows);
  for (size_t k = 0; k < 2; k++)
    gkl_total_and_error(rows, terms + k * rows, copies, total + k, total + 2 + k);
  gkl_set_number(context, result, "waic", -2 * total[0]);
  gkl_set_view(context, result, "frequency", copies, rows);
  for (size_t i = 0; i < rows; i++) doubtful += terms[rows + i] <= MOST_PENALTY ? 0 : copies[i];
  if (doubtful > 0)
    gkl_warn(context, "unreliable",
             "WAIC is unreliable for %g of the observations, whose log-likelihood has a posterior "
             "variance over %g. Use gkl_loo.",
             doubtful, MOST_PENALTY);
  return result;
}
