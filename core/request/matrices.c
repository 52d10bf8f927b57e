#include "request/matrices.h"
#include "base/simd.h"
#include "linalg/blas.h"
#include "linalg/sparse.h"

#include <float.h>
#include <limits.h>

static void check_sparse(gkl_context *context, const gkl_value *matrix, const char *name) {
  for (size_t j = 0; j < matrix->cols; j++)
    for (int k = matrix->col_start[j]; k < matrix->col_start[j + 1]; k++)
      if (!isfinite(matrix->real[k]))
        gkl_fail(context, GKL_DOMAIN, name, "`%s` must be finite, but row %d, column %zu is not.",
                 name, matrix->row_index[k] + 1, j + 1);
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
    check_sparse(context, matrix, name);
    gkl_store_by_rows(context,
                      &(gkl_compressed_columns){matrix->rows, matrix->cols, matrix->col_start,
                                                matrix->row_index, matrix->real},
                      &design);
    return design;
  }
  gkl_read_matrix(context, list, name, GKL_ANY_LENGTH, GKL_ANY_LENGTH, GKL_FINITE);
  design.dense = matrix->rows * matrix->cols > 0 ? matrix->real : gkl_doubles(context, 1, 1);
  return design;
}

/* As a share of the two sds' product. A computed inverse is rarely symmetric to the last digits. */
static const double ASYMMETRY = 1e-8;

double *gkl_read_cholesky(gkl_context *context, const gkl_value *list, const char *name,
                          size_t dimension) {
  const size_t n = dimension;
  const double *cov = gkl_read_matrix(context, list, name, n, n, GKL_FINITE)->real;
  double *factor = gkl_doubles(context, n, n), *sd = gkl_doubles(context, n, 1);
  for (size_t j = 0; j < n; j++) {
    if (cov[j + j * n] <= 0)
      gkl_fail(context, GKL_DOMAIN, name,
               "`%s` must be positive definite, but its variance in row %zu is %g.", name, j + 1,
               cov[j + j * n]);
    sd[j] = sqrt(cov[j + j * n]);
  }
  for (size_t j = 0; j < n; j++)
    for (size_t i = j; i < n; i++) {
      const double below = cov[i + j * n], above = cov[j + i * n];
      if (fabs(above - below) > ASYMMETRY * sd[i] * sd[j])
        gkl_fail(context, GKL_DOMAIN, name,
                 "`%s` must be symmetric, but it has %.10g at (%zu, %zu) and %.10g at (%zu, %zu).",
                 name, below, i + 1, j + 1, above, j + 1, i + 1);
      factor[i + j * n] = below + (above - below) / 2;
    }
  /* A pivot within rounding of zero is a singular matrix that the factorisation let through. */
  const double least = sqrt((double)n * DBL_EPSILON);
  bool definite = gkl_cholesky(n, factor);
  for (size_t j = 0; definite && j < n; j++) definite = factor[j + j * n] > least * sd[j];
  if (!definite)
    gkl_fail(context, GKL_DOMAIN, name,
             "`%s` must be positive definite, but some combination of its variables has a variance "
             "of zero or less.",
             name);
  return factor;
}

double *gkl_read_root(gkl_context *context, const gkl_value *list, size_t size) {
  double *root = gkl_read_matrix(context, list, "root", size, size, GKL_FINITE)->real;
  for (size_t j = 0; j < size; j++)
    gkl_check_range(context, "root", root + j + j * size, 1, GKL_POSITIVE);
  return root;
}
