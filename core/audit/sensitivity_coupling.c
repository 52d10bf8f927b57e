#include "audit/sensitivity_coupling.h"
#include "base/simd.h"
#include "base/threads.h"
#include "linalg/blas.h"

#include <string.h>

enum { ROWS = GKL_PANEL_ROWS };

/* A panel of whitened rows, which is kept, since whitening costs as much as the rest of a pass. */
typedef struct {
  const gkl_block *block;
  size_t first, count;
  gkl_panel panel;
  double variance[ROWS];
  gkl_site_response response;
} piece;

struct gkl_coupling {
  gkl_context *context;
  gkl_site_method method;
  size_t size, rows, piece_count;
  piece *pieces;
  size_t share_count; /* each thread takes one run of pieces */
  double *sums;       /* per share: a change, with room for a vector more */
  double *products;   /* per share: two panels' worth */
  /* The input of the pass under way. */
  const double *mean, *root, *change;
  const gkl_direct *direct;
  double *packed, *square, shift;
  void (*visit)(const gkl_coupling *self, piece *at, size_t share);
};

static size_t sum_size(const gkl_coupling *self) { return self->size * (self->size + 2); }

static void visit_share(void *data, size_t share, int worker) {
  const gkl_coupling *self = data;
  const size_t end = self->piece_count * (share + 1) / self->share_count;
  memset(self->sums + share * sum_size(self), 0, sum_size(self) * sizeof(double));
  for (size_t k = self->piece_count * share / self->share_count; k < end; k++)
    self->visit(self, &self->pieces[k], share);
  (void)worker;
}

/* Leaves the total in the first share's sums. */
static void visit_all(gkl_coupling *self, void (*visit)(const gkl_coupling *, piece *, size_t),
                      bool alone) {
  self->visit = visit;
  gkl_set_blas_threads(1);
  gkl_parallel(self->share_count, alone ? 1 : (int)self->share_count, visit_share, self);
  for (size_t share = 1; share < self->share_count; share++)
    gkl_axpy(sum_size(self), 1, self->sums + share * sum_size(self), self->sums);
}

GKL_CLONES static void prepare_piece(const gkl_coupling *self, piece *at, size_t share) {
  const size_t size = self->size, count = at->count;
  gkl_panel *panel = &at->panel;
  double eta[ROWS], *rows = self->products + 2 * share * ROWS * size;
  gkl_panel_load(panel, &at->block->design, at->first, count);
  gkl_panel_apply(panel, self->mean, eta);
  if (at->block->offset) gkl_axpy(count, 1, at->block->offset + at->first, eta);
  gkl_gemm('N', 'T', count, size, size, 1, panel->x, panel->stride, self->root, size, 0, rows,
           count);
  memset(at->variance, 0, sizeof at->variance);
  for (size_t j = 0; j < size; j++)
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
      const double z = panel->x[i + j * panel->stride] = rows[i + j * count];
      at->variance[i] += z * z;
    }
  gkl_respond(self->method, at->block, at->first, count, eta, at->variance, &at->response);
}

gkl_coupling *gkl_new_coupling(gkl_context *context, const gkl_model *model, gkl_site_method method,
                               const double *mean, const double *root) {
  const size_t size = model->size;
  gkl_coupling *self = gkl_alloc(context, 1, sizeof *self);
  *self = (gkl_coupling){context, method, size, .mean = mean, .root = root};
  self->pieces =
      gkl_alloc(context, 2 * model->site_count / ROWS + model->block_count, sizeof(piece));
  bool calls_host = false;
  for (const gkl_block *block = model->blocks; block < model->blocks + model->block_count;
       block++) {
    if (block->likelihood.is_gaussian) continue;
    const size_t rows = block->design.rows, capacity = gkl_panel_capacity(rows, size);
    calls_host = calls_host || block->likelihood.calls_host;
    self->rows += rows;
    for (size_t first = 0; first < rows; first += capacity) {
      piece *next = &self->pieces[self->piece_count++];
      next->block = block;
      next->first = first;
      next->count = rows - first < capacity ? rows - first : capacity;
      next->panel = gkl_new_panel(context, capacity, size);
    }
  }
  if (self->rows == 0) return self;
  self->share_count =
      (size_t)gkl_threads_for((double)self->rows * (100 + 0.05 * (double)(size * size)));
  self->sums = gkl_doubles(context, sum_size(self), self->share_count);
  self->products = gkl_doubles(context, 2 * ROWS * size, self->share_count);
  self->packed = gkl_doubles(context, gkl_packed_size(size), 1);
  self->square = gkl_doubles(context, size, 2 * size);
  visit_all(self, prepare_piece, calls_host);
  for (size_t k = 0; k < self->piece_count; k++)
    if (self->pieces[k].response.is_unsettled)
      gkl_warn(
          context, "convergence",
          "`fit` is not at a stable point of EP, so its sensitivity may be wrong. Use `method` "
          "= \"kl\".");
  return self;
}

