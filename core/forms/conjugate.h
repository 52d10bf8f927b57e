/* Solving with a precision A = sum_n c_n h_n h_n' that is never formed, by conjugate gradients
 * with the diagonal of A as the preconditioner. */
#ifndef GKL_FORMS_CONJUGATE_H
#define GKL_FORMS_CONJUGATE_H

#include "model/model.h"

typedef struct {
  size_t size, block_count;
  const gkl_block **blocks; /* the Gaussian prior is one of them */
  double *curvatures;       /* c for each site; those of priors are left to `ridge` */
  double *ridge;            /* added to the diagonal */
  double *diagonal;         /* roughly that of A, and positive */
} gkl_precision;

typedef struct {
  gkl_context *context;
  gkl_precision *precision;
  size_t first, lanes;
} gkl_solver;

/* For `lanes` interleaved right-hand sides, and the block of A from row and column `first` on. */
static inline gkl_solver gkl_new_solver(gkl_context *context, gkl_precision *precision,
                                        size_t first, size_t lanes) {
  return (gkl_solver){context, precision, first, lanes};
}

/* Solves to about one digit, and destroys `right`. Entries before `first` are taken as zero, and
 * come out so. Returns the solution's length under A. It gives up, and returns Inf, on finding that
 * this is above `longest`, or that A is not positive definite; the solution is then uphill. */
double gkl_solve(gkl_solver *solver, double *right, double longest, double *solution);

#endif
