#include "inference/loop.h"
#include "inference/ascent.h"

#include <math.h>

static const double LEAST_POWER = 0.1;
enum { NEWTON_ITERATIONS = 4, SAMPLE_ITERATIONS = 12, MOST_RETREATS = 40, EP_PATIENCE = 60 };

struct gkl_loop {
  gkl_ascent *ascent;
  gkl_control control; /* of the last run */
  bool is_gaussian, is_started, is_from_sample, has_sites;
  double power; /* the fraction of a site that EP removes */
};

gkl_loop *gkl_new_loop(gkl_form *form, gkl_method method) {
  const gkl_model *model = form->model;
  bool is_gaussian = true;
  for (size_t b = 0; b < model->block_count; b++) {
    const gkl_block *block = &model->blocks[b];
    is_gaussian = is_gaussian && block->likelihood.is_gaussian;
    if (method == GKL_METHOD_LAPLACE && block->likelihood.has_kink)
      gkl_fail(form->context, GKL_UNSUPPORTED, "method",
               "`method` = \"laplace\" needs the curvature at the mode, but the Laplace %s has a "
               "kink there and no curvature elsewhere. Use \"kl\" or \"ep\".",
               block->is_prior ? "prior" : "family");
  }
  gkl_loop *loop = gkl_alloc(form->context, 1, sizeof *loop);
  *loop = (gkl_loop){gkl_new_ascent(form, method == GKL_METHOD_EP && !is_gaussian),
                     .is_gaussian = is_gaussian, .power = 1};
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

bool gkl_loop_sample(gkl_loop *loop, gkl_method method) {
  if (!loop->ascent->form->can_thin) return false;
  loop->control.method = method;
  if (!loop->is_started) start(loop, true);
  loop->is_from_sample = true;
  gkl_ascend(loop->ascent,
             &(gkl_stage){guarded_rule(loop), 1, true, 1, .max_iterations = SAMPLE_ITERATIONS});
  return true;
}

/* KL or Laplace, from whatever start proves admissible. */
static bool climb(gkl_loop *loop, double tolerance) {
  gkl_ascent *ascent = loop->ascent;
  const gkl_stage stage = {guarded_rule(loop), 1, false, tolerance,
                           .max_iterations = loop->control.max_iterations};
  if (!loop->is_started) gkl_loop_sample(loop, loop->control.method);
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

gkl_stop gkl_loop_run(gkl_loop *loop, gkl_control control) {
  /* Both are exact for Gaussian sites, and KL keeps nothing per site. */
  if (loop->is_gaussian && control.method == GKL_METHOD_EP) control.method = GKL_METHOD_KL;
  loop->control = control;
  const bool converged = control.method == GKL_METHOD_EP ? propagate(loop, control.tolerance)
                                                         : climb(loop, control.tolerance);
  return converged ? GKL_CONVERGED : GKL_STALLED;
}

void gkl_loop_forget(gkl_loop *loop) { loop->is_started = loop->has_sites = false; }

double gkl_loop_evidence(const gkl_loop *loop) {
  return loop->ascent->outer.here.evidence + gkl_model_constant(loop->ascent->form->model);
}

gkl_loop_status gkl_loop_status_of(const gkl_loop *loop) {
  static const gkl_rule rules[] = {[GKL_METHOD_KL] = GKL_RULE_EXPECTED,
                                   [GKL_METHOD_EP] = GKL_RULE_TILTED,
                                   [GKL_METHOD_LAPLACE] = GKL_RULE_POINT};
  const gkl_ascent *ascent = loop->ascent;
  double *state = ascent->outer.here.vectors.state;
  return (gkl_loop_status){loop->control.method,
                           ascent->outer.here.noise,
                           loop->power,
                           ascent->iterations,
                           state + ascent->mean_at,
                           {rules[loop->control.method], state + ascent->mean_at,
                            .power = loop->power, .shift = state,
                            .precision = state + ascent->precision_at}};
}

const double *gkl_loop_trace(const gkl_loop *loop, size_t *length) {
  const gkl_ascent *ascent = loop->ascent;
  double *trace = gkl_copy(ascent->form->context, ascent->trace, *length = ascent->trace_length);
  const double constant = gkl_model_constant(ascent->form->model);
  for (size_t k = 0; k < *length; k++) trace[k] += constant;
  return trace;
}

gkl_totals gkl_loop_probe(gkl_loop *loop, gkl_pass pass, double *length) {
  return gkl_ascent_probe(loop->ascent, pass, length);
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
