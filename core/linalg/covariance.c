#include "linalg/covariance.h"
#include "base/threads.h"
#include "linalg/blas.h"

#include <math.h>

/* All is measured from the heaviest draw, so that a large offset costs no digits. */
double gkl_weighted_moments(gkl_context *context, size_t count, size_t dimension,
                            const double *draws, size_t stride, const double *weights, double *mean,
                            double *cov) {
  const gkl_mark mark = gkl_mark_now(context);
  size_t heaviest = 0;
  for (size_t i = 0; weights && i < count; i++)
    if (weights[i] > weights[heaviest]) heaviest = i;
  double *share = gkl_doubles(context, count, 1), total = 0;
  for (size_t i = 0; i < count; i++)
    total += share[i] = weights ? weights[i] / weights[heaviest] : 1;
  const double effective = total * total / gkl_dot(count, share, share);
  for (size_t j = 0; j < dimension; j++) {
    const double *x = draws + j * stride;
    mean[j] = 0;
    for (int round = 0; round < 2; round++) { /* the second removes the rounding of the first */
      double sum = 0;
#pragma omp simd reduction(+ : sum)
      for (size_t i = 0; i < count; i++) sum += share[i] * ((x[i] - x[heaviest]) - mean[j]);
      mean[j] += sum / total;
    }
  }
  for (size_t i = 0; weights && i < count; i++) share[i] = sqrt(share[i]);

  double *centred = gkl_doubles(context, count, dimension);
  for (size_t j = 0; j < dimension; j++) {
    const double *x = draws + j * stride;
    for (size_t i = 0; i < count; i++)
      centred[i + j * count] = share[i] * ((x[i] - x[heaviest]) - mean[j]);
  }
  gkl_set_blas_threads(1);
  gkl_syrk('T', dimension, count, 1 / total, centred, count, 0, cov, dimension);
  gkl_symmetrise(dimension, cov);
  for (size_t j = 0; j < dimension; j++) mean[j] += draws[heaviest + j * stride];
  gkl_release(context, mark);
  return effective;
}
