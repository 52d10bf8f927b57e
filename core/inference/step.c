#include "inference/step.h"
#include "base/simd.h"

/* An accelerated step is cut by this factor. */
static const double ACCELERATED_CUT = 0.3;
/* It is tried this many times. */
static const int OUTER_TRIES = 6;
/* Inner passes are cheap, so it gets more. */
static const int INNER_TRIES = 14;
/* A natural step starts at this multiple of the last one's fraction. */
static const double REGROWTH = 4;
/* It is halved, and each later cut is deeper by this factor. */
static const double DEEPENING = 0.8;
/* In sds: a few hundred roundings of a mean that lies one sd from 0. */
static const double SHORTEST_STEP = 1e-13;
/* Hager and Zhang's approximate Armijo condition, end slope > (2 delta - 1) start slope, with the
 * usual delta of 0.1. */
static const double OVERSHOOT = 0.8;
/* A point that passes it may have a step this much longer. */
static const double MOST_GROWTH = 4;
/* Past this stretch, the natural step is too poor a guide to take unseen. */
static const double LAST_STRETCH = 1.5;
/* One lucky inexact solve says nothing of the next, so the rate is at least about what the solver
 * promises: the square root of its forcing term of 0.1. */
static const double INEXACT_RATE = 0.3;

/* Puts `trial` a fraction of the way along the direction, and makes its S current. The mean moves
 * by the new S times the gradient, if that is given, as in Newton's method. */
static bool move(gkl_iteration *run, const double *direction, const double *gradient,
                 double fraction) {
  gkl_form *form = run->ascent->form;
  const gkl_window window = run->room->secant.window;
  const double *from = run->room->here.vectors.state;
  double *to = run->room->trial.vectors.state;
#pragma omp simd
  for (size_t i = window.first; i < window.end; i++) to[i] = from[i] + fraction * direction[i];
  if (gkl_is_inner(run)) return true;
  run->is_newly_factored = true;
  if (!gkl_factor_state(run->ascent, to)) return false;
  if (!gradient || form->solves_iteratively) return true;
  const size_t mean = run->ascent->mean_at;
  form->solve(form, gradient, to + mean);
  for (size_t i = mean; i < mean + form->mean_size; i++) to[i] = from[i] + fraction * to[i];
  return true;
}

/* A step of one sd is always worth trying. */
static gkl_line_search natural_search(const gkl_iteration *run) {
  const double length = run->room->here.length;
  return (gkl_line_search){.fraction = gkl_min(gkl_max(REGROWTH * run->fraction, 1 / length), 1),
                           .cut = 0.5,
                           .length = length};
}

gkl_line_search gkl_begin_search(gkl_iteration *run, double accelerated_length) {
  const gkl_point *here = &run->room->here;
  if (run->stage.rule != GKL_RULE_TILTED) run->least = here->objective - here->noise;
  if (accelerated_length == 0) return natural_search(run);
  return (gkl_line_search){true, 0, 1, ACCELERATED_CUT, accelerated_length};
}

bool gkl_next_trial(gkl_iteration *run, gkl_line_search *search) {
  gkl_ascent_room *room = run->room;
  const gkl_iterate *at = &room->here.vectors;
  while (search->is_accelerated) {
    if (search->tries > 0) search->fraction *= search->cut;
    if (search->tries++ == (gkl_is_inner(run) ? INNER_TRIES : OUTER_TRIES)) {
      room->secant.count = 0;
      *search = natural_search(run);
    } else if (move(run, room->direction, NULL, search->fraction)) {
      return true;
    }
  }
  do {
    if (search->tries++ > 0) {
      search->fraction *= search->cut;
      search->cut *= DEEPENING;
    }
    if (!(search->fraction * search->length > SHORTEST_STEP)) return false;
  } while (!move(run, at->step, at->gradient + run->ascent->mean_at, search->fraction));
  return true;
}

/* Where rounding hides the change in the objective, and for EP, which has none, the trapezoid rule
 * on the slopes at both ends stands in for it. */
bool gkl_improves(const gkl_iteration *run) {
  const gkl_point *here = &run->room->here, *trial = &run->room->trial;
  const gkl_window window = run->room->secant.window;
  const double gain = trial->objective - here->objective;
  if (run->stage.rule != GKL_RULE_TILTED && fabs(gain) > here->noise) return gain > 0;
  double start_slope = 0, end_slope = 0;
  for (size_t i = window.dual_first; i < window.dual_end; i++) {
    const double change = trial->vectors.state[i] - here->vectors.state[i];
    start_slope += here->vectors.gradient[i] * change;
    end_slope += trial->vectors.gradient[i] * change;
  }
  return trial->length < here->length ||
         (end_slope > -OVERSHOOT * start_slope && trial->length < MOST_GROWTH * here->length);
}

double gkl_trial_rate(const gkl_iteration *run) {
  const double rate = run->room->trial.length / run->room->here.length;
  return run->ascent->form->solves_iteratively ? gkl_max(rate, INEXACT_RATE) : rate;
}

void gkl_accept(gkl_iteration *run, const gkl_line_search *search) {
  const gkl_point left = run->room->here;
  run->rate = gkl_trial_rate(run);
  run->fraction = search->is_accelerated ? 1 : search->fraction;
  run->stretch = gkl_max(1, search->length / left.length);
  run->room->here = run->room->trial;
  run->room->trial = left;
}

void gkl_take_last_step(gkl_iteration *run) {
  if (run->stretch >= LAST_STRETCH || run->fraction < 1 || run->is_coupled) return;
  gkl_ascent_room *room = run->room;
  const gkl_form *form = run->ascent->form;
  const double volume = form->log_volume;
  if (!move(run, room->here.vectors.step, NULL, 1)) {
    gkl_factor_state(run->ascent, room->here.vectors.state);
    return;
  }
  double *state = room->trial.vectors.state;
  room->trial.vectors.state = room->here.vectors.state;
  room->here.vectors.state = state;
  if (run->stage.rule == GKL_RULE_POINT) room->here.evidence += form->log_volume - volume;
}
