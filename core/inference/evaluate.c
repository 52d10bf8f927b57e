#include "inference/evaluate.h"
#include "linalg/blas.h"

#include <math.h>

/* The relative error of a sum of quadratures. */
static const double VALUE_PRECISION = 1e-11;

static gkl_pass pass_at(const gkl_iteration *run, const gkl_point *point) {
  const gkl_ascent *ascent = run->ascent;
  const gkl_iterate *at = &point->vectors;
  const bool is_outer = !gkl_is_inner(run);
  return (gkl_pass){run->stage.rule,
                    at->state + ascent->mean_at,
                    .with_curvature = is_outer,
                    .reuse_variances = !run->is_newly_factored,
                    .thinned = run->stage.thinned,
                    .power = run->stage.power,
                    .shift = at->state,
                    .precision = (is_outer ? at->state : run->outer_state) + ascent->precision_at,
                    .next_shift =
                        run->room->secant.window.first < ascent->mean_at ? at->step : NULL,
                    .next_precision = is_outer ? at->step + ascent->precision_at : NULL,
                    .parabolas = !is_outer && run->base ? run->base->parabolas : NULL,
                    .next_parabolas = run->is_coupled ? point->parabolas : NULL};
}

bool gkl_evaluate(gkl_iteration *run, gkl_point *point) {
  gkl_form *form = run->ascent->form;
  const gkl_window window = run->room->secant.window;
  const gkl_iterate *at = &point->vectors;
  const size_t mean = run->ascent->mean_at, curvature = run->ascent->curvature_at;
  const gkl_pass pass = pass_at(run, point);
  const gkl_totals totals = form->pass(form, &pass, at->gradient + mean, at->step + curvature);
  run->is_newly_factored = false;
  const bool is_bound = pass.rule == GKL_RULE_EXPECTED;
  point->evidence = totals.value + form->log_volume + (is_bound ? form->trace_term : 0);
  point->objective = is_bound ? point->evidence : totals.value;
  point->noise = VALUE_PRECISION * (totals.magnitude + fabs(form->log_volume) + 1) + form->noise;
  point->coupling = totals.coupling;
  /* A prediction follows only the change in S, so the gradient at its base is taken off. */
  for (size_t i = mean; pass.parabolas && i < curvature; i++) {
    const gkl_iterate *base = &run->base->vectors;
    at->gradient[i] -= base->gradient[i];
    point->objective -= base->gradient[i] * (at->state[i] - base->state[i]);
  }
  if (!isfinite(point->evidence) || point->objective < run->least) return false;

  gkl_axpy(mean - window.first, -1, at->state + window.first, at->step + window.first);
  gkl_axpy(window.end - curvature, -1, at->state + curvature, at->step + curvature);
  form->solve(form, at->gradient + mean, at->step + mean);
  if (pass.with_curvature) form->weigh(form, at->step + curvature, at->gradient + curvature);
  point->length = sqrt(fabs(gkl_window_dot(window, at->gradient, at->step)));
  return isfinite(point->length);
}
