#include "inference/loop.h"
#include "inference/ascent.h"
#include "linalg/blas.h"

#include <math.h>

/* Newton's steps at the start: at most so many. */
static const size_t NEWTON_ITERATIONS = 4;
/* A start needs to be only this near, in sds. */
static const double START_TOLERANCE = 0.5;
/* But EP may not recover from a poor one where sites are not log-concave. */
static const double CLOSE_START = 1e-3;
/* There, it also gives up after so many iterations with no shorter step. */
static const size_t EP_PATIENCE = 60;
/* It then halves its power, three times at most. */
static const double LEAST_POWER = 0.125;
/* A sample's answer is sds from that of all the rows, so it is fitted to within one. Its count of
 * iterations only caps the cost. */
static const double SAMPLE_TOLERANCE = 1;
enum { SAMPLE_ITERATIONS = 12 };
/* So many retreats shrink the start by 4^40, or 1e24. */
enum { MOST_RETREATS = 40 };

struct gkl_loop {
  gkl_ascent *ascent;
  gkl_method method; /* of the last run */
  bool is_gaussian, is_checked, is_started, is_from_sample, has_sites;
  double power;     /* the fraction of a site that EP removes */
  gkl_stop failure; /* why the last run that did not converge stopped */
};

gkl_loop *gkl_new_loop(gkl_form *form, gkl_method method) {
  const gkl_model *model = form->model;
  const bool is_gaussian = gkl_is_gaussian(model);
  for (size_t b = 0; b < model->block_count; b++) {
    const gkl_block *block = &model->blocks[b];
    if (method == GKL_METHOD_LAPLACE && block->likelihood.has_kink)
      gkl_fail(form->context, GKL_UNSUPPORTED, "method",
               "`method` = \"laplace\" needs the curvature at the mode, but the Laplace %s has a "
               "kink there and no curvature elsewhere. Use \"kl\" or \"ep\".",
               block->is_prior ? "prior" : "family");
  }
  gkl_loop *loop = gkl_alloc(form->context, 1, sizeof *loop);
  *loop = (gkl_loop){gkl_new_ascent(form, method == GKL_METHOD_EP && !is_gaussian),
                     .is_gaussian = is_gaussian, .power = 1, .failure = GKL_CONVERGED};
  return loop;
}

/* The rule whose objective guards the steps. EP has none, and starts from KL. */
static gkl_rule guarded_rule(gkl_method method) {
  return method == GKL_METHOD_LAPLACE ? GKL_RULE_POINT : GKL_RULE_EXPECTED;
}

/* Newton's steps need no variances and no quadrature, so where they are safe they go first,
 * unless the solves are what costs. */
static void start(gkl_loop *loop, gkl_rule rule, bool thinned) {
  const gkl_form *form = loop->ascent->form;
  gkl_ascent_start(loop->ascent, thinned);
  if (rule != GKL_RULE_POINT && gkl_is_smooth(form->model) && !form->solves_iteratively &&
      (thinned || !form->is_costly))
    gkl_ascend(loop->ascent,
               (gkl_stage){GKL_RULE_POINT, START_TOLERANCE, NEWTON_ITERATIONS, .thinned = thinned});
  loop->is_started = true;
}

bool gkl_loop_sample(gkl_loop *loop, gkl_method method) {
  if (!loop->ascent->form->can_thin) return false;
  loop->method = method;
  if (!loop->is_started) start(loop, guarded_rule(method), true);
  loop->is_from_sample = true;
  gkl_ascend(loop->ascent, (gkl_stage){guarded_rule(method), SAMPLE_TOLERANCE, SAMPLE_ITERATIONS,
                                       .thinned = true});
  return true;
}

/* KL or Laplace, from whatever start proves admissible. */
static gkl_stop maximise(gkl_loop *loop, double tolerance, size_t max_iterations) {
  const gkl_rule rule = guarded_rule(loop->method);
  bool is_warm = loop->is_started;
  if (!loop->is_started && !gkl_loop_sample(loop, loop->method)) start(loop, rule, false);
  for (int retreats = 0; retreats < MOST_RETREATS; retreats++) {
    const gkl_stop stop =
        gkl_ascend(loop->ascent, (gkl_stage){rule, tolerance, .max_iterations = max_iterations,
                                             .is_checked = loop->is_checked});
    /* A sample can miss a rare column, and then start the fit far from the data. An earlier fit
     * can be too wide for a smaller spread. */
    const bool misled = (loop->is_from_sample && stop == GKL_STALLED) ||
                        ((loop->is_from_sample || is_warm) && stop == GKL_INADMISSIBLE);
    is_warm = loop->is_from_sample = false;
    if (misled)
      start(loop, rule, false);
    else if (stop == GKL_INADMISSIBLE)
      gkl_ascent_retreat(loop->ascent);
    else
      return stop;
  }
  gkl_fail(
      loop->ascent->form->context, GKL_NUMERIC, "family",
      "The log-likelihood of `family` is not finite for any starting value. Check the scale of "
      "the response and the offset; a custom log density must be finite for every eta.");
}

