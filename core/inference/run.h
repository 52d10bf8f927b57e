/* One level's run of the ascent, as its three files share it: evaluate.c measures a point, steps.c
 * finds a better one, and ascent.c decides when to stop. */
#ifndef GKL_INFERENCE_RUN_H
#define GKL_INFERENCE_RUN_H

#include "inference/ascent.h"

typedef struct {
  gkl_ascent *ascent;
  const gkl_stage *stage;
  gkl_level *level;
  const double *outer_state; /* inner level only: supplies EP's precisions */
  bool fresh_factor;         /* the next pass must compute the variances */
  double least;              /* a point whose objective is below this is dropped at once */
  /* With stiff walls, the outer level settles the mean for every S. First it carries the mean along
   * with S: an inner run on the walls' parabolas at the last point, less that point's gradient. */
  bool is_stiff;
  const gkl_point *anchor; /* that last point, or NULL */
} gkl_ascent_run;

static inline bool gkl_is_charted(const gkl_ascent_run *run) {
  return !run->outer_state && run->ascent->chart.size > 0;
}

gkl_level gkl_new_level(gkl_context *context, size_t size);
bool gkl_factor_state(const gkl_ascent *ascent, const double *state);

/* Fills in a point whose S is current. False if it is not admissible. */
bool gkl_evaluate(gkl_ascent_run *run, gkl_point *point);
/* Whether the run has now become stiff. Its point must then be evaluated again. */
bool gkl_stiffen(gkl_ascent_run *run);

/* Each leaves a better point in `trial`, or returns false. The first needs a secant history, and
 * gives the length of its step; the second updates the fraction of the natural step that it took.
 */
bool gkl_try_accelerated_step(gkl_ascent_run *run, double *length);
bool gkl_try_plain_step(gkl_ascent_run *run, double *fraction);
/* For a step too short to need a pass that confirms it. */
void gkl_take_last_step(gkl_ascent_run *run);

/* From an evaluated point. Returns whether it converged. */
bool gkl_iterate_run(gkl_ascent_run *run);

#endif
