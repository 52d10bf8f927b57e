/* Predictions and residuals of a saved fit. */
#include "api/operations.h"
#include "predict/noise.h"
#include "predict/prediction.h"
#include "predict/rows.h"

#include <math.h>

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

static gkl_prediction predict(gkl_context *context, const gkl_value *arguments,
                              const gkl_posterior *posterior, gkl_rows rows) {
  gkl_prediction prediction =
      gkl_new_prediction(context, arguments, &rows.blocks->likelihood, rows.count);
  bool is_linear = true;
  for (size_t b = 0; prediction.type != GKL_PREDICT_LINK && b < rows.block_count; b++)
    is_linear = is_linear && rows.blocks[b].likelihood.link_kind == GKL_LINK_IDENTITY;
  gkl_visit_marginals(context, posterior, rows, !is_linear || prediction.se || prediction.bounds,
                      predict_run, &prediction);
  return prediction;
}

const gkl_value *gkl_op_predict(gkl_context *context, const gkl_value *arguments) {
  const gkl_posterior posterior = gkl_read_posterior(context, arguments);
  return predict(context, arguments, &posterior, gkl_asked_rows(context, arguments, &posterior))
      .result;
}

/* y log(y / mu) - (y - mu) */
static double count_gap(double y, double mu) { return y > 0 ? y * log(y / mu) - (y - mu) : mu; }

/* Twice the log-likelihood that one trial loses against a mean of y. As in glm(), a dispersion is
 * left out. */
static double unit_deviance(const gkl_likelihood *likelihood, double y, double mu) {
  if (likelihood->link_kind == GKL_LINK_BINARY)
    return 2 * (count_gap(y, mu) + count_gap(1 - y, 1 - mu));
  if (likelihood->link_kind != GKL_LINK_LOG) return (y - mu) * (y - mu);
  if (!gkl_is_discrete(likelihood)) return 2 * count_gap(1, y / mu);
  const double size = likelihood->aux;
  if (isnan(size)) return 2 * count_gap(y, mu);
  return 2 * (count_gap(y, mu) + (y - mu) - (y + size) * log1p((y - mu) / (mu + size)));
}

static double unit_variance(const gkl_likelihood *likelihood, double mu) {
  if (!gkl_is_discrete(likelihood)) return likelihood->link_kind == GKL_LINK_LOG ? mu * mu : 1;
  const gkl_noise noise = gkl_noise_of(likelihood);
  return mu * (noise.linear + noise.square * mu);
}

void gkl_residuals(gkl_context *context, const gkl_value *arguments,
                   const gkl_likelihood *likelihood, gkl_response response, const double *frequency,
                   double *residual) {
  enum { DEVIANCE, PEARSON, RESPONSE };
  const int type =
      gkl_read_choice(context, arguments, "type", "deviance pearson response", DEVIANCE);
  if (likelihood->calls_host && type != RESPONSE)
    gkl_fail(context, GKL_UNSUPPORTED, "type",
             "A custom family has no deviance and no variance. Ask for the `type` \"response\".");
  for (size_t i = 0; i < response.count; i++) {
    const double weight = response.weights ? response.weights[i] : 1;
    const double trials = likelihood->has_precisions ? 1 : weight;
    const double mu = residual[i], y = trials > 0 ? response.y[i] / trials : 0;
    const double count = weight * (frequency ? frequency[i] : 1);
    residual[i] = y - mu;
    if (type == RESPONSE || y == mu) continue;
    const double size = type == DEVIANCE ? fmax(0, unit_deviance(likelihood, y, mu))
                                         : (y - mu) * (y - mu) / unit_variance(likelihood, mu);
    residual[i] = count > 0 ? copysign(sqrt(count * size), y - mu) : 0;
  }
}

/* About the posterior mean of the response, with `aux` at its median. */
const gkl_value *gkl_op_residuals(gkl_context *context, const gkl_value *arguments) {
  const gkl_posterior posterior = gkl_read_posterior(context, arguments);
  const gkl_value *fit = gkl_get(arguments, "fit");
  const gkl_rows rows = gkl_own_rows(context, fit, &posterior);
  gkl_value *request = gkl_list(context);
  gkl_set_string(context, request, "type", "response");
  const gkl_prediction fitted = predict(context, request, &posterior, rows);
  for (const gkl_block *block = rows.blocks; block < rows.blocks + rows.block_count; block++) {
    gkl_likelihood likelihood = block->likelihood;
    if (likelihood.aux_name && isnan(likelihood.aux))
      likelihood.aux = gkl_hyper_quantile(gkl_unknown_aux(&posterior), 0.5);
    gkl_residuals(context, arguments, &likelihood, block->response, block->frequency,
                  fitted.fit + block->first_site);
  }
  return gkl_get(fitted.result, "fit");
}

/* The fit's own responses, as counts or numbers, with their weights and frequencies. */
const gkl_value *gkl_op_observed(gkl_context *context, const gkl_value *arguments) {
  const gkl_posterior posterior = gkl_read_posterior(context, arguments);
  const gkl_rows rows = gkl_own_rows(context, gkl_get(arguments, "fit"), &posterior);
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
