#include "inference/secant.h"
#include "linalg/blas.h"

#include <string.h>

/* Long vectors get a shorter memory: a budget of 48 MB, beyond the least depth. */
enum { HISTORY_DOUBLES = 6000000, LEAST_DEPTH = 3 };
/* The natural step is well scaled, so the usual factor s'y / y'H y applies only below this. */
static const double RESCALE_BELOW = 0.5;

double gkl_window_dot(gkl_window window, const double *gradient, const double *step) {
  return gkl_dot(window.dual_end - window.dual_first, gradient + window.dual_first,
                 step + window.dual_first);
}

static void subtract(size_t first, size_t end, const double *a, const double *b, double *out) {
#pragma omp simd
  for (size_t i = first; i < end; i++) out[i] = a[i] - b[i];
}

void gkl_secant_add(gkl_context *context, gkl_secant *secant, const gkl_iterate *from,
                    const gkl_iterate *to) {
  const gkl_window window = secant->window;
  size_t depth = LEAST_DEPTH + HISTORY_DOUBLES / (3 * secant->room);
  if (depth > GKL_SECANT_DEPTH) depth = GKL_SECANT_DEPTH;
  if (secant->count == depth) secant->count--;
  gkl_iterate change = secant->changes[secant->count];
  if (!secant->scratch) secant->scratch = gkl_doubles(context, secant->room, 1);
  if (!change.state) {
    double *memory = gkl_doubles(context, secant->room, 3);
    change = (gkl_iterate){memory, memory + secant->room, memory + 2 * secant->room};
    secant->changes[secant->count] = change;
  }
  subtract(window.first, window.end, to->state, from->state, change.state);
  subtract(window.first, window.end, from->step, to->step, change.step);
  subtract(window.dual_first, window.dual_end, from->gradient, to->gradient, change.gradient);
  const double curvature = gkl_window_dot(window, change.gradient, change.state);
  if (!(curvature > 0 && gkl_window_dot(window, change.gradient, change.step) > 0)) return;
  memmove(secant->changes + 1, secant->changes, secant->count * sizeof change);
  memmove(secant->curvature + 1, secant->curvature, secant->count * sizeof curvature);
  secant->changes[0] = change;
  secant->curvature[0] = curvature;
  secant->count++;
}

void gkl_secant_step(const gkl_secant *secant, const gkl_iterate *at, double *step) {
  const gkl_window window = secant->window;
  const size_t first = window.first, size = window.end - first;
  const size_t dual = window.dual_first, dual_size = window.dual_end - dual;
  const gkl_iterate *change = secant->changes;
  double share[GKL_SECANT_DEPTH], *gradient = secant->scratch;
  memcpy(gradient + dual, at->gradient + dual, dual_size * sizeof *gradient);
  memcpy(step + first, at->step + first, size * sizeof *step);
  for (size_t k = 0; k < secant->count; k++) {
    share[k] = gkl_window_dot(window, gradient, change[k].state) / secant->curvature[k];
    gkl_axpy(dual_size, -share[k], change[k].gradient + dual, gradient + dual);
    gkl_axpy(size, -share[k], change[k].step + first, step + first);
  }
  const double scale =
      secant->curvature[0] / gkl_window_dot(window, change->gradient, change->step);
  if (scale < RESCALE_BELOW)
    for (size_t i = first; i < window.end; i++) step[i] *= scale;
  for (size_t k = secant->count; k-- > 0;) {
    const double seen = gkl_window_dot(window, change[k].gradient, step) / secant->curvature[k];
    gkl_axpy(size, share[k] - seen, change[k].state + first, step + first);
  }
}
