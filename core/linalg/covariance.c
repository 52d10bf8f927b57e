#include "linalg/covariance.h"
#include "base/simd.h"
#include "base/threads.h"
#include "linalg/blas.h"

#include <float.h>
#include <string.h>

enum { BLOCK = 256 };
/* One pass over the draws: the scatter of each block about its own mean, plus that of the blocks'
 * means. All is measured from the heaviest draw, so that a large offset costs no digits. */
typedef struct {
  size_t count, dimension, stride, blocks, slabs;
  const double *draws, *weights, *origin;
  double largest;
  double *block_mean, *block_weight, *block_square; /* a row per block */
  double *scratch, *scatter;                        /* one of each per slab */
} moments;

GKL_CLONES static void centre_block(const moments *job, size_t block, size_t rows, double *out) {
  double weight[BLOCK], root[BLOCK], total = 0, square = 0;
  const double *given = job->weights ? job->weights + block * BLOCK : NULL, largest = job->largest;
  if (given) {
#pragma omp simd reduction(+ : total, square)
    for (size_t i = 0; i < rows; i++) {
      weight[i] = given[i] / largest;
      root[i] = sqrt(weight[i]);
      total += weight[i];
      square += weight[i] * weight[i];
    }
  } else {
    for (size_t i = 0; i < rows; i++) weight[i] = root[i] = 1;
    total = square = (double)rows;
  }
  job->block_weight[block] = total;
  job->block_square[block] = square;
  for (size_t j = 0; j < job->dimension; j++) {
    const double *x = job->draws + block * BLOCK + j * job->stride, origin = job->origin[j];
    double sum = 0, *centred = out + j * BLOCK;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < rows; i++) sum += weight[i] * (x[i] - origin);
    const double mean = total > 0 ? sum / total : 0;
#pragma omp simd
    for (size_t i = 0; i < rows; i++) centred[i] = root[i] * ((x[i] - origin) - mean);
    job->block_mean[block + j * job->blocks] = mean;
  }
}

static void scatter_slab(void *data, size_t slab, int worker) {
  (void)worker;
  const moments *job = data;
  const size_t n = job->dimension, last = (slab + 1) * job->blocks / job->slabs;
  double *scratch = job->scratch + slab * BLOCK * n;
  for (size_t block = slab * job->blocks / job->slabs; block < last; block++) {
    const size_t left = job->count - block * BLOCK, rows = left < BLOCK ? left : BLOCK;
    centre_block(job, block, rows, scratch);
    gkl_syrk('T', n, rows, 1, scratch, BLOCK, 1, job->scatter + slab * n * n, n);
  }
}

double gkl_weighted_moments(gkl_context *context, size_t count, size_t dimension,
                            const double *draws, size_t stride, const double *weights, double *mean,
                            double *cov) {
  const gkl_mark mark = gkl_mark_now(context);
  const size_t n = dimension, blocks = (count + BLOCK - 1) / BLOCK;
  size_t heaviest = 0;
  double largest = 0;
  for (size_t i = 0; weights && i < count; i++)
    if (weights[i] > largest) largest = weights[heaviest = i];
  for (size_t j = 0; j < n; j++) mean[j] = draws[heaviest + j * stride];

  const int threads = gkl_threads_for((double)count * (double)n * (1 + (double)n / 30));
  const size_t slabs = (size_t)threads;
  moments job = {.count = count,
                 .dimension = n,
                 .stride = stride,
                 .blocks = blocks,
                 .slabs = slabs,
                 .draws = draws,
                 .weights = weights,
                 .origin = mean,
                 .largest = largest,
                 .block_mean = gkl_doubles(context, blocks, n),
                 .block_weight = gkl_doubles(context, blocks, 1),
                 .block_square = gkl_doubles(context, blocks, 1),
                 .scratch = gkl_doubles(context, BLOCK * slabs, n),
                 .scatter = gkl_zeros(context, n * slabs, n)};
  gkl_parallel(slabs, threads, scatter_slab, &job);

  double total = 0, square = 0;
  for (size_t b = 0; b < blocks; b++) {
    total += job.block_weight[b];
    square += job.block_square[b];
  }
  for (size_t j = 0; j < n; j++) {
    double *means = job.block_mean + j * blocks;
    const double offset = gkl_dot(blocks, job.block_weight, means) / total;
    for (size_t b = 0; b < blocks; b++) means[b] = sqrt(job.block_weight[b]) * (means[b] - offset);
    mean[j] += offset;
  }
  memset(cov, 0, n * n * sizeof *cov);
  gkl_syrk('T', n, blocks, 1 / total, job.block_mean, blocks, 0, cov, n);
  for (size_t slab = 0; slab < slabs; slab++)
    gkl_axpy(n * n, 1 / total, job.scatter + slab * n * n, cov);
  gkl_symmetrise(n, cov);
  gkl_release(context, mark);
  return total * total / square;
}
