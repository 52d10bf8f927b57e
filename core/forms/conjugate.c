#include "forms/conjugate.h"
#include "base/simd.h"
#include "linalg/blas.h"
#include "linalg/gram.h"

#include <string.h>

/* The squared length of the residual that is left, over that of the solution. A residual
 * understates the error by the condition number, which goes as the square of the iterations. So
 * past EASY_ITERATIONS, the forcing falls in that way. */
static const double FORCING = 0.1, EASY_ITERATIONS = 6;
/* The diagonal hides the error where it overstates the curvature. The prior's
 * variance bounds it, and a step short enough to end the fit goes on until that bound is within
 * HIDDEN_FACTOR of the forcing. Where there is no prior, the variance may be WIDEST_PRIOR over the
 * diagonal. */
static const double SHORT_STEP = 0.05, HIDDEN_FACTOR = 1e3, WIDEST_PRIOR = 1e16;
enum { MOST_ITERATIONS = 50000 };

/* to_j = scale_j from_j, in every lane. */
static void scale_entries(const gkl_solver *self, const double *scale, const double *from,
                          double *to) {
  const size_t size = self->precision->size, lanes = self->lanes;
  for (size_t j = 0; j < size; j++)
    for (size_t l = 0; l < lanes; l++) to[l + j * lanes] = scale[j] * from[l + j * lanes];
}

static void multiply(const gkl_solver *self, const double *vectors, double *product) {
  const gkl_precision *precision = self->precision;
  const size_t lanes = self->lanes;
  scale_entries(self, precision->ridge, vectors, product);
  for (size_t b = 0; b < precision->block_count; b++) {
    const gkl_block *block = precision->blocks[b];
    if (!block->is_prior)
      gkl_add_gram_times(self->context, gkl_rows_of(block),
                         precision->curvatures + block->first_site, lanes, vectors, product);
  }
  memset(product, 0, self->first * lanes * sizeof *product);
}

/* One run of the iteration. `work` holds the preconditioned residual and the product in turn. */
typedef struct {
  gkl_solver *solver;
  size_t size;
  double *solution, *residual, *direction;
  double squares; /* residual' z, for the preconditioned residual z; 0 restarts */
  double *work, *inverse_diagonal, *widest_variance;
  double gain; /* solution' A solution */
} run;

/* Returns the squared length of the residual. */
static double precondition(const run *at) {
  scale_entries(at->solver, at->inverse_diagonal, at->residual, at->work);
  return gkl_dot(at->size, at->residual, at->work);
}

/* The next direction, from the z in `work` and its `squares`. */
static void turn(run *at, double squares) {
  const double kept = at->squares > 0 ? squares / at->squares : 0;
#pragma omp simd
  for (size_t i = 0; i < at->size; i++) at->direction[i] = at->work[i] + kept * at->direction[i];
  at->squares = squares;
}

static bool may_hide_error(const run *at) {
  if (at->gain > SHORT_STEP * SHORT_STEP) return false;
  scale_entries(at->solver, at->widest_variance, at->residual, at->work);
  return gkl_dot(at->size, at->residual, at->work) > HIDDEN_FACTOR * FORCING * at->gain;
}

static bool iterate(run *at, double longest) {
  gkl_solver *self = at->solver;
  turn(at, precondition(at));
  double shortest = 1;
  for (int k = 0; at->squares > 0; k++) {
    if (k == MOST_ITERATIONS)
      gkl_fail(self->context, GKL_NUMERIC, "x",
               "`x` is too ill-conditioned for a structured `covariance`. Bring its columns to a "
               "common scale, narrow the prior, or use the full covariance.");
    multiply(self, at->direction, at->work);
    const double curvature = gkl_dot(at->size, at->direction, at->work);
    if (!(curvature > 0)) return false;
    const double stride = at->squares / curvature;
    gkl_axpy(at->size, stride, at->direction, at->solution);
    gkl_axpy(at->size, -stride, at->work, at->residual);
    at->gain += at->squares * stride;
    if (at->gain > longest * longest) return false;
    shortest = gkl_min(shortest, stride);
    const bool hides = may_hide_error(at);
    const double squares = precondition(at), ease = gkl_min(EASY_ITERATIONS / (k + 1), 1);
    if (!hides && squares <= FORCING * ease * ease * at->gain) {
      /* One more step needs no product, if it is as short as the shortest so far. */
      turn(at, squares);
      gkl_axpy(at->size, shortest, at->direction, at->solution);
      break;
    }
    turn(at, squares);
    gkl_progress(self->context, "Solving for a step: iteration %d", k + 1);
  }
  return true;
}

double gkl_solve(gkl_solver *solver, double *right, double longest, double *solution) {
  gkl_context *context = solver->context;
  const gkl_precision *precision = solver->precision;
  const size_t size = precision->size, count = size * solver->lanes;
  const gkl_mark mark = gkl_mark_now(context);
  run at = {solver,
            count,
            memset(solution, 0, count * sizeof *solution),
            right,
            .direction = gkl_zeros(context, count, 1),
            .work = gkl_doubles(context, count, 1),
            .inverse_diagonal = gkl_doubles(context, size, 1),
            .widest_variance = gkl_doubles(context, size, 1)};
  memset(right, 0, solver->first * solver->lanes * sizeof *right);
  for (size_t j = 0; j < size; j++) {
    at.inverse_diagonal[j] = 1 / precision->diagonal[j];
    at.widest_variance[j] = 1 / gkl_max(precision->ridge[j], precision->diagonal[j] / WIDEST_PRIOR);
  }
  const bool is_solved = iterate(&at, longest);
  if (!is_solved && at.gain == 0) memcpy(solution, at.direction, count * sizeof *solution);
  gkl_release(context, mark);
  return is_solved ? sqrt(at.gain) : INFINITY;
}
