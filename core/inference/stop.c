#include "inference/stop.h"
#include "base/simd.h"

/* The last step is taken unseen, so it may be at most this many sds. */
static const double LAST_STEP = 1e-3;
/* Or this many tolerances, up to one sd. */
static const double LAST_TOLERANCES = 30;
/* An outer pass checks the last inner step, so that may be longer. */
static const double LAST_INNER_STEP = 0.5;
/* A step gains length^2 / 2, and is noise if its square is below this many errors. */
static const double NOISE_MARGIN = 10;
/* But no step longer than this many sds is put down to noise: a choice of accuracy. */
static const double LONGEST_NOISE = 0.01;
/* A step counts as the shortest yet if it is below this share of the last such. */
static const double PROGRESS = 0.7;
/* Steps in the noise may go this many iterations without one. */
static const size_t NOISY_ITERATIONS = 8;

/* With steps that shrink at this rate, one more leaves length * rate / (1 - rate). */
bool gkl_is_within_tolerance(const gkl_iteration *run) {
  const double tolerance = run->stage.tolerance, length = run->room->here.length * run->stretch;
  if (run->stage.is_checked && !gkl_is_inner(run)) return length < tolerance;
  const double longest = gkl_is_inner(run)
                             ? LAST_INNER_STEP
                             : gkl_min(gkl_max(LAST_STEP, LAST_TOLERANCES * tolerance), 1);
  return length < tolerance ||
         (length < longest && length * run->rate < tolerance * (1 - run->rate));
}

bool gkl_is_in_noise(const gkl_iteration *run) {
  const gkl_point *here = &run->room->here;
  return here->length < LONGEST_NOISE && here->length * here->length < NOISE_MARGIN * here->noise;
}

bool gkl_must_stop(gkl_iteration *run, gkl_stop *stop) {
  const double length = run->room->here.length;
  const bool is_shortest = ++run->count == 1 || length < PROGRESS * run->shortest;
  run->since_shortest = is_shortest ? 0 : run->since_shortest + 1;
  if (is_shortest) run->shortest = length;
  if (gkl_is_in_noise(run) && run->since_shortest >= NOISY_ITERATIONS)
    *stop = GKL_CONVERGED;
  else if (run->count >= run->stage.max_iterations)
    *stop = GKL_OUT_OF_ITERATIONS;
  else if (run->stage.patience && run->since_shortest > run->stage.patience)
    *stop = GKL_STALLED;
  else
    return false;
  return true;
}
