/* Under flat priors, a posterior with log-concave sites is proper just when it has a mode. The full
 * form finds collinear columns; this finds a likelihood that keeps rising in some direction. */
#include "fit/proper.h"
#include "inference/ascent.h"

/* Under separation, each Newton step divides the curvature along one direction by about e. So a
 * variance grows by this factor in 23 steps, and there are enough for that twice over. */
static const double RUNAWAY_VARIANCE = 1e10;
enum { NEWTON_STEPS = 60 };
static const double MODE_TOLERANCE = 1e-3; /* in sds */

static gkl_model *flat_check_model(gkl_context *context, const gkl_model *model,
                                   const gkl_prior *prior) {
  if (!model->is_flat) return NULL;
  size_t count = 0;
  bool can_separate = false;
  for (; count < model->block_count && !model->blocks[count].is_prior; count++) {
    const gkl_likelihood *likelihood = &model->blocks[count].likelihood;
    if (likelihood->has_kink || likelihood->calls_host) return NULL;
    can_separate = can_separate || likelihood->can_separate;
  }
  if (!can_separate) return NULL;
  /* Any proper prior serves on the other coefficients, and any spread. */
  gkl_prior smooth = *prior;
  smooth.kind = gkl_alloc(context, prior->size, sizeof *smooth.kind);
  for (size_t j = 0; j < prior->size; j++)
    smooth.kind[j] = model->is_flat[j] ? GKL_PRIOR_FLAT : GKL_PRIOR_NORMAL;
  gkl_model *check = gkl_new_model(context, model->blocks, count, &smooth);
  for (size_t j = 0; j < check->hyper_count; j++) *check->hyper[j].value = 1;
  return check;
}

static const double *variances(gkl_ascent *ascent) {
  gkl_form *form = ascent->form;
  const size_t size = form->model->size;
  double *variance = gkl_doubles(form->context, size, 1);
  const gkl_factor *factor = form->result(form, ascent->outer.here.vectors.state, variance);
  factor->diagonal(factor, variance);
  return variance;
}

static void seek_mode(gkl_context *context, void *data) {
  gkl_ascent *ascent = data;
  const gkl_model *model = ascent->form->model;
  const double *before = variances(ascent);
  gkl_ascend(ascent, (gkl_stage){GKL_RULE_POINT, MODE_TOLERANCE, .max_iterations = NEWTON_STEPS});
  const double *after = variances(ascent);
  for (size_t j = 0; j < model->size; j++)
    if (model->is_flat[j] && !(after[j] < RUNAWAY_VARIANCE * before[j]))
      gkl_fail(context, GKL_IMPROPER, "prior", "Coefficient %zu runs away.", j + 1);
}

static void check_proper(gkl_form *form) {
  gkl_ascent *ascent = gkl_new_ascent(form, false);
  gkl_ascent_start(ascent, false);
  const gkl_status status = gkl_guard(form->context, seek_mode, ascent);
  if (status == GKL_IMPROPER || status == GKL_NUMERIC)
    gkl_fail(
        form->context, GKL_IMPROPER, "prior",
        "The posterior is improper under a flat `prior`, because of separation: some mix of the "
        "columns predicts part of the response perfectly (a constant response does that too), "
        "so the likelihood has no maximum. Use a proper prior.");
  gkl_pass_on(form->context, status);
}

void gkl_require_proper(gkl_context *context, const gkl_model *model, const gkl_prior *prior,
                        const gkl_settings *settings) {
  const gkl_mark mark = gkl_mark_now(context);
  const bool is_structured = gkl_is_structured(settings, model->size);
  if (is_structured) gkl_check_flat_columns(context, model);
  gkl_model *check = is_structured ? NULL : flat_check_model(context, model, prior);
  if (check) check_proper(gkl_new_form(context, check, settings));
  gkl_release(context, mark);
}
