/* Solving with a precision A = sum_n c_n h_n h_n' that is never formed, by conjugate gradients.
 *
 * The preconditioner starts as the diagonal of A. If A is small enough to hold, it is replaced by a
 * fresh Cholesky factor whenever the iterations since the last one have cost as much as one does.
 */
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
  double *lower; /* NULL if A is too large to hold */
  double *factored_diagonal;
  bool has_factor, is_fresh;                 /* fresh: of this very A */
  double iteration_cost, factor_cost, spent; /* in nanoseconds */
} gkl_solver;

/* For `lanes` interleaved right-hand sides, and the block of A from row and column `first` on. */
gkl_solver gkl_new_solver(gkl_context *context, gkl_precision *precision, size_t first,
                          size_t lanes);

/* Solves to about one digit, and destroys `right`. Entries before `first` are taken as zero, and
 * come out so. Returns the solution's length under A. It gives up, and returns Inf, on finding that
 * this is above `longest`, or that A is not positive definite; the solution is then uphill. */
double gkl_solve(gkl_solver *solver, double *right, double longest, double *solution);

#endif
