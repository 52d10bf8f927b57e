/* Kriging about the nearest state, with a squared exponential kernel. */
#include "hyper/starts.h"
#include "linalg/blas.h"

#include <math.h>
#include <string.h>

/* In theta. On four multilevel fits, 1 took 9% more iterations, 4 as many, and no warm start half
 * as many again. */
static const double LENGTH = 2;
/* The squared error of a state, over the square of how far states move in that length. */
static const double NUGGET = 1e-6;

void gkl_note_state(gkl_warm_starts *self, const double *theta) {
  size_t size;
  const double *state = gkl_loop_state(self->loop, &size);
  const size_t at = self->count % GKL_KEPT_STATES;
  if (self->count++ < GKL_KEPT_STATES) self->state[at] = gkl_doubles(self->context, size, 1);
  memcpy(self->state[at], state, size * sizeof *state);
  self->theta[at] = theta;
}

static double kernel(size_t d, const double *a, const double *b) {
  double squares = 0;
  for (size_t k = 0; k < d; k++) squares += (a[k] - b[k]) * (a[k] - b[k]);
  return exp(-0.5 * squares / (LENGTH * LENGTH));
}

void gkl_start_warm(const gkl_warm_starts *self, const double *theta) {
  const size_t count = self->count < GKL_KEPT_STATES ? self->count : GKL_KEPT_STATES;
  if (count < 2) return;
  double root[GKL_KEPT_STATES * GKL_KEPT_STATES], weight[GKL_KEPT_STATES];
  size_t nearest = 0, size;
  for (size_t n = 0; n < count; n++) {
    weight[n] = kernel(self->d, theta, self->theta[n]);
    if (weight[n] > weight[nearest]) nearest = n;
    for (size_t m = 0; m <= n; m++)
      root[n + m * count] = kernel(self->d, self->theta[n], self->theta[m]) + (m == n) * NUGGET;
  }
  if (!gkl_cholesky(count, root)) return;
  gkl_solve_lanes(count, 1, root, weight);
  double *state = gkl_loop_state(self->loop, &size), left = 1;
  memset(state, 0, size * sizeof *state);
  for (size_t n = 0; n < count; n++) {
    gkl_axpy(size, weight[n], self->state[n], state);
    left -= weight[n];
  }
  gkl_axpy(size, left, self->state[nearest], state);
  if (gkl_loop_resume(self->loop)) return;
  memcpy(state, self->state[nearest], size * sizeof *state);
  if (!gkl_loop_resume(self->loop)) gkl_loop_forget(self->loop);
}