/* EP starts from KL's parabolas. If a site that is not log-concave spoils a cavity, it tries again
 * with a smaller fraction of each site; failing that, it leaves the KL fit. */
static gkl_stop propagate(gkl_loop *loop, double tolerance, size_t max_iterations) {
  const bool is_concave = gkl_is_log_concave(loop->ascent->form->model);
  for (;;) {
    const bool was_warm = loop->has_sites;
    if (!was_warm) maximise(loop, is_concave ? START_TOLERANCE : CLOSE_START, max_iterations);
    const gkl_stop stop =
        gkl_ascend(loop->ascent, (gkl_stage){GKL_RULE_TILTED, tolerance, max_iterations,
                                             is_concave ? 0 : EP_PATIENCE, .power = loop->power,
                                             .is_checked = loop->is_checked});
    loop->has_sites = stop == GKL_CONVERGED;
    if (loop->has_sites) return stop;
    if (was_warm) continue;
    if (is_concave && stop != GKL_INADMISSIBLE) return stop;
    if (loop->power <= LEAST_POWER) {
      maximise(loop, tolerance, max_iterations);
      return stop;
    }
    loop->power /= 2;
  }
}

gkl_stop gkl_loop_run(gkl_loop *loop, gkl_control control) {
  /* Both are exact for Gaussian sites, and KL keeps nothing per site. */
  const bool is_ep = control.method == GKL_METHOD_EP;
  loop->is_checked = control.is_checked;
  loop->method = is_ep && loop->is_gaussian ? GKL_METHOD_KL : control.method;
  const gkl_stop stop = loop->method == GKL_METHOD_EP
                            ? propagate(loop, control.tolerance, control.max_iterations)
                            : maximise(loop, control.tolerance, control.max_iterations);
  if (stop != GKL_CONVERGED) loop->failure = stop;
  return stop;
}

void gkl_loop_forget(gkl_loop *loop) { loop->is_started = loop->has_sites = false; }

double *gkl_loop_state(const gkl_loop *loop, size_t *size) {
  *size = loop->ascent->size;
  return loop->ascent->outer.here.vectors.state;
}

bool gkl_loop_resume(gkl_loop *loop) {
  return gkl_factor_state(loop->ascent, loop->ascent->outer.here.vectors.state);
}

double gkl_loop_evidence(const gkl_loop *loop) {
  return loop->ascent->outer.here.evidence + gkl_model_constant(loop->ascent->form->model);
}

gkl_loop_status gkl_loop_status_of(const gkl_loop *loop) {
  const gkl_rule rule =
      loop->method == GKL_METHOD_EP ? GKL_RULE_TILTED : guarded_rule(loop->method);
  const gkl_ascent *ascent = loop->ascent;
  double *state = ascent->outer.here.vectors.state;
  return (gkl_loop_status){loop->method,
                           ascent->outer.here.noise,
                           loop->power,
                           ascent->iterations,
                           state + ascent->mean_at,
                           {rule, state + ascent->mean_at, .power = loop->power, .shift = state,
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
  gkl_form *form = loop->ascent->form;
  const gkl_iterate *spare = &loop->ascent->outer.trial.vectors;
  pass.mean = loop->ascent->outer.here.vectors.state + loop->ascent->mean_at;
  const gkl_totals totals = form->pass(form, &pass, spare->gradient, NULL);
  if (length) {
    form->solve(form, spare->gradient, spare->step);
    *length = sqrt(fabs(gkl_dot(form->mean_size, spare->gradient, spare->step)));
  }
  return totals;
}

void gkl_warn_unconverged(const gkl_loop *loop) {
  static const char *const reasons[] = {
      [GKL_CONVERGED] = "the search over its hyperparameters did not settle",
      [GKL_OUT_OF_ITERATIONS] = "it reached the limit on iterations",
      [GKL_STALLED] = "its steps stopped making progress",
      /* Only EP ends so: the other methods retreat. */
      [GKL_INADMISSIBLE] = "a cavity of EP was improper, and so the result is that of KL"};
  const gkl_form *form = loop->ascent->form;
  const bool is_kl = loop->method == GKL_METHOD_KL;
  const char *advice =
      is_kl ? "Use a narrower prior, or try `method` = \"ep\"."
      : gkl_is_log_concave(form->model)
          ? "Use a narrower prior, or try `method` = \"kl\"."
          : "This method can fail on sites that are not log-concave: use `method` = \"kl\".";
  if (is_kl && form->model->blocks->predictors) advice = "Use a narrower prior.";
  if (loop->failure == GKL_OUT_OF_ITERATIONS && (is_kl || gkl_is_log_concave(form->model)))
    advice = "Raise `maxit` in `control`, or use a narrower prior.";
  gkl_warn(form->context, "convergence",
           "The fit did not converge in %zu iterations, so it is not to be trusted: %s. %s",
           loop->ascent->iterations, reasons[loop->failure], advice);
}
