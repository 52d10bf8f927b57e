/* The recurrences of conjugate gradients for A x = b. The caller applies A and any preconditioner,
 * takes the inner products in its own metric, and decides when to stop. */
#ifndef GKL_LINALG_CONJUGATE_STEP_H
#define GKL_LINALG_CONJUGATE_STEP_H

#include "linalg/blas.h"

/* At the start the residual is b, and all else is 0. */
typedef struct {
  size_t size;
  double *solution, *residual, *direction;
  double squares; /* residual' z, for the preconditioned residual z; set it to 0 to restart */
} gkl_cg_state;

/* The next direction, from z and its `squares`. */
static inline void gkl_cg_turn(gkl_cg_state *self, const double *z, double squares) {
  const double kept = self->squares > 0 ? squares / self->squares : 0;
#pragma omp simd
  for (size_t i = 0; i < self->size; i++) self->direction[i] = z[i] + kept * self->direction[i];
  self->squares = squares;
}

/* Moves along it, given A direction and direction' A direction. Returns the step's size. */
static inline double gkl_cg_advance(gkl_cg_state *self, const double *product, double curvature) {
  const double stride = self->squares / curvature;
  gkl_axpy(self->size, stride, self->direction, self->solution);
  gkl_axpy(self->size, -stride, product, self->residual);
  return stride;
}

#endif
