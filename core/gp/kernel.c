/* The values of kernels, and their derivatives. Inputs are subtracted before they are scaled, so
 * their distance from zero costs no accuracy. */
#include "gp/kernel.h"
#include "base/simd.h"
#include "base/threads.h"

#include <gsl/gsl_math.h>
#include <string.h>

enum { CHUNK = GKL_KERNEL_CHUNK, COLUMNS_PER_TASK = 16 };

/* Correlations below exp(-DEEPEST) are 0, which keeps slow subnormal numbers out of the factors. */
static const double DEEPEST = 70;

typedef struct {
  const double *values;
  const gkl_points *a, *b;
  size_t first, count, j;
  double *slopes;
} request;

GKL_INLINE double exp_minus(double x) { return exp(-gkl_min(x, DEEPEST)) * (x < DEEPEST ? 1 : 0); }

/* From r^2 in `value` to the kernel there, and -2 dk / d r^2 in `derivative`. */
GKL_INLINE void apply_correlation(const gkl_kernel_term *term, double variance, size_t count,
                                  double *value, double *derivative) {
  if (term->kind != GKL_KERNEL_MATERN) {
#pragma omp simd
    for (size_t i = 0; i < count; i++)
      derivative[i] = value[i] = variance * exp_minus(0.5 * value[i]);
    return;
  }
  const double twice_nu = 2 * term->nu, linear = term->nu > 1, square = term->nu > 2 ? 1.0 / 3 : 0;
#pragma omp simd
  for (size_t i = 0; i < count; i++) {
    const double r = gkl_min(sqrt(twice_nu * value[i]), DEEPEST), tail = variance * exp_minus(r);
    value[i] = tail * (1 + r * (linear + square * r));
    derivative[i] = tail * (square > 0   ? 5 * square * (1 + r)
                            : linear > 0 ? 3
                                         : 1 / gkl_max(r, 1e-150));
  }
}

/* Adds the squared scaled distances along one feature to `sum`, and writes them to `own`. */
GKL_INLINE void add_squares(size_t count, const double *feature, double origin, double rate,
                            double *sum, double *own) {
#pragma omp simd
  for (size_t i = 0; i < count; i++) {
    const double gap = (feature[i] - origin) * rate;
    sum[i] += own[i] = gkl_min(gap * gap, 1e100);
  }
}

GKL_INLINE void scale_slopes(const request *at, size_t first, size_t end, const double *factor) {
  for (double *slope = at->slopes + first * CHUNK; slope < at->slopes + end * CHUNK; slope += CHUNK)
#pragma omp simd
    for (size_t i = 0; i < at->count; i++) slope[i] *= factor[i];
}

/* A periodic kernel is the squared exponential of the points' places on circles. */
GKL_CLONES static void stationary(const gkl_kernel_term *term, const request *at, double *value) {
  const gkl_points *a = at->a, *b = at->b;
  const size_t count = at->count;
  const bool ard = term->period_at - term->lengths_at > 1;
  double derivative[CHUNK], *slopes = at->slopes;
  memset(value, 0, count * sizeof *value);
  double *by_period = slopes && term->kind == GKL_KERNEL_PERIODIC
                          ? memset(slopes + term->period_at * CHUNK, 0, count * sizeof *slopes)
                          : NULL;
  for (size_t d = 0; d < term->input_count; d++) {
    const size_t k = term->lengths_at + (ard ? d : 0), wave = term->waves_at + 2 * d;
    const double rate = 1 / at->values[k], *x = a->x + term->inputs[d] * a->stride + at->first;
    const double origin = b->x[term->inputs[d] * b->stride + at->j];
    if (term->kind != GKL_KERNEL_PERIODIC) {
      add_squares(count, x, origin, rate, value, slopes && ard ? slopes + k * CHUNK : derivative);
      continue;
    }
    const double *cosine = a->waves + wave * a->count + at->first, *sine = cosine + a->count;
    const double *own = b->waves + wave * b->count + at->j, cos_j = own[0], sin_j = own[b->count];
    const double pace = rate * rate * 2 * M_PI / at->values[term->period_at];
    add_squares(count, cosine, cos_j, rate, value, derivative);
    add_squares(count, sine, sin_j, rate, value, derivative);
    if (by_period)
#pragma omp simd
      for (size_t i = 0; i < count; i++)
        by_period[i] += pace * (x[i] - origin) * (sine[i] * cos_j - cosine[i] * sin_j);
  }
  if (slopes && !ard) memcpy(slopes + term->lengths_at * CHUNK, value, count * sizeof *value);
  apply_correlation(term, gsl_pow_2(at->values[term->first]), count, value, derivative);
  if (!slopes) return;
  scale_slopes(at, term->lengths_at, term->end, derivative);
#pragma omp simd
  for (size_t i = 0; i < count; i++) slopes[term->first * CHUNK + i] = 2 * value[i];
}

