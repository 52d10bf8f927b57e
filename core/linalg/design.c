#include "linalg/design.h"
#include "base/simd.h"
#include "base/threads.h"
#include "linalg/sparse.h"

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

gkl_row_room gkl_new_row_room(gkl_context *context, size_t cols) {
  return (gkl_row_room){gkl_alloc(context, cols, sizeof(int)), gkl_doubles(context, cols, 1)};
}

gkl_row gkl_dense_row(const gkl_design *design, size_t i, gkl_row_room room) {
  const size_t added = design->adds_intercept;
  size_t count = 0;
  for (size_t j = 0; j < design->cols; j++) {
    room.column[count] = (int)j;
    room.value[count] = j < added ? 1 : design->dense[i + (j - added) * design->rows];
    count += room.value[count] != 0;
  }
  return (gkl_row){count, room.column, room.value};
}

typedef struct {
  const gkl_design *design;
  const double *weights;
  double total, *mean, *sd;
  size_t counted_row;
} moments_job;

GKL_CLONES static void dense_moments(void *data, size_t stored, int worker) {
  const moments_job *job = data;
  const size_t rows = job->design->rows, j = stored + job->design->adds_intercept;
  const double *column = job->design->dense + stored * rows, *weights = job->weights;
  /* About one of its own values, a constant column gives exactly 0. A second round, about the
   * mean, is needed only if that value was an outlier. */
  double mean = column[job->counted_row], sum, squares, spread;
  int rounds = 0;
  do {
    sum = squares = 0;
#pragma omp simd reduction(+ : sum, squares)
    for (size_t i = 0; i < rows; i++) {
      const double gap = column[i] - mean, weighted = weights ? weights[i] * gap : gap;
      sum += weighted;
      squares += weighted * gap;
    }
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
