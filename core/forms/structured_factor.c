/* The factor of a diagonal, banded or chevron covariance. */
#include "base/threads.h"
#include "forms/band_columns.h"
#include "forms/factor.h"
#include "linalg/blas.h"
#include "linalg/structure.h"

#include <math.h>
#include <string.h>

static void multiply(gkl_context *context, const gkl_factor *factor, size_t count, double *z) {
  const gkl_structured_factor *self = (const gkl_structured_factor *)factor;
  const size_t size = factor->size, rank = self->rank;
  const gkl_mark mark = gkl_mark_now(context);
  double *heads = gkl_doubles(context, rank, count);
  for (size_t k = 0; k < count; k++) {
    double *column = z + k * size;
    memcpy(heads + k * rank, column, rank * sizeof *z);
    for (size_t j = size; j-- > 0;) {
      const double *l = self->root + j * self->band.width;
      const size_t reach = gkl_band_reach(self->band, j);
      if (reach > 1) gkl_axpy(reach - 1, column[j], l + 1, column + j + 1);
      column[j] *= l[0];
    }
  }
  gkl_set_blas_threads(gkl_threads_for(0.01 * (double)size * (double)rank * (double)count));
  if (rank) gkl_gemm('T', 'N', size, count, rank, 1, self->columns, rank, heads, rank, 1, z, size);
  gkl_release(context, mark);
}

static void variances(gkl_context *context, const gkl_factor *const *factors, size_t count,
                      const gkl_design *design, double *variance) {
  for (size_t k = 0; k < count; k++) {
    const gkl_structured_factor *self = (const gkl_structured_factor *)factors[k];
    const gkl_mark mark = gkl_mark_now(context);
    double *square = gkl_doubles(context, self->band.width, self->band.size);
    gkl_band_square(self->band, self->root, square);
    gkl_structure_variances(context,
                            &(gkl_structure){self->band, square, self->rank, self->columns}, design,
                            variance + k * design->rows);
    gkl_release(context, mark);
  }
}

static void diagonal(const gkl_factor *factor, double *variance) {
  const gkl_structured_factor *self = (const gkl_structured_factor *)factor;
  const size_t rank = self->rank;
  for (size_t j = factor->size; j-- > 0;) {
    const double *l = self->root + j * self->band.width;
    variance[j] = rank ? gkl_dot(rank, self->columns + j * rank, self->columns + j * rank) : 0;
    for (size_t i = 0; i < gkl_band_reach(self->band, j); i++) variance[j + i] += l[i] * l[i];
  }
}

const gkl_factor *gkl_new_structured_factor(gkl_context *context, gkl_band band, const double *root,
                                            size_t rank, const double *columns) {
  double log_determinant = 0;
  for (size_t j = 0; j < band.size; j++)
    log_determinant += 2 * log(j < rank ? columns[j + j * rank] : root[j * band.width]);
  gkl_structured_factor *self = gkl_alloc(context, 1, sizeof *self);
  *self = (gkl_structured_factor){{GKL_STRUCTURED_FACTOR, band.size, log_determinant, multiply,
                                   variances, diagonal, .has_exact_variances = false},
                                  band,
                                  rank,
                                  root,
                                  columns};
  return &self->factor;
}
