/* Predictions, residuals and other numbers of a saved fit. */
#include "api/operations.h"
#include "api/predictors.h"
#include "predict/covariance.h"
#include "predict/group_loo.h"
#include "record/rows.h"
#include "report/fitted.h"
#include "report/loo.h"
#include "request/prediction.h"

#include <math.h>
#include <string.h>

static void predict_run(gkl_context *context, void *data, const gkl_block *block, size_t first,
                        const gkl_marginals *marginals) {
  gkl_prediction part = *(const gkl_prediction *)data;
  if (part.bounds_observation) gkl_require_observations(context, &block->likelihood);
  part.fit += block->first_site;
  if (part.se) part.se += block->first_site;
  if (part.bounds) part.bounds += block->first_site;
  part.weights = part.weights ? part.weights + block->first_site : block->response.weights;
  gkl_predict_rows(context, &part, marginals, first);
}

static void predict(gkl_context *context, const gkl_posterior *posterior, gkl_rows rows,
                    gkl_prediction prediction) {
  bool is_linear = true;
  for (size_t b = 0; prediction.type != GKL_PREDICT_LINK && b < rows.block_count; b++)
    is_linear = is_linear && rows.blocks[b].likelihood.scales.in_units_of_y;
  /* The nodes of a sampled posterior already have its means and variances. */
  gkl_posterior needed = *posterior;
  if (is_linear && !prediction.bounds) needed.sample = NULL;
  gkl_visit_marginals(context, &needed, rows, !is_linear || prediction.se || prediction.bounds,
                      predict_run, &prediction);
}

const gkl_value *gkl_op_predict(gkl_context *context, const gkl_value *arguments) {
  const gkl_posterior posterior = gkl_read_posterior(context, arguments);
  if (posterior.layout) return gkl_predict_with_predictors(context, arguments, &posterior);
  const gkl_rows rows = gkl_asked_rows(context, arguments, &posterior);
  const gkl_prediction prediction =
      gkl_new_prediction(context, arguments, &rows.blocks->likelihood, rows.count);
  predict(context, &posterior, rows, prediction);
  return prediction.result;
}

/* About the posterior mean of the response, with `aux` at its median. */
const gkl_value *gkl_op_residuals(gkl_context *context, const gkl_value *arguments) {
  const gkl_fitted fitted = gkl_read_fitted(context, arguments);
  if (fitted.joint)
    return gkl_residuals_with_predictors(context, arguments, fitted.posterior, fitted.joint);
  const gkl_value *result = gkl_vector(context, fitted.rows.count);
  if (fitted.posterior)
    predict(context, fitted.posterior, fitted.rows,
            (gkl_prediction){GKL_PREDICT_RESPONSE, .rows = result->rows, .fit = result->real});
  else
    memcpy(result->real, gkl_fitted_response(context, &fitted), fitted.rows.count * sizeof(double));
  for (size_t b = 0; b < fitted.rows.block_count; b++) {
    const gkl_block block = gkl_fitted_block(&fitted, b);
    gkl_residuals(context, arguments, &block.likelihood, block.response, block.frequency,
                  result->real + block.first_site);
  }
  return result;
}

/* The fit's own responses, as counts or numbers, with their weights and frequencies. */
const gkl_value *gkl_op_observed(gkl_context *context, const gkl_value *arguments) {
  const gkl_rows rows = gkl_read_fitted(context, arguments).rows;
  gkl_value *result = gkl_list(context);
  double *y = gkl_set_vector(context, result, "y", rows.count);
  double *weights = gkl_set_vector(context, result, "weights", rows.count);
  double *frequency = gkl_set_vector(context, result, "frequency", rows.count);
  for (const gkl_block *block = rows.blocks; block < rows.blocks + rows.block_count; block++)
    for (size_t i = 0; i < block->design.rows; i++) {
      *y++ = block->response.y[i];
      *weights++ = block->response.weights ? block->response.weights[i] : 1;
      *frequency++ = block->frequency ? block->frequency[i] : 1;
    }
  return result;
}

const gkl_value *gkl_op_vcov(gkl_context *context, const gkl_value *arguments) {
  const gkl_posterior posterior = gkl_read_posterior(context, arguments);
  const size_t size = gkl_population_size(&posterior);
  /* The host may copy the result. */
  gkl_require_memory(context, 2 * (double)size * (double)size, "fit",
                     "For this many coefficients, use their sds or draws.");
  gkl_value *result = gkl_matrix(context, size, size);
  gkl_coefficient_covariance(context, &posterior, result->real);
  return result;
}

static void leave_run_out(gkl_context *context, void *loo, const gkl_block *block, size_t first,
                          const gkl_marginals *marginals) {
  gkl_loo_rows(context, loo, marginals, gkl_response_rows(block->response, first, marginals->rows),
               block->frequency ? block->frequency + first : NULL, block->first_site + first);
}

static const gkl_value *leave_groups_out(gkl_context *context, const gkl_posterior *posterior,
                                         const gkl_block *block, const char *name) {
  const gkl_terms *terms = &posterior->terms;
  const char *known = "";
  for (size_t g = 0; g < terms->group_count; g++) {
    const gkl_group *group = &terms->groups[g];
    if (strcmp(group->name, name) == 0) {
      if (!posterior->factor[0]->solve)
        gkl_fail(context, GKL_DOMAIN, "fit", "`fit` is damaged: its groups lack a sparse factor.");
      const gkl_loo loo = gkl_group_loo(context, posterior, block, g);
      return gkl_loo_result(context, &loo, group);
    }
    if (g == 0 || strcmp(group->name, group[-1].name) != 0)
      known = gkl_format(context, "%s%s%.60s", known, g ? ", " : "", group->name);
  }
  gkl_fail(context, GKL_DOMAIN, "group", "`group` names \"%.100s\", but the fit has %s%s.", name,
           *known ? "only these groups: " : "no group term", known);
}

const gkl_value *gkl_op_loo(gkl_context *context, const gkl_value *arguments) {
  const gkl_posterior posterior = gkl_read_posterior(context, arguments);
  if (posterior.layout) return gkl_loo_with_predictors(context, arguments, &posterior);
  const gkl_value *fit = gkl_get(arguments, "fit");
  if (!posterior.factor[0]->has_exact_variances)
    gkl_fail(context, GKL_UNSUPPORTED, "fit",
             "Leave-one-out needs a full `covariance`: a structured one has no cavities to read.");
  const gkl_rows rows = gkl_own_rows(context, fit, &posterior);
  const char *group = gkl_read_string(context, arguments, "group", NULL);
  if (group) return leave_groups_out(context, gkl_uncorrected(&posterior), rows.blocks, group);
  gkl_loo loo =
      gkl_new_loo(context, rows.count, posterior.settings.control.method, posterior.ep_power);
  gkl_visit_marginals(context, gkl_uncorrected(&posterior), rows, true, leave_run_out, &loo);
  return gkl_loo_result(context, &loo, NULL);
}
