#include "base/threads.h"
#include "forms/factor.h"
#include "linalg/blas.h"
#include "linalg/panel.h"

#include <string.h>

typedef struct {
  gkl_factor factor;
  const double *root;
} full_factor;

static void multiply(gkl_context *context, const gkl_factor *factor, size_t count, double *z) {
  const size_t size = factor->size;
  gkl_set_blas_threads(gkl_threads_for(5e-3 * (double)size * (double)size * (double)count));
  gkl_trmm('L', 'T', size, count, ((const full_factor *)factor)->root, size, z, size);
  (void)context;
}

typedef struct {
  const gkl_design *design;
  const double *packed;
  gkl_panel *panels;
  double *variance;
} variance_job;

static void panel_variances(void *data, size_t index, int worker) {
  const variance_job *job = data;
  gkl_panel *panel = &job->panels[worker];
  const size_t first = index * panel->capacity, left = job->design->rows - first;
  double variance[GKL_PANEL_ROWS];
  gkl_panel_load(panel, job->design, first, left < panel->capacity ? left : panel->capacity);
  gkl_panel_variances(panel, job->packed, variance);
  memcpy(job->variance + first, variance, panel->rows * sizeof *variance);
}

static void variances(gkl_context *context, const gkl_factor *factor, const gkl_design *design,
                      double *variance) {
  const size_t size = factor->size, capacity = gkl_panel_capacity(design->rows, size);
  const int threads = gkl_threads_for((double)(design->rows * size) * (0.3 + 0.01 * (double)size));
  const gkl_mark mark = gkl_mark_now(context);
  double *packed = gkl_doubles(context, gkl_packed_size(size), 1);
  gkl_pack_triangle(size, ((const full_factor *)factor)->root, packed);
  variance_job job = {design, packed, gkl_alloc(context, (size_t)threads, sizeof(gkl_panel)),
                      variance};
  for (int t = 0; t < threads; t++) job.panels[t] = gkl_new_panel(context, capacity, size);
  gkl_parallel((design->rows + capacity - 1) / capacity, threads, panel_variances, &job);
  gkl_release(context, mark);
}

static void diagonal(const gkl_factor *factor, double *variance) {
  for (size_t j = 0; j < factor->size; j++) {
    const double *column = ((const full_factor *)factor)->root + j + j * factor->size;
    variance[j] = gkl_dot(factor->size - j, column, column);
  }
}

const gkl_value *gkl_full_factor_record(gkl_context *context, size_t size, double **root) {
  gkl_value *record = gkl_list(context);
  gkl_set_string(context, record, "kind", "full");
  *root = gkl_set_matrix(context, record, "root", size, size);
  return record;
}

const gkl_factor *gkl_read_full_factor(gkl_context *context, const gkl_value *record, size_t size) {
  const double *root = gkl_read_matrix(context, record, "root", size, size, GKL_FINITE)->real;
  for (size_t j = 0; j < size; j++)
    gkl_check_range(context, "root", root + j + j * size, 1, GKL_POSITIVE);
  full_factor *self = gkl_alloc(context, 1, sizeof *self);
  *self =
      (full_factor){{size, gkl_log_determinant(size, root), multiply, variances, diagonal}, root};
  return &self->factor;
}
