#include "inference/loop.h"

#include <math.h>

static const double DEFAULT_TOLERANCE = 5e-7, LEAST_POWER = 0.1;
enum {
  DEFAULT_ITERATIONS = 2000,
  NEWTON_ITERATIONS = 4,
  SAMPLE_ITERATIONS = 12,
  MOST_RETREATS = 40,
  EP_PATIENCE = 60
};

gkl_control gkl_read_control(gkl_context *context, const gkl_value *arguments) {
  const gkl_value *control = gkl_get(arguments, "control");
  if (control)
    gkl_check_names(context, gkl_read_kind(context, arguments, "control", GKL_LIST), "control",
                    "tolerance maxit");
  return (gkl_control){
      (gkl_method)gkl_read_choice(context, arguments, "method", GKL_METHOD_NAMES, GKL_METHOD_KL),
      gkl_read_number(context, control, "tolerance", GKL_PROBABILITY, DEFAULT_TOLERANCE),
      gkl_read_count(context, control, "maxit", 1, 1000000, DEFAULT_ITERATIONS)};
}

const gkl_value *gkl_control_record(gkl_context *context, gkl_control control) {
  gkl_value *record = gkl_list(context);
  gkl_set_number(context, record, "tolerance", control.tolerance);
  gkl_set_number(context, record, "maxit", (double)control.max_iterations);
  return record;
}

gkl_loop *gkl_new_loop(gkl_form *form, gkl_control control) {
  const gkl_model *model = form->model;
  bool is_gaussian = true;
  for (size_t b = 0; b < model->block_count; b++) {
    const gkl_block *block = &model->blocks[b];
    is_gaussian = is_gaussian && block->likelihood.is_gaussian;
    if (control.method == GKL_METHOD_LAPLACE && block->likelihood.has_kink)
      gkl_fail(form->context, GKL_UNSUPPORTED, "method",
               "`method` = \"laplace\" needs the curvature at the mode, but the Laplace %s has a "
               "kink there and no curvature elsewhere. Use \"kl\" or \"ep\".",
               block->is_prior ? "prior" : "family");
  }
  /* Both are exact for Gaussian sites, and KL keeps nothing per site. */
  if (is_gaussian && control.method == GKL_METHOD_EP) control.method = GKL_METHOD_KL;
  gkl_loop *loop = gkl_alloc(form->context, 1, sizeof *loop);
  *loop = (gkl_loop){gkl_new_ascent(form, control.method == GKL_METHOD_EP), control, .power = 1};
  return loop;
}

static bool is_admissible(const gkl_loop *loop) {
  return isfinite(loop->ascent->outer.here.objective);
}

static gkl_rule guarded_rule(const gkl_loop *loop) {
  return loop->control.method == GKL_METHOD_LAPLACE ? GKL_RULE_POINT : GKL_RULE_EXPECTED;
}

/* Newton's steps need no variances and no quadrature, so where they are safe they go first,
 * unless the solves are what costs. */
static void start(gkl_loop *loop, bool thinned) {
  const gkl_form *form = loop->ascent->form;
  gkl_ascent_start(loop->ascent, thinned);
  if (gkl_is_smooth(form->model) && !form->solves_by_pass && guarded_rule(loop) != GKL_RULE_POINT &&
      (thinned || !form->is_costly))
    gkl_ascend(loop->ascent,
               &(gkl_stage){GKL_RULE_POINT, 1, thinned, 0.5, .max_iterations = NEWTON_ITERATIONS});
  loop->is_started = true;
}

void gkl_loop_sample(gkl_loop *loop) {
  if (!loop->is_started) start(loop, true);
  loop->is_from_sample = true;
  gkl_ascend(loop->ascent,
             &(gkl_stage){guarded_rule(loop), 1, true, 1, .max_iterations = SAMPLE_ITERATIONS});
}

/* KL or Laplace, from whatever start proves admissible. */
static bool climb(gkl_loop *loop, double tolerance) {
  gkl_ascent *ascent = loop->ascent;
  const gkl_stage stage = {guarded_rule(loop), 1, false, tolerance,
                           .max_iterations = loop->control.max_iterations};
  if (!loop->is_started && ascent->form->can_thin) gkl_loop_sample(loop);
  if (!loop->is_started) start(loop, false);
  for (int retreats = 0; retreats < MOST_RETREATS; retreats++) {
    const bool converged = gkl_ascend(ascent, &stage);
    /* A sample can miss a rare column, and then start the fit far from the data. */
    const bool misled =
        loop->is_from_sample && !converged && ascent->trace_length < stage.max_iterations;
    loop->is_from_sample = false;
    if (misled)
      start(loop, false);
    else if (is_admissible(loop))
      return converged;
    else
      gkl_ascent_retreat(ascent);
  }
  gkl_fail(
      ascent->form->context, GKL_NUMERIC, "family",
      "The log-likelihood of `family` is not finite for any starting value. Check the scale of "
      "the response and the offset; a custom log density must be finite for every eta.");
}

/* EP starts from KL's parabolas. If a site that is not log-concave spoils a cavity, it tries again
 * with a smaller fraction of each site; failing that, it leaves the KL fit. */
static bool propagate(gkl_loop *loop, double tolerance) {
  const bool is_concave = gkl_is_log_concave(loop->ascent->form->model);
  for (;;) {
    const bool was_warm = loop->has_sites;
    if (!was_warm) climb(loop, is_concave ? 0.5 : 1e-3);
    const gkl_stage stage = {GKL_RULE_TILTED,
                             loop->power,
                             false,
                             tolerance,
                             loop->control.max_iterations,
                             is_concave ? 0 : EP_PATIENCE};
    loop->has_sites = gkl_ascend(loop->ascent, &stage);
    if (loop->has_sites) return true;
    if (was_warm) continue;
    if (is_concave && is_admissible(loop)) return false;
    if (loop->power / 2 < LEAST_POWER) break;
    loop->power /= 2;
  }
  climb(loop, tolerance);
  return false;
}

bool gkl_loop_run(gkl_loop *loop, double tolerance) {
  return loop->control.method == GKL_METHOD_EP ? propagate(loop, tolerance)
                                               : climb(loop, tolerance);
}

double gkl_loop_evidence(const gkl_loop *loop) {
  return loop->ascent->outer.here.evidence + gkl_model_constant(loop->ascent->form->model);
}

double *gkl_loop_state(const gkl_loop *loop) {
  return loop->ascent->outer.here.vectors.state + loop->ascent->mean_at;
}

void gkl_warn_unconverged(const gkl_loop *loop) {
  const gkl_ascent *ascent = loop->ascent;
  const char *advice = "Raise `maxit` in `control`, or use a narrower prior.";
  if (loop->control.method == GKL_METHOD_KL)
    advice = "Raise `maxit` in `control`, use a narrower prior, or try `method` = \"ep\".";
  else if (!gkl_is_log_concave(ascent->form->model))
    advice = "This method can fail on sites that are not log-concave: use `method` = \"kl\".";
  gkl_warn(ascent->form->context, "convergence",
           "The fit did not converge in %zu iterations, so it is not to be trusted. %s",
           ascent->iterations, advice);
}
