#include "base/simd.h"
#include "inference/run.h"
#include "linalg/blas.h"

#include <string.h>

/* The relative error of a sum of quadratures. */
static const double VALUE_PRECISION = 1e-11;
/* The mean is settled to this fraction of its first step, and at least to this many sds. */
static const double INNER_REDUCTION = 0.02, INNER_TOLERANCE = 0.01;
/* A mean that starts this many nats into a wall is not worth settling. */
static const double LEAST_STIFFNESS = 30, HOPELESS_LOSS = 1e3;
enum { INNER_ITERATIONS = 60 };

/* One pass at a point whose S is current. False if the point is not admissible. */
static bool measure(gkl_ascent_run *run, gkl_point *point) {
  const gkl_ascent *ascent = run->ascent;
  gkl_form *form = ascent->form;
  const gkl_window window = run->level->secant.window;
  const gkl_iterate *at = &point->vectors;
  const bool is_outer = !run->outer_state, with_sites = window.first < ascent->mean_at;
  const size_t mean = ascent->mean_at, curvature = ascent->curvature_at;
  const gkl_point *anchor = is_outer ? NULL : run->anchor;
  const gkl_pass pass = {run->stage->rule,
                         at->state + mean,
                         .with_curvature = is_outer,
                         .reuse_variances = !run->fresh_factor,
                         .thinned = run->stage->thinned,
                         .power = run->stage->power,
                         .shift = at->state,
                         .precision =
                             (is_outer ? at->state : run->outer_state) + ascent->precision_at,
                         .next_shift = with_sites ? at->step : NULL,
                         .next_precision = is_outer ? at->step + ascent->precision_at : NULL,
                         .walls = anchor ? anchor->walls : NULL,
                         .next_walls = run->is_stiff ? point->walls : NULL};
  const gkl_totals totals = form->pass(form, &pass, at->gradient + mean, at->step + curvature);
  run->fresh_factor = false;
  const bool is_bound = pass.rule == GKL_RULE_EXPECTED;
  point->evidence = totals.value + form->log_volume + (is_bound ? form->trace_term : 0);
  point->objective = is_bound ? point->evidence : totals.value;
  point->noise = VALUE_PRECISION * (totals.magnitude + fabs(form->log_volume) + 1) + form->noise;
  point->stiffness = totals.stiffness;
  for (size_t i = mean; anchor && i < curvature; i++) {
    at->gradient[i] -= anchor->vectors.gradient[i];
    point->objective -= anchor->vectors.gradient[i] * (at->state[i] - anchor->vectors.state[i]);
  }
  if (!isfinite(point->evidence) || point->objective < run->least) return false;
  gkl_axpy(mean - window.first, -1, at->state + window.first, at->step + window.first);
  gkl_axpy(window.end - curvature, -1, at->state + curvature, at->step + curvature);
  form->solve(form, at->gradient + mean, at->step + mean);
  if (is_outer) form->weigh(form, at->step + curvature, at->gradient + curvature);
  if (is_outer) gkl_chart_iterate(&ascent->chart, at);
  point->length = sqrt(fabs(gkl_window_dot(window, at->gradient, at->step)));
  return isfinite(point->length);
}

/* Moves the mean to its best place for this S, with passes that skip the costly products. */
static bool settle_mean(gkl_ascent_run *run, double *state, const gkl_point *anchor) {
  gkl_ascent *ascent = run->ascent;
  const size_t first = run->stage->rule == GKL_RULE_TILTED ? 0 : ascent->mean_at;
  const size_t end = ascent->curvature_at, bytes = (end - first) * sizeof *state;
  gkl_stage stage = *run->stage;
  stage.max_iterations = INNER_ITERATIONS;
  gkl_ascent_run inner = {ascent,
                          &stage,
                          &ascent->inner,
                          state,
                          run->fresh_factor,
                          .least =
                              run->is_stiff && !anchor ? run->least - HOPELESS_LOSS : -INFINITY,
                          .anchor = anchor};
  gkl_point *here = &ascent->inner.here;
  ascent->inner.secant.window = (gkl_window){first, end, ascent->mean_at, end};
  memcpy(here->vectors.state + first, state + first, bytes);
  if (!measure(&inner, here)) return false;
  stage.tolerance =
      gkl_max(gkl_min(INNER_REDUCTION * here->length, INNER_TOLERANCE), 0.1 * stage.tolerance);
  if (run->is_stiff) {
    const gkl_point *last = &run->level->here;
    stage.tolerance =
        (anchor ? 0.1 : INNER_REDUCTION * gkl_min(last->length, 1)) / sqrt(1 + last->stiffness);
    ascent->inner_rate = 0.5;
  }
  gkl_iterate_run(&inner);
  memcpy(state + first, here->vectors.state + first, bytes);
  run->fresh_factor = false;
  return true;
}

bool gkl_evaluate(gkl_ascent_run *run, gkl_point *point) {
  const bool settles =
      !run->outer_state && (run->ascent->form->is_costly || run->is_stiff) && !run->stage->thinned;
  if (!run->outer_state && run->anchor) settle_mean(run, point->vectors.state, run->anchor);
  if ((settles && !settle_mean(run, point->vectors.state, NULL)) || !measure(run, point)) {
    point->objective = -INFINITY;
    return false;
  }
  if (settles) {
    /* What the inner level left shows its rate, which the new curvature should about square. */
    gkl_ascent *ascent = run->ascent;
    const double left =
        gkl_window_dot(ascent->inner.secant.window, point->vectors.gradient, point->vectors.step);
    const double last = ascent->inner.here.length;
    ascent->inner_rate = gkl_min(fabs(left) / (last * last), 0.5);
  }
  return true;
}

bool gkl_stiffen(gkl_ascent_run *run) {
  gkl_ascent *ascent = run->ascent;
  gkl_form *form = ascent->form;
  gkl_level *level = run->level;
  if (run->is_stiff || run->stage->thinned || form->model->blocks->remote ||
      !(level->here.stiffness > LEAST_STIFFNESS))
    return false;
  if (!ascent->inner.direction) ascent->inner = gkl_new_level(form->context, ascent->curvature_at);
  if (!level->here.walls) {
    level->here.walls = gkl_alloc(form->context, form->model->site_count, sizeof(gkl_wall));
    level->trial.walls = gkl_alloc(form->context, form->model->site_count, sizeof(gkl_wall));
  }
  return run->is_stiff = true;
}
