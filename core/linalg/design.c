#include "linalg/design.h"
#include "base/simd.h"
#include "base/threads.h"
#include "linalg/sparse.h"

#include <limits.h>
#include <string.h>

enum { CHECK_CHUNK = 1 << 16 };

typedef struct {
  const double *real;
  size_t count;
  bool *finite;
} finite_check;

GKL_CLONES static void check_chunk(void *data, size_t index, int worker) {
  const finite_check *check = data;
  const size_t first = index * CHECK_CHUNK;
  const size_t end = first + CHECK_CHUNK < check->count ? first + CHECK_CHUNK : check->count;
  size_t faults = 0;
#pragma omp simd reduction(+ : faults)
  for (size_t i = first; i < end; i++) faults += fabs(check->real[i]) < INFINITY ? 0U : 1U;
  check->finite[index] = faults == 0;
  (void)worker;
}

static bool all_finite(gkl_context *context, const double *real, size_t count) {
  const size_t chunks = (count + CHECK_CHUNK - 1) / CHECK_CHUNK;
  finite_check check = {real, count, gkl_alloc(context, chunks, sizeof(bool))};
  gkl_parallel(chunks, gkl_threads_for(0.2 * (double)count), check_chunk, &check);
  return !memchr(check.finite, false, chunks);
}

gkl_design gkl_read_design(gkl_context *context, const gkl_value *list, const char *name,
                           size_t stored_cols, bool adds_intercept) {
  const gkl_value *matrix = gkl_required(context, list, name);
  if (matrix->kind != GKL_SPARSE) gkl_read_kind(context, list, name, GKL_REAL);
  if (stored_cols != GKL_ANY_LENGTH && matrix->cols != stored_cols)
    gkl_fail(context, GKL_SHAPE, name, "`%s` must have %zu columns, not %zu.", name, stored_cols,
             matrix->cols);
  if (matrix->rows >= INT_MAX || matrix->cols >= INT_MAX)
    gkl_fail(context, GKL_TOO_LARGE, name, "`%s` must have fewer than 2^31 rows and columns.",
             name);
  gkl_design design = {matrix->rows, matrix->cols + adds_intercept, adds_intercept, .dense = NULL};
  if (matrix->kind == GKL_SPARSE) {
    if (!all_finite(context, matrix->real, (size_t)matrix->col_start[matrix->cols]))
      gkl_refuse_sparse(context, matrix, name);
    gkl_store_by_rows(context, matrix, &design);
    return design;
  }
  if (!all_finite(context, matrix->real, matrix->rows * matrix->cols))
    gkl_read_matrix(context, list, name, GKL_ANY_LENGTH, GKL_ANY_LENGTH, GKL_FINITE);
  design.dense = matrix->rows * matrix->cols > 0 ? matrix->real : gkl_doubles(context, 1, 1);
  return design;
}

GKL_CLONES static void load_dense(const gkl_design *design, size_t first, size_t count,
                                  double *panel, size_t stride) {
  const size_t added = design->adds_intercept;
  for (size_t i = 0; added && i < count; i++) panel[i] = 1;
  for (size_t j = added; j < design->cols; j++) {
    const double *column = design->dense + first + (j - added) * design->rows;
    const double centre = design->centre ? design->centre[j] : 0;
    /* A panel takes a short run from each column, too short for the CPU to predict. */
    if (j + 2 < design->cols)
      for (size_t i = 0; i < count; i += 8) __builtin_prefetch(column + 2 * design->rows + i);
#pragma omp simd
    for (size_t i = 0; i < count; i++) panel[i + j * stride] = column[i] - centre;
  }
}

void gkl_load_rows(const gkl_design *design, size_t first, size_t count, double *panel,
                   size_t stride) {
  (design->dense ? load_dense : gkl_load_sparse_rows)(design, first, count, panel, stride);
}

typedef struct {
  const gkl_design *design;
  const double *weights;
  double total, *mean, *sd;
  size_t counted_row;
} moments_job;

GKL_INLINE void sums_about(size_t rows, const double *column, const double *weights, double origin,
                           double *sum, double *squares) {
  double first = 0, second = 0;
#pragma omp simd reduction(+ : first, second)
  for (size_t i = 0; i < rows; i++) {
    const double gap = column[i] - origin, weighted = weights ? weights[i] * gap : gap;
    first += weighted;
    second += weighted * gap;
  }
  *sum = first;
  *squares = second;
}

GKL_CLONES static void dense_moments(void *data, size_t stored, int worker) {
  const moments_job *job = data;
  const size_t rows = job->design->rows, j = stored + job->design->adds_intercept;
  const double *column = job->design->dense + stored * rows;
  /* About one of its own values, a constant column gives exactly 0. A second round, about the
   * mean, is needed only if that value was an outlier. */
  double mean = column[job->counted_row], sum, squares, spread;
  int rounds = 0;
  do {
    if (job->weights)
      sums_about(rows, column, job->weights, mean, &sum, &squares);
    else
      sums_about(rows, column, NULL, mean, &sum, &squares);
    mean += sum / job->total;
    spread = squares - sum * (sum / job->total);
  } while (++rounds < 2 && spread < 0.01 * squares);
  job->mean[j] = mean;
  job->sd[j] = sqrt(spread / (job->total - 1));
  (void)worker;
}

void gkl_column_moments(gkl_context *context, const gkl_design *design, const double *weights,
                        double *mean, double *sd) {
  moments_job job = {design, weights, weights ? 0 : (double)design->rows, mean, sd, 0};
  for (size_t i = 0; weights && i < design->rows; i++) {
    if (job.total == 0) job.counted_row = i;
    job.total += weights[i];
  }
  for (size_t j = 0; j < design->cols; j++) mean[j] = j == 0 && design->adds_intercept, sd[j] = 0;
  if (job.total == 0) return;
  if (design->dense)
    gkl_parallel(design->cols - design->adds_intercept,
                 gkl_threads_for(0.3 * (double)design->rows * (double)design->cols), dense_moments,
                 &job);
  else
    gkl_sparse_moments(context, design, weights, job.total, job.counted_row, mean, sd);
}
