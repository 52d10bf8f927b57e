/* The kind "structured". The first columns of F are dense, and are the rows of `dense`; its left
 * square is lower triangular. Each later column j is zero outside the rows from j that the matching
 * column of `band` gives. */
#include "base/threads.h"
#include "forms/band_columns.h"
#include "forms/factor.h"
#include "linalg/blas.h"
#include "linalg/structure.h"

#include <math.h>
#include <string.h>

typedef struct {
  gkl_factor factor;
  gkl_band band;
  size_t rank;
  const double *root, *columns; /* `root` has a column for every j, zero before `rank` */
} structured_factor;

static void multiply(gkl_context *context, const gkl_factor *factor, size_t count, double *z) {
  const structured_factor *self = (const structured_factor *)factor;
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

static void variances(gkl_context *context, const gkl_factor *factor, const gkl_design *design,
                      double *variance) {
  const structured_factor *self = (const structured_factor *)factor;
  const gkl_mark mark = gkl_mark_now(context);
  double *square = gkl_doubles(context, self->band.width, factor->size);
  gkl_band_square(self->band, self->root, square);
  gkl_structure_variances(context, &(gkl_structure){self->band, square, self->rank, self->columns},
                          design, variance);
  gkl_release(context, mark);
}

static void diagonal(const gkl_factor *factor, double *variance) {
  const structured_factor *self = (const structured_factor *)factor;
  const size_t rank = self->rank;
  for (size_t j = factor->size; j-- > 0;) {
    const double *l = self->root + j * self->band.width;
    variance[j] = rank ? gkl_dot(rank, self->columns + j * rank, self->columns + j * rank) : 0;
    for (size_t i = 0; i < gkl_band_reach(self->band, j); i++) variance[j + i] += l[i] * l[i];
  }
}

const gkl_value *gkl_structured_factor_record(gkl_context *context, gkl_band band,
                                              const double *root, size_t rank,
                                              const double *columns) {
  gkl_value *record = gkl_list(context);
  gkl_set_string(context, record, "kind", "structured");
  memcpy(gkl_set_matrix(context, record, "band", band.width, band.size - rank),
         root + rank * band.width, band.width * (band.size - rank) * sizeof *root);
  if (rank)
    memcpy(gkl_set_matrix(context, record, "dense", rank, band.size), columns,
           rank * band.size * sizeof *columns);
  return record;
}

const gkl_factor *gkl_read_structured_factor(gkl_context *context, const gkl_value *record,
                                             size_t size) {
  const gkl_value *dense =
      gkl_get(record, "dense")
          ? gkl_read_matrix(context, record, "dense", GKL_ANY_LENGTH, size, GKL_FINITE)
          : NULL;
  const size_t rank = dense ? dense->rows : 0;
  if (rank >= size)
    gkl_fail(context, GKL_SHAPE, "dense", "`dense` must have fewer than %zu rows.", size);
  const gkl_value *band =
      gkl_read_matrix(context, record, "band", GKL_ANY_LENGTH, size - rank, GKL_FINITE);
  const size_t width = band->rows;
  if (width == 0 || width > size)
    gkl_fail(context, GKL_SHAPE, "band", "`band` must have from 1 to %zu rows.", size);
  double *root = gkl_zeros(context, width, size), log_determinant = 0;
  memcpy(root + rank * width, band->real, width * (size - rank) * sizeof *root);
  for (size_t j = 0; j < size; j++) {
    const double *pivot = j < rank ? dense->real + j + j * rank : root + j * width;
    gkl_check_range(context, j < rank ? "dense" : "band", pivot, 1, GKL_POSITIVE);
    log_determinant += 2 * log(*pivot);
    for (size_t i = 0; j < rank && i < j; i++)
      if (dense->real[i + j * rank] != 0)
        gkl_fail(context, GKL_DOMAIN, "dense", "`dense` must be zero above its diagonal.");
  }
  structured_factor *self = gkl_alloc(context, 1, sizeof *self);
  *self = (structured_factor){{size, log_determinant, multiply, variances, diagonal},
                              {size, width, width - 1},
                              rank,
                              root,
                              dense ? dense->real : NULL};
  return &self->factor;
}
