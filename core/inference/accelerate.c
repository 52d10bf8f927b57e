#include "inference/accelerate.h"

#include <math.h>

/* Natural steps that shrink faster than this need no help. */
static const double SLOW_RATE = 0.05;
/* Far from the optimum, old slopes mislead. A step is near it if it is shorter than this many sds.
 */
static const double NEAR_LENGTH = 2;
/* Or if it gains fewer nats than this. */
static const double NEAR_GAIN = 1;

double gkl_accelerate(const gkl_iteration *run) {
  gkl_ascent_room *room = run->room;
  if (room->secant.count == 0) return 0;
  gkl_secant_step(&room->secant, &room->here.vectors, room->direction);
  const double slope =
      gkl_window_dot(room->secant.window, room->here.vectors.gradient, room->direction);
  if (slope > 0) return sqrt(slope);
  room->secant.count = 0;
  return 0;
}

void gkl_remember_move(const gkl_iteration *run, double rate) {
  gkl_ascent_room *room = run->room;
  const bool is_near = room->here.length < NEAR_LENGTH ||
                       fabs(room->trial.evidence - room->here.evidence) < NEAR_GAIN;
  /* Laplace's rule is Newton's method, which needs no help. */
  const bool is_slow = run->stage.rule != GKL_RULE_POINT && rate > SLOW_RATE && is_near;
  if (!is_slow && !gkl_is_inner(run) && room->secant.count == 0) return;
  gkl_secant_add(run->ascent->form->context, &room->secant, &room->here.vectors,
                 &room->trial.vectors);
}