size_t gkl_coupled_rows(const gkl_coupling *coupling) { return coupling->rows; }

GKL_CLONES static void couple_piece(const gkl_coupling *self, piece *at, size_t share) {
  const gkl_site_response *site = &at->response;
  double *sums = self->sums + share * sum_size(self);
  _Alignas(64) double slope[ROWS] = {0}, curvature[ROWS] = {0};
  gkl_panel_apply(&at->panel, self->change, slope);
  gkl_panel_variances(&at->panel, self->packed, curvature);
#pragma omp simd
  for (size_t i = 0; i < ROWS; i++) {
    const double mean = slope[i], variance = self->shift * at->variance[i] - curvature[i];
    slope[i] = site->slope_by_mean[i] * mean + site->slope_by_variance[i] * variance;
    curvature[i] = site->curvature_by_mean[i] * mean + site->curvature_by_variance[i] * variance;
  }
  gkl_panel_gradient(&at->panel, slope, sums);
  gkl_panel_gram(&at->panel, curvature, sums + self->size);
}

void gkl_couple(gkl_coupling *self, const double *change, double *out) {
  const size_t size = self->size, cells = size * size;
  /* The panels take z' M z as |W z|^2 - shift |z|^2, with W lower triangular and W' W = M + shift
   * I. That is Cholesky's factor with the rows and columns reversed. */
  const double *precision = change + size;
  double *reversed = self->square, *lower = reversed + cells;
  self->shift = 2 * sqrt(gkl_dot(cells, precision, precision)) + 1e-100;
  for (size_t k = 0; k < cells; k++) reversed[k] = precision[cells - 1 - k];
  for (size_t j = 0; j < size; j++) reversed[j + j * size] += self->shift;
  if (!gkl_cholesky(size, reversed))
    gkl_fail(self->context, GKL_NUMERIC, "fit",
             "The response of `fit` to its prior is beyond double precision.");
  for (size_t j = 0; j < size; j++)
    for (size_t i = 0; i < size; i++) lower[i + j * size] = reversed[cells - 1 - j - i * size];
  gkl_pack_triangle(size, lower, self->packed);
  self->change = change;
  visit_all(self, couple_piece, false);
  memcpy(out, self->sums, (size + cells) * sizeof *out);
  gkl_symmetrise(size, out + size);
}

GKL_CLONES static void couple_piece_once(const gkl_coupling *self, piece *at, size_t share) {
  const gkl_direct *direct = self->direct;
  const gkl_site_response *site = &at->response;
  const size_t size = self->size, count = at->count, stride = at->panel.stride;
  double *sums = self->sums + share * sum_size(self);
  double *on_u = self->products + 2 * share * ROWS * size;
  double *on_v = on_u + ROWS * size;
  gkl_gemm('N', 'N', count, size, size, 1, at->panel.x, stride, direct->u, size, 0, on_u, count);
  gkl_gemm('N', 'N', count, size, size, 1, at->panel.x, stride, direct->v, size, 0, on_v, count);
  for (size_t j = 0; j < size; j++) {
    double first = 0, second = 0, trace = 0;
#pragma omp simd reduction(+ : first, second, trace)
    for (size_t i = 0; i < count; i++) {
      const double u = on_u[i + j * count], v = on_v[i + j * count];
      const double mean = direct->along[j] * u + direct->across[j] * v, variance = 2 * u * v;
      const double curvature =
          site->curvature_by_mean[i] * mean + site->curvature_by_variance[i] * variance;
      first += u * (site->slope_by_mean[i] * mean + site->slope_by_variance[i] * variance);
      second += u * u * curvature;
      trace += at->variance[i] * curvature;
    }
    sums[j] += first;
    sums[j + size] += second;
    sums[j + 2 * size] += trace;
  }
}

void gkl_couple_once(gkl_coupling *self, const gkl_direct *direct, double *mean, double *precision,
                     double *trace) {
  self->direct = direct;
  visit_all(self, couple_piece_once, false);
  gkl_axpy(self->size, 1, self->sums, mean);
  gkl_axpy(self->size, 1, self->sums + self->size, precision);
  gkl_axpy(self->size, 1, self->sums + 2 * self->size, trace);
}

void gkl_unit_sites(const gkl_coupling *self, double *z, gkl_unit_site *sites) {
  for (const piece *at = self->pieces; at < self->pieces + self->piece_count; at++)
    for (size_t i = 0; i < at->count; i++, z++) {
      const gkl_site_response *site = &at->response;
      const double variance = at->variance[i], sd = sqrt(variance), per_sd = sd > 0 ? 1 / sd : 0;
      for (size_t j = 0; j < self->size; j++)
        z[j * self->rows] = per_sd * at->panel.x[i + j * at->panel.stride];
      *sites++ = (gkl_unit_site){site->slope_by_mean[i] * variance,
                                 site->slope_by_variance[i] * variance * sd,
                                 site->curvature_by_mean[i] * variance * sd,
                                 site->curvature_by_variance[i] * variance * variance};
    }
}
