/* Writing the record of a fit. */
#include "posterior/posterior.h"

#include <math.h>
#include <string.h>

static const double NEGLIGIBLE_WEIGHT = 1e-8;

static void record_nodes(gkl_context *context, const gkl_mixture *mixture, gkl_posterior *posterior,
                         gkl_value *record) {
  const size_t size = posterior->size;
  const gkl_node *kept[GKL_MOST_NODES];
  size_t count = 0;
  double total = 0;
  for (const gkl_node *node = mixture->nodes; node < mixture->nodes + mixture->count; node++) {
    if (node->weight < NEGLIGIBLE_WEIGHT) continue;
    kept[count++] = node;
    total += node->weight;
  }
  double *weight = gkl_set_vector(context, record, "weight", count);
  double *aux = gkl_set_vector(context, record, "aux", count);
  double *mean = gkl_set_matrix(context, record, "mean", size, count);
  gkl_value *factors = gkl_list(context);
  for (size_t k = 0; k < count; k++) {
    weight[k] = kept[k]->weight / total;
    aux[k] = kept[k]->aux;
    memcpy(mean + k * size, kept[k]->mean, size * sizeof *mean);
    gkl_set(context, factors, NULL, kept[k]->factor);
  }
  gkl_set(context, record, "factor", factors);
  posterior->factor = gkl_read_factors(context, record, size);
  posterior->count = count;
  posterior->weight = weight;
  posterior->mean = mean;
}

static void record_moments(gkl_context *context, const gkl_posterior *posterior, gkl_value *fit) {
  const size_t size = posterior->size;
  double *mean = memset(gkl_set_vector(context, fit, "mean", size), 0, size * sizeof *mean);
  double *sd = memset(gkl_set_vector(context, fit, "sd", size), 0, size * sizeof *sd);
  double *means = gkl_doubles(context, size, posterior->count);
  double *variance = gkl_doubles(context, size, 1);
  for (size_t k = 0; k < posterior->count; k++) {
    gkl_node_moments(context, posterior, k, means + k * size, variance);
    for (size_t j = 0; j < size; j++) {
      mean[j] += posterior->weight[k] * means[j + k * size];
      sd[j] += posterior->weight[k] * variance[j];
    }
  }
  for (size_t j = 0; j < size; j++) {
    for (size_t k = 0; k < posterior->count; k++)
      sd[j] += posterior->weight[k] * pow(means[j + k * size] - mean[j], 2);
    sd[j] = sqrt(sd[j]);
    if (!isfinite(mean[j] + sd[j]) || sd[j] == 0)
      gkl_fail(context, GKL_NUMERIC, "x",
               "Coefficient %zu is beyond double precision. Rescale its column of `x`.", j + 1);
  }
}

static void record_aux(gkl_context *context, const gkl_mixture *mixture, double rate,
                       gkl_value *fit) {
  gkl_value *table = gkl_list(context);
  gkl_set(context, table, "value", gkl_view(context, mixture->aux_grid, GKL_AUX_POINTS, 1));
  gkl_set(context, table, "cdf", gkl_view(context, mixture->aux_cdf, GKL_AUX_POINTS, 1));
  gkl_set(context, fit, "aux_posterior", table);
  gkl_set_number(context, fit, "aux", gkl_aux_quantile(context, fit, 0.5));
  double *interval = gkl_set_vector(context, fit, "aux_interval", 2);
  interval[0] = gkl_aux_quantile(context, fit, 0.025);
  interval[1] = gkl_aux_quantile(context, fit, 0.975);
  gkl_set(context, fit, "prior_spread", gkl_spread_prior_record(context, rate));
}

gkl_value *gkl_fit_form(gkl_form *form, const gkl_settings *settings, const gkl_prior *prior,
                        gkl_spread_prior spread_prior, const gkl_value *names) {
  gkl_context *context = form->context;
  const gkl_model *model = form->model;
  gkl_loop *loop = gkl_new_loop(form, settings->control);
  const gkl_mixture *mixture = gkl_fit_mixture(loop, spread_prior);
  if (!isfinite(mixture->log_evidence))
    gkl_fail(context, GKL_NUMERIC, "y", "The likelihood of `y` is beyond double precision.");

  const gkl_design *design = &model->blocks->design;
  gkl_posterior posterior = {.size = model->size, .centre = design->centre};
  gkl_value *fit = gkl_list(context), *record = gkl_list(context);
  if (form->columns) gkl_set(context, record, "columns", form->columns);
  record_nodes(context, mixture, &posterior, record);
  if (design->centre)
    gkl_set(context, record, "centre", gkl_view(context, design->centre, model->size, 1));
  gkl_set(context, record, "adds_intercept", gkl_flag(context, design->adds_intercept));

  gkl_set_string(context, fit, "kind", "fit");
  gkl_set_number(context, fit, "format", GKL_FORMAT);
  gkl_set(context, fit, "names", names);
  record_moments(context, &posterior, fit);
  gkl_set_number(context, fit, "log_evidence",
                 model->is_flat ? gkl_missing() : mixture->log_evidence);
  gkl_set(context, fit, "converged", gkl_flag(context, mixture->converged));
  gkl_set_number(context, fit, "iterations", (double)loop->ascent->iterations);
  gkl_set_string(context, fit, "method",
                 gkl_word_at(context, GKL_METHOD_NAMES, settings->control.method));
  if (loop->power < 1) gkl_set_number(context, fit, "ep_power", loop->power);
  gkl_set_string(context, fit, "covariance",
                 gkl_word_at(context, GKL_COVARIANCE_NAMES, settings->covariance));
  if (settings->width) gkl_set_number(context, fit, "width", (double)settings->width);
  gkl_set(context, fit, "control", gkl_control_record(context, settings->control));
  gkl_set(context, fit, "prior", gkl_prior_record(context, prior));
  const gkl_likelihood *likelihood =
      &(model->spread_block ? model->spread_block : model->blocks)->likelihood;
  if (likelihood->aux_name) {
    gkl_set_string(context, fit, "aux_name", likelihood->aux_name);
    gkl_set_number(context, fit, "aux", likelihood->aux);
  }
  if (model->spread_block) record_aux(context, mixture, spread_prior.rate, fit);
  if (!model->spread_block && settings->control.method == GKL_METHOD_KL) {
    const gkl_ascent *ascent = loop->ascent;
    double *trace = gkl_set_vector(context, fit, "trace", ascent->trace_length);
    const double constant = mixture->log_evidence - ascent->outer.here.evidence;
    for (size_t k = 0; k < ascent->trace_length; k++) trace[k] = ascent->trace[k] + constant;
  }
  double observations = 0;
  for (size_t b = 0; b < model->block_count; b++)
    if (!model->blocks[b].is_prior) observations += gkl_observations(&model->blocks[b]);
  gkl_set_number(context, fit, "nobs", observations);
  gkl_record_row_inputs(context, model->blocks->offset, model->blocks->response.weights, fit);
  gkl_set(context, fit, "posterior", record);
  return fit;
}
