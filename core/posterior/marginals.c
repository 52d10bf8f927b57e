#include "posterior/marginals.h"
#include "base/simd.h"

#include <string.h>

GKL_CLONES static void pool(const gkl_marginals *self, double *mean, double *variance) {
  memset(mean, 0, self->rows * sizeof *mean);
  memset(variance, 0, self->rows * sizeof *variance);
  for (size_t k = 0; k < self->nodes; k++) {
    const double weight = self->weight[k], *m = self->mean + k * self->rows;
#pragma omp simd
    for (size_t i = 0; i < self->rows; i++) mean[i] += weight * m[i];
  }
  for (size_t k = 0; k < self->nodes; k++) {
    const double weight = self->weight[k], *m = self->mean + k * self->rows;
    const double *v = self->variance + k * self->rows;
#pragma omp simd
    for (size_t i = 0; i < self->rows; i++) {
      const double gap = mean[i] < INFINITY ? m[i] - mean[i] : 0;
      variance[i] += weight * (v[i] + gap * gap);
    }
  }
}

void gkl_row_moments(const gkl_marginals *self, double *mean, double *variance) {
  pool(self, mean, variance);
}

void gkl_row_intervals(const gkl_marginals *self, double tail, double *lower, double *upper) {
  for (size_t i = 0; i < self->rows; i++) {
    const gkl_marginal row = gkl_row_marginal(self, i);
    gkl_marginal_interval(&row, tail, lower + i, upper + i);
  }
}