GKL_CLONES static void linear(const gkl_kernel_term *term, const request *at, double *value) {
  const size_t count = at->count, sds = term->end - term->first;
  memset(value, 0, count * sizeof *value);
  if (at->slopes) memset(at->slopes + term->first * CHUNK, 0, sds * CHUNK * sizeof *value);
  for (size_t d = 0; d < term->input_count; d++) {
    const size_t k = term->first + d % sds, input = term->inputs[d];
    const double *x = at->a->x + input * at->a->stride + at->first, centre = term->centre[d];
    const double own =
        gsl_pow_2(at->values[k]) * (at->b->x[input * at->b->stride + at->j] - centre);
#pragma omp simd
    for (size_t i = 0; i < count; i++) value[i] += own * (x[i] - centre);
    if (at->slopes)
#pragma omp simd
      for (size_t i = 0; i < count; i++) at->slopes[k * CHUNK + i] += 2 * own * (x[i] - centre);
  }
}

GKL_CLONES static void combine(const gkl_kernel_term *term, const gkl_kernel_term *part,
                               const request *at, const double *next, double *value) {
  const bool is_sum = term->kind == GKL_KERNEL_SUM;
  if (!is_sum && at->slopes) {
    scale_slopes(at, term->first, part->first, next);
    scale_slopes(at, part->first, part->end, value);
  }
#pragma omp simd
  for (size_t i = 0; i < at->count; i++)
    value[i] = is_sum ? value[i] + next[i] : value[i] * next[i];
}

static void evaluate(const gkl_kernel_term *term, const request *at, double *value) {
  if (term->part_count == 0) {
    (term->kind == GKL_KERNEL_LINEAR ? linear : stationary)(term, at, value);
    return;
  }
  double next[CHUNK];
  evaluate(term->parts[0], at, value);
  for (size_t k = 1; k < term->part_count; k++) {
    evaluate(term->parts[k], at, next);
    combine(term, term->parts[k], at, next, value);
  }
}

void gkl_kernel_chunk(const gkl_kernel *kernel, const gkl_points *a, size_t first, size_t count,
                      const gkl_points *b, size_t j, double *value, double *slopes) {
  evaluate(kernel->root, &(request){kernel->values, a, b, first, count, j, slopes}, value);
  if (kernel->constant > 0)
#pragma omp simd
    for (size_t i = 0; i < count; i++) value[i] += kernel->constant;
}

gkl_kernel_role gkl_role_of(const gkl_kernel *kernel, size_t k) {
  gkl_kernel_term *const *leaf = kernel->leaves;
  while (k >= (*leaf)->end) leaf++;
  return k < (*leaf)->lengths_at  ? GKL_ROLE_SD
         : k < (*leaf)->period_at ? GKL_ROLE_LENGTHSCALE
                                  : GKL_ROLE_PERIOD;
}

void gkl_place_points(const gkl_kernel *kernel, const gkl_points *points) {
  for (size_t l = 0; l < kernel->leaf_count; l++) {
    const gkl_kernel_term *term = kernel->leaves[l];
    for (size_t d = 0; term->kind == GKL_KERNEL_PERIODIC && d < term->input_count; d++) {
      const double period = kernel->values[term->period_at];
      const double *x = points->x + term->inputs[d] * points->stride;
      double *cosine = points->waves + (term->waves_at + 2 * d) * points->count;
      for (size_t i = 0; i < points->count; i++) {
        const double phase = 2 * M_PI * (fmod(x[i], period) / period); /* fmod is exact */
        cosine[i] = cos(phase);
        cosine[i + points->count] = sin(phase);
      }
    }
  }
}

gkl_points gkl_new_points(gkl_context *context, const gkl_kernel *kernel, const double *x,
                          size_t count, size_t stride) {
  const gkl_points points = {count, stride, x, gkl_doubles(context, count, kernel->wave_count)};
  gkl_place_points(kernel, &points);
  return points;
}

typedef struct {
  const gkl_kernel *kernel;
  const gkl_points *a, *b;
  double *matrix;
} matrix_job;

static void fill_columns(void *data, size_t index, int worker) {
  const matrix_job *job = data;
  const size_t rows = job->a->count, start = index * COLUMNS_PER_TASK;
  for (size_t j = start; j < job->b->count && j < start + COLUMNS_PER_TASK; j++)
    for (size_t i = job->a == job->b ? j : 0; i < rows; i += CHUNK)
      gkl_kernel_chunk(job->kernel, job->a, i, rows - i < CHUNK ? rows - i : CHUNK, job->b, j,
                       job->matrix + i + j * rows, NULL);
  (void)worker;
}

void gkl_kernel_matrix(const gkl_kernel *kernel, const gkl_points *a, const gkl_points *b,
                       double *matrix) {
  gkl_parallel((b->count + COLUMNS_PER_TASK - 1) / COLUMNS_PER_TASK,
               gkl_threads_for(0.5 * (double)(kernel->leaf_count * a->count * b->count)),
               fill_columns, &(matrix_job){kernel, a, b, matrix});
}

void gkl_kernel_diagonal(const gkl_kernel *kernel, const gkl_points *points, double *variance) {
  for (size_t j = 0; j < points->count; j++)
    gkl_kernel_chunk(kernel, points, j, 1, points, j, variance + j, NULL);
}
