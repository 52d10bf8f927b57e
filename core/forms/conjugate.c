#include "forms/conjugate.h"
#include "base/simd.h"
#include "base/threads.h"
#include "linalg/blas.h"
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
    const gkl_design *design = gkl_rows_of(precision->blocks[b]);
    const double rows = (double)design->rows;
    stored += rows * gkl_row_length(design);
    self.iteration_cost += 2 * rows * gkl_lanes_nanoseconds(design, lanes);
    self.factor_cost += rows * gkl_band_nanoseconds(design, design->cols);
  }
  if (size <= SMALL_SIZE || 4 * size * size <= stored) {
    self.lower = gkl_doubles(context, precision->size, precision->size);
    self.factored_diagonal = gkl_doubles(context, precision->size, 1);
  }
  return self;
}

typedef struct {
  const double *curvatures, *vectors, *shift;
  size_t lanes;
} job;

static void add_product(const void *data, const gkl_strip *strip, double *sums) {
  const job *work = data;
  if (!strip->panel && work->lanes == 1) {
    gkl_sparse_gram_times(strip, work->curvatures + strip->first, work->vectors, work->shift, sums);
    return;
  }
  gkl_strip_apply(strip, work->lanes, work->vectors, work->shift, strip->scratch);
  gkl_scale_lanes(strip, work->lanes, work->curvatures + strip->first, strip->scratch);
  gkl_strip_sum(strip, work->lanes, strip->scratch, sums);
}

static void add_gram(const void *data, const gkl_strip *strip, double *sums) {
  const double *curvatures = ((const job *)data)->curvatures + strip->first;
  const size_t size = strip->design->cols;
  for (size_t i = 0; i < strip->count; i++) strip->scratch[i] = gkl_max(curvatures[i], 0);
  gkl_strip_gram(strip, (gkl_band){size, size, size}, strip->scratch, sums);
}

/* to_j = scale_j from_j, in every lane. */
GKL_CLONES static void scale_entries(const gkl_solver *self, const double *scale,
                                     const double *from, double *to) {
  const size_t size = self->precision->size, lanes = self->lanes;
  if (lanes == 1)
#pragma omp simd
    for (size_t j = 0; j < size; j++) to[j] = scale[j] * from[j];
  for (size_t j = 0; lanes > 1 && j < size; j++)
#pragma omp simd
    for (size_t l = 0; l < lanes; l++) to[l + j * lanes] = scale[j] * from[l + j * lanes];
}

static void multiply(const gkl_solver *self, const double *vectors, double *product) {
  const gkl_precision *precision = self->precision;
  const size_t lanes = self->lanes;
  scale_entries(self, precision->ridge, vectors, product);
  for (size_t b = 0; b < precision->block_count; b++) {
    const gkl_block *block = precision->blocks[b];
    if (block->is_prior) continue;
    const gkl_design *design = gkl_rows_of(block);
    const gkl_mark mark = gkl_mark_now(self->context);
    const job work = {precision->curvatures + block->first_site, vectors,
                      gkl_centre_shift(self->context, design, lanes, vectors), lanes};
    const gkl_sweep sweep = {design,
                             add_product,
                             &work,
                             lanes * (precision->size + 1),
                             2 * gkl_lanes_nanoseconds(design, lanes),
                             .scratch_per_row = lanes};
    gkl_collect_sums(design, lanes, gkl_run_sweep(self->context, &sweep), product);
    gkl_release(self->context, mark);
  }
  memset(product, 0, self->first * lanes * sizeof *product);
}

static void refactor(gkl_solver *self) {
  const gkl_precision *precision = self->precision;
  const size_t size = precision->size;
  const gkl_band whole = {size, size, size};
  const gkl_mark start = gkl_mark_now(self->context);
  double *gram = gkl_zeros(self->context, size, size);
  for (size_t b = 0; b < precision->block_count; b++) {
    const gkl_block *block = precision->blocks[b];
    if (block->is_prior) continue;
    const gkl_design *design = gkl_rows_of(block);
    const gkl_mark mark = gkl_mark_now(self->context);
    const job work = {.curvatures = precision->curvatures + block->first_site};
    const gkl_sweep sweep = {design,
                             add_gram,
                             &work,
                             gkl_gram_size(whole),
                             gkl_band_nanoseconds(design, size),
                             .scratch_per_row = 1};
    gkl_collect_gram(design, whole, gkl_run_sweep(self->context, &sweep), gram);
    gkl_release(self->context, mark);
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
  size_t count;
  double *solution, *residual, *direction, *work;
  double *inverse_diagonal, *widest_variance;
  double gain; /* solution' A solution */
} run;

/* Returns the squared length of the residual. */
static double precondition(const run *at) {
  const gkl_solver *self = at->solver;
  const size_t size = self->precision->size;
  if (self->has_factor) {
    memcpy(at->work, at->residual, at->count * sizeof *at->work);
    gkl_solve_lanes(size, self->lanes, self->lower, at->work);
  } else {
    scale_entries(self, at->inverse_diagonal, at->residual, at->work);
  }
  return gkl_dot(at->count, at->residual, at->work);
}

static bool may_hide_error(const run *at) {
  if (at->solver->is_fresh || at->gain > SHORT_STEP * SHORT_STEP) return false;
  scale_entries(at->solver, at->widest_variance, at->residual, at->work);
  return gkl_dot(at->count, at->residual, at->work) > HIDDEN_FACTOR * FORCING * at->gain;
}

GKL_CLONES static void turn(const run *at, double keep) {
#pragma omp simd
  for (size_t i = 0; i < at->count; i++) at->direction[i] = at->work[i] + keep * at->direction[i];
}

static bool iterate(run *at, double longest) {
  gkl_solver *self = at->solver;
  renews_factor(self);
  double length = precondition(at), shortest = 1;
  memcpy(at->direction, at->work, at->count * sizeof *at->work);
  for (int k = 0; length > 0; k++) {
    if (k == MOST_ITERATIONS)
      gkl_fail(self->context, GKL_NUMERIC, "x",
               "`x` is too ill-conditioned for a structured `covariance`. Bring its columns to a "
               "common scale, narrow the prior, or use the full covariance.");
    multiply(self, at->direction, at->work);
    const double bend = gkl_dot(at->count, at->direction, at->work), last = length;
    if (!(bend > 0)) return false;
    gkl_axpy(at->count, length / bend, at->direction, at->solution);
    gkl_axpy(at->count, -length / bend, at->work, at->residual);
    at->gain += length * (length / bend);
    if (at->gain > longest * longest) return false;
    const bool hides = may_hide_error(at);
    length = precondition(at);
    shortest = gkl_min(shortest, last / bend);
    const double ease = gkl_min(EASY_ITERATIONS / (k + 1), 1);
    if (!hides && length <= FORCING * ease * ease * at->gain) {
      /* One more step needs no product, if it is as short as the shortest so far. */
      turn(at, length / last);
      gkl_axpy(at->count, shortest, at->direction, at->solution);
      break;
    }
    const bool restarts = renews_factor(self);
    if (restarts) length = precondition(at);
    turn(at, restarts ? 0 : length / last);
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
            gkl_doubles(context, count, 1),
            gkl_doubles(context, count, 1),
            gkl_doubles(context, size, 1),
            gkl_doubles(context, size, 1),
            0};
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
