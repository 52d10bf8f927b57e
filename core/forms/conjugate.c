#include "forms/conjugate.h"
#include "base/simd.h"
#include "base/threads.h"
#include "linalg/blas.h"
#include "linalg/gram.h"
#include "linalg/row_products.h"
#include "linalg/sparse.h"

#include <string.h>

/* The squared length of the residual that is left, over that of the solution. A residual
 * understates the error by the condition number, which goes as the square of the iterations. So
 * past EASY_ITERATIONS, the forcing falls in that way. */
static const double FORCING = 0.1, EASY_ITERATIONS = 6;
/* A diagonal, or an old factor, hides the error where it overstates the curvature. The prior's
 * variance bounds it, and a step short enough to end the fit goes on until that bound is within
 * HIDDEN_FACTOR of the forcing. Where there is no prior, the variance may be WIDEST_PRIOR over the
 * diagonal. */
static const double SHORT_STEP = 0.05, HIDDEN_FACTOR = 1e4, WIDEST_PRIOR = 1e16;
/* A factor is dropped once it overstates an entry of the diagonal by this much. */
static const double MOST_STALENESS = 30;
/* Keeps a factor positive definite under rounding. */
static const double LEAST_SHIFT = 1e-14;
enum { SMALL_SIZE = 2000, MOST_ITERATIONS = 50000 };

gkl_solver gkl_new_solver(gkl_context *context, gkl_precision *precision, size_t first,
                          size_t lanes) {
  const double size = (double)precision->size;
  gkl_solver self = {context,
                     precision,
                     first,
                     lanes,
                     .iteration_cost = 1000 + 2 * size * (double)lanes,
                     .factor_cost = size * size * (2 + 0.01 * size)};
  double stored = 0;
  for (size_t b = 0; b < precision->block_count; b++) {
    if (precision->blocks[b]->is_prior) continue;
    const gkl_design *design = gkl_stored_design(precision->blocks[b]);
    stored += (double)design->rows * gkl_row_length(design);
    self.iteration_cost += 2 * gkl_sweep_cost(design, lanes);
    self.factor_cost += gkl_sweep_cost(design, gkl_band_products(design, design->cols));
  }
  if (size <= SMALL_SIZE || 4 * size * size <= stored) {
    self.lower = gkl_doubles(context, precision->size, precision->size);
    self.factored_diagonal = gkl_doubles(context, precision->size, 1);
  }
  return self;
}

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
      gkl_add_gram_times(self->context, gkl_stored_design(block),
                         precision->curvatures + block->first_site, lanes, vectors, product);
  }
  memset(product, 0, self->first * lanes * sizeof *product);
}

static void refactor(gkl_solver *self) {
  const gkl_precision *precision = self->precision;
  const size_t size = precision->size;
  const gkl_mark start = gkl_mark_now(self->context);
  double *gram = gkl_zeros(self->context, size, size);
  for (size_t b = 0; b < precision->block_count; b++) {
    const gkl_block *block = precision->blocks[b];
    if (block->is_prior) continue;
    double *weights =
        gkl_copy(self->context, precision->curvatures + block->first_site, block->design.rows);
    for (size_t i = 0; i < block->design.rows; i++) weights[i] = gkl_max(weights[i], 0);
    gkl_axpy(size * size, 1, gkl_gram(self->context, gkl_stored_design(block), weights), gram);
  }
  memset(gram, 0, self->first * size * sizeof *gram);
  gkl_set_blas_threads(gkl_threads_for(1e-3 * (double)size * (double)size * (double)size));
  self->has_factor = false;
  for (double shift = LEAST_SHIFT; !self->has_factor && shift < 1; shift *= 100) {
    memcpy(self->lower, gram, size * size * sizeof *gram);
    for (size_t j = 0; j < size; j++)
      self->lower[j + j * size] += gkl_max(precision->ridge[j], 0) + shift * precision->diagonal[j];
    self->has_factor = gkl_cholesky(size, self->lower);
  }
  memcpy(self->factored_diagonal, precision->diagonal, size * sizeof(double));
  gkl_release(self->context, start);
}

/* Charges for the next iteration. True if that has paid for a new factor. */
static bool renews_factor(gkl_solver *self) {
  self->spent += self->iteration_cost;
  if (!self->lower || self->is_fresh || self->spent < self->factor_cost) return false;
  refactor(self);
  self->spent = 0;
  self->is_fresh = true;
  return true;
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
  const gkl_solver *self = at->solver;
  const size_t size = self->precision->size;
  if (self->has_factor) {
    memcpy(at->work, at->residual, at->size * sizeof *at->work);
    gkl_solve_lanes(size, self->lanes, self->lower, at->work);
  } else {
    scale_entries(self, at->inverse_diagonal, at->residual, at->work);
  }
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
  if (at->solver->is_fresh || at->gain > SHORT_STEP * SHORT_STEP) return false;
  scale_entries(at->solver, at->widest_variance, at->residual, at->work);
  return gkl_dot(at->size, at->residual, at->work) > HIDDEN_FACTOR * FORCING * at->gain;
}

static bool iterate(run *at, double longest) {
  gkl_solver *self = at->solver;
  renews_factor(self);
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
    const bool restarts = renews_factor(self);
    if (restarts) at->squares = 0;
    turn(at, restarts ? precondition(at) : squares);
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
  solver->is_fresh = false;
  for (size_t j = 0; j < size; j++) {
    if (solver->has_factor &&
        solver->factored_diagonal[j] > MOST_STALENESS * precision->diagonal[j])
      solver->has_factor = false;
    at.inverse_diagonal[j] = 1 / precision->diagonal[j];
    at.widest_variance[j] = 1 / gkl_max(precision->ridge[j], precision->diagonal[j] / WIDEST_PRIOR);
  }
  const bool is_solved = iterate(&at, longest);
  if (!is_solved && at.gain == 0) memcpy(solution, at.direction, count * sizeof *solution);
  gkl_release(context, mark);
  return is_solved ? sqrt(at.gain) : INFINITY;
}
