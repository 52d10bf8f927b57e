/* Extrapolating in natural parameters, for a form whose curvature is the precision matrix A.
 *
 * Under a wide prior, a site such as -exp(eta) holds mean + variance / 2 nearly fixed. That valley
 * is narrow and curved in (m, A), but straight in (nu, A) with nu = A (m - origin). Each iterate
 * has its own mean as the origin, so that nu is 0, its step is the gradient in m, and its gradient
 * is the step in m. */
#ifndef GKL_INFERENCE_NATURAL_H
#define GKL_INFERENCE_NATURAL_H

#include "inference/state.h"

static inline bool gkl_has_natural(const gkl_iteration *run) {
  return !gkl_is_inner(run) && run->ascent->form->add_product;
}

/* Fills in nu, its step and its gradient, from those of m. */
void gkl_set_natural(const gkl_ascent *ascent, const gkl_iterate *at);
/* The slopes at both ends of the straight line from `here` to `trial`, from nu's part alone. */
void gkl_natural_slopes(const gkl_ascent *ascent, double *start_slope, double *end_slope);
/* Gives `here`, and the moves that the secant remembers, the origin of `trial`. */
void gkl_move_origin(const gkl_ascent *ascent);

#endif
