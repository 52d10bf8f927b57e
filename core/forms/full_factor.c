#include "base/threads.h"
#include "forms/factor.h"
#include "linalg/blas.h"
#include "linalg/structure.h"

#include <string.h>

/* A sum over the entries of S may lose this factor to cancellation. */
static const double MOST_CANCELLATION = 1e6;

static void multiply(gkl_context *context, const gkl_factor *factor, size_t count, double *z) {
  const size_t size = factor->size;
  gkl_set_blas_threads(gkl_threads_for(5e-3 * (double)size * (double)size * (double)count));
  gkl_trmm('L', 'T', size, count, ((const gkl_full_factor *)factor)->root, size, z, size);
  (void)context;
}

static void diagonal(const gkl_factor *factor, double *variance) {
  for (size_t j = 0; j < factor->size; j++) {
    const double *column = ((const gkl_full_factor *)factor)->root + j + j * factor->size;
    variance[j] = gkl_dot(factor->size - j, column, column);
  }
}

typedef struct {
  const double *packed;
  size_t count, rows;
  double *variance;
} variance_job;

static void panel_variances(const void *data, const gkl_strip *strip, double *sums) {
  const variance_job *job = data;
  double variance[GKL_PANEL_ROWS];
  for (size_t k = 0; k < job->count; k++) {
    gkl_panel_variances(strip->panel, job->packed + k * gkl_packed_size(strip->panel->cols),
                        variance);
    memcpy(job->variance + strip->first + k * job->rows, variance, strip->count * sizeof *variance);
  }
  (void)sums;
}

/* From the entries of S. False if they cancel too much for some row. */
static bool sparse_variances(gkl_context *context, const gkl_factor *factor,
                             const gkl_design *design, double *variance) {
  const size_t size = factor->size;
  double *covariance = gkl_copy(context, ((const gkl_full_factor *)factor)->root, size * size);
  double *own = gkl_doubles(context, size, 1), *scale = gkl_doubles(context, design->rows, 1);
  gkl_set_blas_threads(gkl_threads_for(1e-3 * (double)size * (double)size * (double)size));
  gkl_triangle_square(size, covariance);
  diagonal(factor, own);
  gkl_structure_variances(context, &(gkl_structure){{size, size, size}, covariance, .rank = 0},
                          design, variance);
  gkl_structure_variances(context, &(gkl_structure){{size, 1, 0}, own, .rank = 0}, design, scale);
  for (size_t i = 0; i < design->rows; i++)
    if (!(scale[i] <= MOST_CANCELLATION * variance[i])) return false;
  return true;
}

static void sweep_variances(gkl_context *context, const gkl_factor *const *factors, size_t count,
                            const gkl_design *design, double *variance) {
  const size_t size = design->cols;
  const gkl_mark mark = gkl_mark_now(context);
  double *packed = gkl_doubles(context, gkl_packed_size(size), count);
  for (size_t k = 0; k < count; k++)
    gkl_pack_triangle(size, ((const gkl_full_factor *)factors[k])->root,
                      packed + k * gkl_packed_size(size));
  const variance_job job = {packed, count, design->rows, variance};
  gkl_run_sweep(context,
                &(gkl_sweep){design, panel_variances, &job, 0, size * count, .expands = true});
  gkl_release(context, mark);
}

static void variances(gkl_context *context, const gkl_factor *const *factors, size_t count,
                      const gkl_design *design, double *variance) {
  bool is_sparse = design->rows > design->cols && gkl_stays_sparse(design);
  for (size_t k = 0; is_sparse && k < count; k++) {
    const gkl_mark mark = gkl_mark_now(context);
    is_sparse = sparse_variances(context, factors[k], design, variance + k * design->rows);
    gkl_release(context, mark);
  }
  if (!is_sparse) sweep_variances(context, factors, count, design, variance);
}

const gkl_factor *gkl_new_full_factor(gkl_context *context, size_t size, const double *root) {
  gkl_full_factor *self = gkl_alloc(context, 1, sizeof *self);
  *self = (gkl_full_factor){{GKL_FULL_FACTOR, size, gkl_log_determinant(size, root), multiply,
                             variances, diagonal, .has_exact_variances = true},
                            root};
  return &self->factor;
}
