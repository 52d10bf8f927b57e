/* Limited-memory BFGS on top of a natural-gradient iteration.
 *
 * The natural step r plays the part of H0 g in the two-loop recursion, and the change in r between
 * iterates that of H0 y. So the metric is never inverted, and entries that have no gradient (EP's
 * parabolas) are extrapolated along with the rest. */
#ifndef GKL_INFERENCE_SECANT_H
#define GKL_INFERENCE_SECANT_H

#include "base/context.h"

/* A state, its natural step, and its gradient. */
typedef struct {
  double *state, *step, *gradient;
} gkl_iterate;

enum { GKL_SECANT_DEPTH = 16 };

/* States and steps are used on [first, end), gradients on [dual_first, dual_end). */
typedef struct {
  size_t first, end, dual_first, dual_end;
} gkl_window;

typedef struct {
  gkl_window window;
  size_t room; /* the length of the vectors */
  size_t count;
  gkl_iterate changes[GKL_SECANT_DEPTH]; /* newest first; allocated when first needed */
  double curvature[GKL_SECANT_DEPTH];
  double *scratch;
} gkl_secant;

double gkl_window_dot(gkl_window window, const double *gradient, const double *step);

/* Remembers a move, if the objective is concave along it. */
void gkl_secant_add(gkl_context *context, gkl_secant *secant, const gkl_iterate *from,
                    const gkl_iterate *to);
/* The improved step. Needs count > 0. */
void gkl_secant_step(const gkl_secant *secant, const gkl_iterate *at, double *step);

#endif
