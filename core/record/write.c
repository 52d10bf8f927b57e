/* Writing the record of a fit. */
#include "posterior/marginal.h"
#include "record/correction.h"
#include "record/factors.h"
#include "record/predictors.h"
#include "record/record.h"
#include "record/terms.h"

#include <math.h>

gkl_value *gkl_write_cdf_table(gkl_context *context, gkl_cdf_table table) {
  gkl_value *record = gkl_list(context);
  gkl_set_view(context, record, "value", table.value, table.count);
  gkl_set_view(context, record, "cdf", table.cdf, table.count);
  return record;
}

static const gkl_value *write_hyper(gkl_context *context, const gkl_hyper_posterior *hyper,
                                    size_t nodes) {
  gkl_value *record = gkl_list(context);
  gkl_set_string(context, record, "group", hyper->about.group);
  gkl_set_string(context, record, "parameter", hyper->about.name);
  gkl_set_string(context, record, "term", hyper->about.term);
  gkl_set_number(context, record, "power", hyper->about.power);
  if (hyper->about.prior.kind != GKL_PARTIAL_CORRELATION)
    gkl_set(context, record, "prior", gkl_hyperprior_record(context, hyper->about.prior));
  gkl_set_view(context, record, "nodes", hyper->at_nodes, nodes);
  gkl_set(context, record, "marginal", gkl_write_cdf_table(context, hyper->marginal));
  return record;
}

static const gkl_value *write_mixture(gkl_context *context, const gkl_posterior *posterior) {
  const size_t count = posterior->count;
  gkl_value *record = gkl_list(context), *hyper = gkl_list(context);
  gkl_set_view(context, record, "weight", posterior->weight, count);
  double *mode = posterior->mode ? gkl_set_vector(context, record, "mode", count) : NULL;
  for (size_t k = 0; mode && k < count; k++) mode[k] = (double)posterior->mode[k] + 1;
  const gkl_hyper_posterior *aux = gkl_unknown_aux(posterior);
  double *values = gkl_set_vector(context, record, "aux", count);
  for (size_t k = 0; k < count; k++) values[k] = aux ? aux->at_nodes[k] : posterior->known_aux;
  for (size_t j = 0; j < posterior->hyper_count; j++)
    gkl_set(context, hyper, NULL, write_hyper(context, &posterior->hyper[j], count));
  if (hyper->rows > 0) gkl_set(context, record, "hyper", hyper);
  gkl_set_matrix_view(context, record, "mean", posterior->mean, posterior->size, count);
  if (posterior->effect_variance)
    gkl_set_matrix_view(context, record, "effect_variance", posterior->effect_variance,
                        posterior->size, count);
  if (posterior->effect_skewness)
    gkl_set_matrix_view(context, record, "effect_skewness", posterior->effect_skewness,
                        posterior->size, count);
  gkl_write_factors(context, posterior->factor, count, record);
  if (posterior->centre)
    gkl_set_view(context, record, "centre", posterior->centre, gkl_population_size(posterior));
  gkl_set_flag(context, record, "adds_intercept", posterior->adds_intercept);
  return record;
}

/* The family's own parameter is the one that users ask for most, so it is repeated at the top. */
static void write_aux(gkl_context *context, const gkl_posterior *posterior, gkl_value *fit) {
  const gkl_hyper_posterior *aux = gkl_unknown_aux(posterior);
  gkl_set_string(context, fit, "aux_name", posterior->aux_name);
  gkl_set_number(context, fit, "aux", aux ? gkl_hyper_quantile(aux, 0.5) : posterior->known_aux);
  if (!aux) return;
  gkl_set(context, fit, "aux_posterior", gkl_write_cdf_table(context, aux->marginal));
  double *interval = gkl_set_vector(context, fit, "aux_interval", 2);
  interval[0] = gkl_hyper_quantile(aux, 0.025);
  interval[1] = gkl_hyper_quantile(aux, 0.975);
  gkl_set(context, fit, "prior_spread", gkl_hyperprior_record(context, aux->about.prior));
}

static const gkl_value *write_default(gkl_context *context, const gkl_default_prior *prior) {
  gkl_value *record = gkl_list(context);
  double *columns = gkl_set_vector(context, record, "columns", prior->count);
  for (size_t k = 0; k < prior->count; k++) columns[k] = (double)prior->columns[k] + 1;
  gkl_set_flag(context, record, "joint", prior->is_joint);
  gkl_set_number(context, record, "centre", prior->centre);
  gkl_set_number(context, record, "sd", prior->sd);
  gkl_set_number(context, record, "widening", prior->widening);
  return record;
}

gkl_value *gkl_write_fit(gkl_context *context, const gkl_posterior *posterior) {
  const gkl_settings *settings = &posterior->settings;
  const size_t size = gkl_population_size(posterior);
  gkl_value *fit = gkl_list(context);
  gkl_set_string(context, fit, "kind", "fit");
  gkl_set_number(context, fit, "format", GKL_FORMAT);
  gkl_set(context, fit, "names", gkl_texts(context, posterior->names, size));
  gkl_set_view(context, fit, "mean", posterior->overall_mean, size);
  gkl_set_view(context, fit, "sd", posterior->overall_sd, size);
  gkl_set_number(context, fit, "log_evidence", posterior->log_evidence);
  gkl_set_flag(context, fit, "converged", posterior->converged);
  gkl_set_number(context, fit, "iterations", (double)posterior->iterations);
  gkl_set_string(context, fit, "method", gkl_method_name(context, settings->control));
  if (posterior->ep_power < 1) gkl_set_number(context, fit, "ep_power", posterior->ep_power);
  gkl_set_string(context, fit, "covariance",
                 gkl_word_at(context, GKL_COVARIANCE_NAMES, settings->covariance));
  if (settings->width) gkl_set_number(context, fit, "width", (double)settings->width);
  gkl_set(context, fit, "control", gkl_control_record(context, settings->control));
  gkl_set(context, fit, "prior", gkl_prior_record(context, &posterior->prior));
  if (posterior->default_prior.count > 0)
    gkl_set(context, fit, "default_prior", write_default(context, &posterior->default_prior));
  gkl_write_terms(context, &posterior->terms, fit);
  if (posterior->layout)
    gkl_set(context, fit, "predictors", gkl_write_layout(context, posterior->layout));
  if (posterior->aux_name) write_aux(context, posterior, fit);
  if (posterior->trace)
    gkl_set_view(context, fit, "trace", posterior->trace, posterior->trace_length);
  gkl_set_number(context, fit, "nobs", posterior->observations);
  gkl_record_row_inputs(context, posterior->has_offset, posterior->has_weights, fit);
  gkl_set(context, fit, "posterior", write_mixture(context, posterior));
  if (settings->control.is_auto) gkl_write_correction(context, posterior, fit);
  if (posterior->has_likelihood)
    gkl_set(context, fit, "likelihood", gkl_likelihood_record(context, &posterior->likelihood));
  return fit;
}
