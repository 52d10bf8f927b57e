/* The step: a backtracking line search along the accelerated direction, if there is one, and then
 * along the natural step. It only proposes points and judges them; its caller evaluates them. */
#ifndef GKL_INFERENCE_STEP_H
#define GKL_INFERENCE_STEP_H

#include "inference/state.h"

typedef struct {
  bool is_accelerated;
  int tries;
  double fraction, cut; /* of the direction, for the next try; and the factor after that */
  double length;        /* of the whole direction */
} gkl_line_search;

/* `accelerated_length` is that of the room's direction, or 0 if there is none. */
gkl_line_search gkl_begin_search(gkl_iteration *run, double accelerated_length);
/* Puts the next point in `trial`, and makes its S current. False if there are no more. */
bool gkl_next_trial(gkl_iteration *run, gkl_line_search *search);
/* Whether the evaluated `trial` is better than `here`. */
bool gkl_improves(const gkl_iteration *run);
/* The rate at which moving to `trial` would shrink the step. */
double gkl_trial_rate(const gkl_iteration *run);
/* Moves to `trial`. */
void gkl_accept(gkl_iteration *run, const gkl_line_search *search);
/* After convergence, takes the natural step if it needs no pass to confirm it. */
void gkl_take_last_step(gkl_iteration *run);

#endif
