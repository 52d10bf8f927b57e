#include "base/simd.h"
#include "inference/run.h"

/* Puts `trial` a fraction of the way along the direction, and makes its S current. The mean moves
 * by the new S times the pull, if there is one, as in Newton's method. */
static bool move(gkl_ascent_run *run, const double *direction, const double *pull,
                 double fraction) {
  gkl_form *form = run->ascent->form;
  const gkl_window window = run->level->secant.window;
  const double *from = run->level->here.vectors.state;
  double *to = run->level->trial.vectors.state;
#pragma omp simd
  for (size_t i = window.first; i < window.end; i++) to[i] = from[i] + fraction * direction[i];
  if (run->outer_state) return true;
  run->fresh_factor = true;
  if (!gkl_factor_state(run->ascent, to)) return false;
  if (!pull || form->solves_by_pass) return true;
  const size_t mean = run->ascent->mean_at;
  form->solve(form, pull, to + mean);
  for (size_t i = mean; i < mean + form->mean_size; i++) to[i] = from[i] + fraction * to[i];
  return true;
}

/* Where rounding hides the change in the objective, and for EP, which has none, the trapezoid rule
 * on the slopes at both ends stands in for it. */
static bool improves(const gkl_ascent_run *run) {
  const gkl_point *here = &run->level->here, *trial = &run->level->trial;
  const gkl_window window = run->level->secant.window;
  if (run->stage->rule != GKL_RULE_TILTED) {
    const double gain = trial->objective - here->objective;
    if (fabs(gain) > here->noise) return gain > 0;
  }
  double start_slope = 0, end_slope = 0;
  if (gkl_is_charted(run))
    gkl_chart_slopes(&run->ascent->chart, &here->vectors, &trial->vectors, &start_slope,
                     &end_slope);
  for (size_t i = window.dual_first; i < window.dual_end; i++) {
    const double change = trial->vectors.state[i] - here->vectors.state[i];
    start_slope += here->vectors.gradient[i] * change;
    end_slope += trial->vectors.gradient[i] * change;
  }
  return trial->length < here->length ||
         (end_slope > -0.8 * start_slope && trial->length < 4 * here->length);
}

bool gkl_try_accelerated_step(gkl_ascent_run *run, double *length) {
  gkl_level *level = run->level;
  gkl_secant_step(&level->secant, &level->here.vectors, level->direction);
  const double slope =
      gkl_window_dot(level->secant.window, level->here.vectors.gradient, level->direction);
  *length = sqrt(fabs(slope));
  const double *pull =
      gkl_is_charted(run) ? level->direction + run->ascent->chart.natural_at : NULL;
  double fraction = 1;
  for (int tries = 0; slope > 0 && tries < (run->outer_state ? 14 : 6); tries++, fraction *= 0.3)
    if (move(run, level->direction, pull, fraction) && gkl_evaluate(run, &level->trial) &&
        improves(run))
      return true;
  level->secant.count = 0;
  return false;
}

bool gkl_try_plain_step(gkl_ascent_run *run, double *fraction) {
  gkl_level *level = run->level;
  const gkl_iterate *at = &level->here.vectors;
  *fraction = gkl_min(gkl_max(4 * *fraction, 1 / level->here.length), 1);
  for (double cut = 0.5; *fraction * level->here.length > 1e-13; *fraction *= cut, cut *= 0.8)
    if (move(run, at->step, at->gradient + run->ascent->mean_at, *fraction) &&
        gkl_evaluate(run, &level->trial) && improves(run))
      return true;
  return false;
}

void gkl_take_last_step(gkl_ascent_run *run) {
  gkl_level *level = run->level;
  gkl_form *form = run->ascent->form;
  const double volume = form->log_volume;
  if (!move(run, level->here.vectors.step, NULL, 1)) {
    gkl_factor_state(run->ascent, level->here.vectors.state);
    return;
  }
  double *state = level->trial.vectors.state;
  level->trial.vectors.state = level->here.vectors.state;
  level->here.vectors.state = state;
  if (run->stage->rule == GKL_RULE_POINT) level->here.evidence += form->log_volume - volume;
}
