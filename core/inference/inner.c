#include "inference/inner.h"
#include "base/simd.h"
#include "inference/accelerate.h"
#include "inference/evaluate.h"
#include "inference/step.h"
#include "inference/stop.h"

#include <string.h>

/* The mean is optimised to this fraction of its first step. */
static const double REDUCTION = 0.02;
/* And at least to this many sds, but to no less than this share of the outer tolerance. Both keep
 * its error well below the outer step. */
static const double LOOSEST = 0.01, TIGHTEST_SHARE = 0.1;
/* A prediction may leave an error that moves S by this many sds. */
static const double PREDICTION_ERROR = 0.1;
/* A predicted mean that has lost this many nats is not worth correcting. */
static const double HOPELESS_LOSS = 1e3;
/* This only caps the cost: the outer pass sees what is left. */
static const size_t INNER_ITERATIONS = 60;

static void iterate(gkl_iteration *run) {
  gkl_stop stop;
  while (!gkl_is_within_tolerance(run)) {
    gkl_progress(run->ascent->form->context, "Iteration %zu: steps of %.2g posterior sds",
                 run->ascent->iterations + 1, run->room->here.length);
    if (gkl_must_stop(run, &stop)) return;
    gkl_line_search search = gkl_begin_search(run, gkl_accelerate(run));
    do {
      if (!gkl_next_trial(run, &search)) return;
    } while (!(gkl_evaluate(run, &run->room->trial) && gkl_improves(run)));
    gkl_remember_move(run, gkl_trial_rate(run));
    gkl_accept(run, &search);
  }
  gkl_take_last_step(run);
}

static double tolerance_for(const gkl_iteration *outer, const gkl_iteration *inner) {
  const gkl_point *last = &outer->room->here;
  if (!outer->is_coupled)
    return gkl_max(gkl_min(REDUCTION * inner->room->here.length, LOOSEST),
                   TIGHTEST_SHARE * outer->stage.tolerance);
  return (inner->base ? PREDICTION_ERROR : REDUCTION * gkl_min(last->length, 1)) /
         sqrt(1 + last->coupling);
}

/* With a `base`, this is the prediction. False if the mean is not admissible. */
static bool optimise_mean(gkl_iteration *outer, double *state, const gkl_point *base) {
  gkl_ascent *ascent = outer->ascent;
  const size_t first = outer->stage.rule == GKL_RULE_TILTED ? 0 : ascent->mean_at;
  const size_t end = ascent->curvature_at, bytes = (end - first) * sizeof *state;
  gkl_iteration inner = {ascent,
                         outer->stage,
                         &ascent->inner,
                         state,
                         outer->is_newly_factored,
                         .least =
                             outer->is_coupled && !base ? outer->least - HOPELESS_LOSS : -INFINITY,
                         .base = base,
                         .rate = outer->is_coupled ? GKL_UNKNOWN_RATE : ascent->inner_rate,
                         .fraction = 1,
                         .stretch = 1};
  gkl_point *here = &ascent->inner.here;
  ascent->inner.secant.window = (gkl_window){first, end, ascent->mean_at, end};
  ascent->inner.secant.count = 0;
  memcpy(here->vectors.state + first, state + first, bytes);
  if (!gkl_evaluate(&inner, here)) return false;
  inner.stage.tolerance = tolerance_for(outer, &inner);
  inner.stage.max_iterations = INNER_ITERATIONS;
  iterate(&inner);
  memcpy(state + first, here->vectors.state + first, bytes);
  outer->is_newly_factored = false;
  return true;
}

bool gkl_evaluate_at_best_mean(gkl_iteration *outer, gkl_point *point) {
  gkl_ascent *ascent = outer->ascent;
  if (outer->stage.thinned || !(ascent->form->is_costly || outer->is_coupled))
    return gkl_evaluate(outer, point);
  if (outer->base) optimise_mean(outer, point->vectors.state, outer->base);
  if (!optimise_mean(outer, point->vectors.state, NULL) || !gkl_evaluate(outer, point))
    return false;
  /* What the inner iteration left shows its rate, which the new curvature should about square. */
  const double left =
      gkl_window_dot(ascent->inner.secant.window, point->vectors.gradient, point->vectors.step);
  const double last = ascent->inner.here.length;
  ascent->inner_rate = gkl_min(fabs(left) / (last * last), GKL_UNKNOWN_RATE);
  return true;
}
