#include "fit/predictors.h"
#include "fit/joint_prior.h"
#include "fit/term_scales.h"
#include "forms/joint_sums.h"

gkl_effect_columns gkl_effects_of_rows(gkl_context *context, const gkl_layout *layout,
                                       const gkl_terms *terms, gkl_term_rows rows, size_t count) {
  if (terms->size == 0) return (gkl_effect_columns){NULL, NULL};
  const size_t population = gkl_part_start(layout, GKL_PART_COUNT);
  size_t *no_entries = gkl_cleared(context, count + 1, sizeof *no_entries);
  gkl_design *design = gkl_alloc(context, 1, sizeof *design);
  *design = gkl_join_design(context, &(gkl_design){count, population, .row_start = no_entries},
                            terms, rows);
  const size_t copies = gkl_mean_copies(layout);
  if (copies == 1) return (gkl_effect_columns){design, NULL};
  size_t *predictor = gkl_cleared(context, design->cols, sizeof *predictor);
  for (size_t s = 0; s < terms->smooth_count; s++)
    for (size_t j = 0; j < gkl_smooth_size(&terms->smooths[s]); j++)
      predictor[terms->smooths[s].first + j] = s % copies;
  for (size_t g = 0; g < terms->group_count; g++) {
    const gkl_group_layout *own = &terms->groups[g].layout;
    for (size_t j = 0; j < own->levels * own->width; j++)
      predictor[own->first + j] = j % own->width * copies / own->width;
  }
  return (gkl_effect_columns){design, predictor};
}

/* The GLM whose default prior a part takes: the model's own for the mean, a logit for the zeros,
 * and a log rate about the usual spread for the spread. */
static gkl_block part_block(gkl_context *context, const gkl_joint_request *request,
                            gkl_part_kind kind) {
  const gkl_joint_rows *rows = &request->rows;
  gkl_block block = {rows->design[kind], request->likelihood, rows->response, rows->frequency,
                     .offset = rows->offset[kind]};
  if (kind == GKL_MEAN_PART) return block;
  block.likelihood =
      gkl_named_likelihood(context, kind == GKL_ZERO_PART ? "binomial" : "poisson", NAN, NAN);
  double *y = gkl_doubles(context, rows->response.count, 1);
  gkl_fill(y, rows->response.count, request->layout.usual_spread);
  block.response = (gkl_response){rows->response.count, y, NULL, NULL};
  return block;
}

static gkl_joint_prior set_up_parts(gkl_context *context, gkl_joint_request *request) {
  gkl_layout *layout = &request->layout;
  gkl_joint_prior prior = {layout, {NULL}};
  for (gkl_part_kind kind = GKL_MEAN_PART; kind < GKL_PART_COUNT; kind++) {
    if (layout->part[kind].columns == 0) continue;
    const gkl_part_prior *given = &request->given[kind];
    gkl_block block = part_block(context, request, kind);
    prior.part[kind] =
        gkl_new_glm_prior(context, &block, given->prior, given->is_given, given->has_intercept);
    layout->part[kind].centre = block.design.centre;
    if (kind != GKL_MEAN_PART) continue;
    const double unit = prior.part[kind]->scale.unit;
    layout->usual_spread =
        sqrt(gkl_mean_precision(&block)) * (block.likelihood.scales.in_units_of_y ? unit : 1);
    gkl_adapt_terms(context, &request->request.terms, &block, request->request.term_rows, unit);
  }
  return prior;
}

/* What the loop is to know of the sites. */
static gkl_likelihood outward_likelihood(const gkl_joint_request *request,
                                         const gkl_predictors *sites) {
  gkl_likelihood likelihood = request->likelihood;
  likelihood.is_gaussian = likelihood.is_working_model = false;
  likelihood.log_concave = request->layout.categories > 0 && likelihood.log_concave;
  if (sites->likelihood.has_spread) likelihood.aux_name = NULL;
  return likelihood;
}

gkl_posterior gkl_fit_predictors(gkl_context *context, gkl_joint_request joint) {
  gkl_fit_request *request = &joint.request;
  const gkl_joint_prior prior = set_up_parts(context, &joint);
  const gkl_layout *layout =
      memcpy(gkl_alloc(context, 1, sizeof *layout), &joint.layout, sizeof *layout);
  const gkl_predictors *sites =
      gkl_new_predictors(context, layout, joint.likelihood, &joint.rows, true);
  const gkl_block block = gkl_joint_block(context, sites, outward_likelihood(&joint, sites));
  gkl_block joined;
  if (request->terms.size > 0) {
    joint.rows.effects =
        gkl_effects_of_rows(context, layout, &request->terms, request->term_rows, sites->rows);
    joined = gkl_joint_block(
        context, gkl_new_predictors(context, layout, joint.likelihood, &joint.rows, true),
        block.likelihood);
    request->joined = &joined;
  }
  request->blocks = &block;
  request->block_count = 1;
  request->layout = layout;
  request->scale = &prior.part[GKL_MEAN_PART]->scale;
  for (;;) {
    const gkl_mark mark = gkl_mark_now(context);
    const size_t warnings = gkl_warning_count(context);
    request->prior = gkl_whole_prior(context, &prior);
    gkl_posterior posterior = gkl_fit(context, request);
    if (posterior.converged &&
        gkl_parts_give_way(context, &prior, gkl_mixture_mean(context, &posterior))) {
      gkl_keep_warnings(context, warnings);
      gkl_release(context, mark);
      continue;
    }
    if (!isnan(posterior.log_evidence)) posterior.log_evidence += gkl_log_order_factor(layout);
    posterior.trace = NULL;
    posterior.default_prior = gkl_describe_parts(context, &prior);
    posterior.has_offset = layout->part[GKL_MEAN_PART].has_offset;
    posterior.has_weights = joint.rows.response.weights != NULL;
    posterior.has_likelihood = true;
    return posterior;
  }
}
