#include "fit/fit.h"
#include "fit/glm_prior.h"
#include "fit/proper.h"
#include "fit/term_scales.h"
#include "hyper/fitter.h"
#include "hyper/mixture.h"
#include "posterior/marginal.h"

#include <math.h>

static void describe_data(const gkl_model *model, gkl_posterior *posterior) {
  const gkl_block *first = model->blocks, *spread = gkl_spread_block(model);
  if (spread && spread->is_prior) spread = NULL;
  posterior->adds_intercept = first->design.adds_intercept;
  posterior->aux_name = (spread ? spread : first)->likelihood.aux_name;
  posterior->known_aux = spread ? NAN : first->likelihood.aux;
  posterior->has_offset = first->offset != NULL;
  posterior->has_weights = first->response.weights != NULL;
  for (const gkl_block *block = first; block < first + model->block_count; block++)
    if (gkl_is_observed(block)) posterior->observations += gkl_observations(block);
}

/* With n rows and k flat coefficients, the evidence falls as spread^-(|power| (n - k)). Other
 * blocks of data may pin those coefficients, so then only the integral can tell. */
static void require_spare_rows(gkl_context *context, const gkl_model *model,
                               const gkl_block *block) {
  double spare = block->penalty ? block->penalty->rank : gkl_observations(block);
  const bool is_alone = model->block_count == 1 || model->blocks[1].is_prior;
  for (size_t j = 0; is_alone && model->is_flat && j < model->size; j++) spare -= model->is_flat[j];
  if (fabs(block->spread->power) * spare <= 1) gkl_refuse_flat_spread(context, block->spread);
}

/* `prior_spread` is for the fit's own `aux`. A penalty may have a prior of its own. */
static void set_spread_priors(gkl_context *context, const gkl_model *model,
                              const gkl_fit_request *request) {
  gkl_hyperprior unused = request->prior_spread;
  for (const gkl_block *block = model->blocks; block < model->blocks + model->block_count;
       block++) {
    if (!block->spread) continue;
    gkl_hyperprior given =
        block->penalty ? block->penalty->prior_spread : (gkl_hyperprior){.rate = NAN};
    if (isnan(given.rate) && !*block->spread->group) given = unused, unused.rate = NAN;
    const bool has_scale = request->scale && block == model->blocks;
    gkl_set_spread_prior(block, given,
                         has_scale ? *request->scale : gkl_spread_scale(context, model, block));
    if (given.kind == GKL_CUT_FLAT) require_spare_rows(context, model, block);
  }
  if (!isnan(unused.rate))
    gkl_fail(context, GKL_ARGUMENT, "prior_spread",
             "`prior_spread` is given, but the model has no unknown spread that lacks a prior.");
}

/* With k levels, the evidence falls as sd^-k at best, and as sd^-(k - 1) beside a flat intercept.
 */
static void refuse_flat_scales(gkl_context *context, const gkl_model *model,
                               const gkl_terms *terms) {
  for (const gkl_group *at = terms->groups; at < terms->groups + terms->group_count; at++)
    if (at->prior.kind == GKL_CUT_FLAT &&
        at->layout.levels <= at->layout.width + (model->is_flat != NULL))
      gkl_fail(
          context, GKL_IMPROPER, "prior_group",
          "With %zu levels of %.100s, a flat `prior_group` leaves the posterior improper. Use a "
          "proper one.",
          at->layout.levels, at->name);
}

/* For summaries and plots of the prior. */
static void record_learned_scales(gkl_context *context, const gkl_model *model,
                                  gkl_posterior *posterior) {
  gkl_prior *prior = &posterior->prior;
  if (!prior->unknown_scale) return;
  prior->scale = gkl_copy(context, prior->scale, prior->size);
  for (const gkl_block *block = model->blocks; block < model->blocks + model->block_count;
       block++) {
    if (!block->is_prior || !block->spread) continue;
    const double median = gkl_hyper_quantile(gkl_aux_of(posterior, block), 0.5);
    for (size_t k = 0; k < block->design.rows; k++)
      prior->scale[block->design.col_index[k]] = median;
  }
}

/* The terms' coefficients have proper priors, so the population's decide whether the posterior is
 * proper. */
static gkl_model *proper_model(gkl_context *context, const gkl_fit_request *request) {
  gkl_model *model = gkl_new_model(context, request->blocks, request->block_count, &request->prior);
  gkl_require_proper(context, model, &request->prior, &request->settings);
  if (request->terms.size == 0) return model;
  if (request->joined)
    return gkl_new_model_with_terms(context, request->joined, 1, &request->prior, &request->terms);
  const gkl_block block =
      gkl_join_block(context, request->blocks, &request->terms, request->term_rows);
  return gkl_new_model_with_terms(context, &block, 1, &request->prior, &request->terms);
}

gkl_posterior gkl_fit(gkl_context *context, const gkl_fit_request *request) {
  const gkl_settings *settings = &request->settings;
  gkl_require_form(context, request->blocks, request->block_count, settings);
  gkl_model *model = proper_model(context, request);
  set_spread_priors(context, model, request);
  refuse_flat_scales(context, model, &request->terms);

  gkl_posterior posterior = {.size = model->size,
                             .model = model,
                             .centre = gkl_padded(context, request->blocks->design.centre,
                                                  request->prior.size, model->size, 0),
                             .layout = request->layout,
                             .terms = request->terms,
                             .names = request->names,
                             .settings = *settings,
                             .prior = request->prior,
                             .likelihood = request->blocks->likelihood};
  gkl_fit_mixture(gkl_new_form(context, model, settings), settings->control, &posterior);
  if (!isfinite(posterior.log_evidence))
    gkl_fail(context, GKL_NUMERIC, "y", "The likelihood of `y` is beyond double precision.");
  bool is_flat = model->is_flat != NULL;
  for (size_t j = 0; j < model->hyper_count; j++)
    is_flat = is_flat || model->hyper[j].prior.kind == GKL_CUT_FLAT;
  if (is_flat) posterior.log_evidence = gkl_missing();
  describe_data(model, &posterior);
  record_learned_scales(context, model, &posterior);
  gkl_find_overall_moments(context, &posterior);
  return posterior;
}

gkl_posterior gkl_fit_glm(gkl_context *context, gkl_fit_request request, const bool *is_given,
                          bool has_intercept) {
  gkl_block block = *request.blocks;
  gkl_require_form(context, &block, 1, &request.settings);
  gkl_glm_prior *prior = gkl_new_glm_prior(context, &block, request.prior, is_given, has_intercept);
  gkl_adapt_terms(context, &request.terms, &block, request.term_rows, prior->scale.unit);
  request.blocks = &block;
  request.prior = prior->whole;
  request.scale = &prior->scale;
  for (;;) {
    const gkl_mark mark = gkl_mark_now(context);
    const size_t warnings = gkl_warning_count(context);
    gkl_posterior posterior = gkl_fit(context, &request);
    if (!posterior.converged || !gkl_give_way(prior, gkl_mixture_mean(context, &posterior))) {
      posterior.default_prior = gkl_describe_default(prior);
      return posterior;
    }
    gkl_keep_warnings(context, warnings);
    gkl_release(context, mark);
  }
}
