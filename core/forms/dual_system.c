#include "forms/dual_system.h"
#include "base/simd.h"
#include "base/threads.h"
#include "linalg/blas.h"
#include "linalg/threaded.h"

#include <float.h>
#include <string.h>

/* A curvature of 0 is taken as this one, so that D can be divided by. */
static const double LEAST_SCALE = 1e-75;
/* Once c K_ii passes this, the rounding of K can outweigh the identity in B. */
static const double JITTER_ONSET = 1e12, MOST_JITTER = 1e-9;

gkl_dual_system gkl_new_dual_system(gkl_context *context, size_t size, double *lower) {
  return (gkl_dual_system){.size = size,
                           .order = gkl_alloc(context, size, sizeof(size_t)),
                           .scale = gkl_doubles(context, size, 1),
                           .lower = lower};
}

void gkl_dual_arrange(gkl_dual_system *system, const double *curvature) {
  size_t place = 0;
  for (int negative = 0; negative < 2; negative++) {
    system->positives = place;
    for (size_t i = 0; i < system->size; i++) {
      if ((curvature[i] < 0) != negative) continue;
      system->order[place] = i;
      system->scale[place++] = gkl_max(LEAST_SCALE, sqrt(fabs(curvature[i])));
    }
  }
}

/* c_i K_ii, without its sign, at a place. */
static double load_at(const gkl_dual_system *system, const double *kernel, size_t place) {
  const double scale = system->scale[place];
  return scale * kernel[system->order[place] * (system->size + 1)] * scale;
}

typedef struct {
  const gkl_dual_system *system;
  const double *source;
  double *target, *variance;
} column_job;

static void for_each_column(void (*task)(void *, size_t, int), column_job job) {
  const size_t size = job.system->size;
  gkl_parallel(size, gkl_threads_for(0.1 * (double)size * (double)size), task, &job);
}

/* B, but with the sign of its last block changed. */
GKL_CLONES static void fill_column(void *data, size_t j, int worker) {
  const column_job *job = data;
  const gkl_dual_system *system = job->system;
  const size_t size = system->size, *order = system->order;
  const double *scale = system->scale, *kernel = job->source;
  double *column = job->target + j * size;
  const double factor = j < system->positives ? scale[j] : -scale[j];
  if (system->positives == size) {
#pragma omp simd
    for (size_t i = j; i < size; i++) column[i] = scale[i] * kernel[i + j * size] * factor;
  } else {
    for (size_t i = j; i < size; i++) {
      const size_t a = order[i], b = order[j];
      column[i] = scale[i] * kernel[a > b ? a + b * size : b + a * size] * factor;
    }
  }
  column[j] += 1 + system->jitter * column[j];
  (void)worker;
}

bool gkl_dual_factor(gkl_dual_system *system, const double *kernel, const double *curvature) {
  const size_t size = system->size;
  gkl_dual_arrange(system, curvature);
  const size_t positives = system->positives, negatives = size - positives;
  double load = 0, *lower = system->lower;
  for (size_t j = 0; j < size; j++) load = gkl_max(load, load_at(system, kernel, j));
  if (!isfinite(load)) return false;
  const double least_jitter = 4 * DBL_EPSILON * sqrt((double)size);
  for (system->jitter = 0;; system->jitter = gkl_max(8 * system->jitter, least_jitter)) {
    for_each_column(fill_column, (column_job){system, kernel, lower, NULL});
    if (gkl_threaded_cholesky(positives, lower, size)) break;
    if (load * (double)size < JITTER_ONSET || system->jitter > MOST_JITTER) return false;
  }
  if (negatives == 0) return true;
  double *side = lower + positives, *corner = side + positives * size;
  gkl_trsm('R', 'T', negatives, positives, lower, size, side, size);
  gkl_syrk('N', negatives, positives, 1, side, size, 1, corner, size);
  return gkl_threaded_cholesky(negatives, corner, size);
}

void gkl_dual_whiten(gkl_context *context, const gkl_dual_system *system, size_t count, double *b) {
  const size_t size = system->size;
  const gkl_mark mark = gkl_mark_now(context);
  double *given = gkl_doubles(context, size, 1);
  for (double *column = b; column < b + size * count; column += size) {
    memcpy(given, column, size * sizeof *given);
    for (size_t i = 0; i < size; i++) column[i] = system->scale[i] * given[system->order[i]];
  }
  gkl_release(context, mark);
  gkl_threaded_solve(size, system->lower, count, b);
}

/* x' J x over the places from `first`. */
static double signed_square(const gkl_dual_system *system, size_t first, const double *x) {
  const size_t split = first > system->positives ? first : system->positives;
  return gkl_dot(split - first, x + first, x + first) -
         gkl_dot(system->size - split, x + split, x + split);
}

void gkl_dual_explain(gkl_context *context, const gkl_dual_system *system, size_t count, double *b,
                      double *variance) {
  gkl_dual_whiten(context, system, count, b);
  for (size_t j = 0; j < count; j++)
    variance[j] = gkl_max(DBL_EPSILON * variance[j],
                          variance[j] - signed_square(system, 0, b + j * system->size));
}

/* |c_i| S_ii = J_i - (B^-1)_ii = e_i / L_ii^2 - sum over k > i of J_k (L^-1)_ki^2, where
 * e_i = J_i (L_ii^2 - 1) comes in as the variance. Each term shrinks with c_i, so none cancels. */
static void column_variance(void *data, size_t j, int worker) {
  const column_job *job = data;
  const gkl_dual_system *system = job->system;
  const double *column = job->source + j * system->size;
  double *variance = job->variance + system->order[j];
  const double first = *variance * column[j] * column[j];
  *variance = gkl_max(DBL_EPSILON * fabs(first), first - signed_square(system, j + 1, column)) /
              system->scale[j] / system->scale[j];
  (void)worker;
}

GKL_CLONES static void subtract_squares(size_t count, double sign, const double *x, double *sum) {
#pragma omp simd
  for (size_t i = 0; i < count; i++) sum[i] -= sign * x[i] * x[i];
}

void gkl_dual_variances(const gkl_dual_system *system, const double *kernel, double *inverse,
                        double *variance) {
  const size_t size = system->size;
  const double *lower = system->lower;
  double *excess = inverse; /* free until L is inverted */
  for (size_t j = 0; j < size; j++) excess[j] = load_at(system, kernel, j);
  for (size_t j = 0; j < size; j++) {
    const double sign = j < system->positives ? 1 : -1, pivot = lower[j + j * size];
    subtract_squares(size - j - 1, sign, lower + j * (size + 1) + 1, excess + j + 1);
    variance[system->order[j]] =
        load_at(system, kernel, j) < 1 ? excess[j] : sign * (pivot * pivot - 1);
  }
  gkl_threaded_invert(size, lower, inverse);
  for_each_column(column_variance, (column_job){system, inverse, NULL, variance});
}
