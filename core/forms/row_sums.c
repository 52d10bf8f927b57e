#include "forms/row_sums.h"
#include "base/threads.h"
#include "linalg/blas.h"
#include "linalg/panel.h"

#include <string.h>

/* This many rows per column estimate the curvature to within about 15% in every direction. */
enum { SAMPLE_ROWS_PER_COLUMN = 200, LEAST_THINNING = 4, MOST_THINNING = 32 };

typedef struct {
  const gkl_block *block;
  const gkl_pass *pass;
  const gkl_frame *frame;
  size_t panel_count, every, share_count;
  gkl_panel *panels; /* one per worker */
  gkl_sums *shares;
} job;

size_t gkl_thinning(const gkl_block *block) {
  const size_t every = block->design.rows / (SAMPLE_ROWS_PER_COLUMN * (block->design.cols + 10));
  return every < LEAST_THINNING ? 1 : every < MOST_THINNING ? every : MOST_THINNING;
}

static void sum_panel(const job *work, gkl_panel *panel, size_t first, gkl_sums *sums) {
  const gkl_block *block = work->block;
  const gkl_pass *pass = work->pass;
  const gkl_frame *frame = work->frame;
  const size_t left = block->design.rows - first;
  const size_t count = left < panel->capacity ? left : panel->capacity;
  _Alignas(64) double eta[GKL_PANEL_ROWS], fresh[GKL_PANEL_ROWS];
  _Alignas(64) double slope[GKL_PANEL_ROWS], curvature[GKL_PANEL_ROWS];

  gkl_panel_load(panel, &block->design, first, count);
  if (frame->basis)
    gkl_trsm('R', 'T', count, panel->cols, frame->basis, panel->cols, panel->x, panel->stride);
  gkl_panel_apply(panel, pass->mean, eta);
  const double *variance = NULL;
  if (gkl_rule_needs_variances(pass->rule)) {
    double *kept = frame->variances ? frame->variances + block->first_site + first : NULL;
    variance = kept && pass->reuse_variances ? kept : fresh;
    if (variance == fresh) gkl_panel_variances(panel, frame->packed, fresh);
    if (variance == fresh && kept) memcpy(kept, fresh, count * sizeof *kept);
  }
  gkl_apply_rule(pass, block, first, count, eta, variance, slope, curvature, &sums->totals);
  if (pass->rule == GKL_RULE_SPREAD) return;
  for (size_t i = count; i < panel->capacity; i++) slope[i] = curvature[i] = 0;
  gkl_panel_gradient(panel, slope, sums->gradient);
  if (pass->with_curvature) gkl_panel_gram(panel, curvature, sums->gram);
}

static void sum_share(void *data, size_t share, int worker) {
  const job *work = data;
  gkl_panel *panel = &work->panels[worker];
  gkl_sums sums = work->shares[share];
  const size_t end = work->panel_count * (share + 1) / work->share_count;
  for (size_t k = work->panel_count * share / work->share_count; k < end; k++)
    sum_panel(work, panel, k * work->every * panel->capacity, &sums);
  work->shares[share] = sums;
}

void gkl_sum_rows(gkl_context *context, const gkl_block *block, const gkl_pass *pass,
                  const gkl_frame *frame, gkl_sums *sums) {
  const size_t rows = block->design.rows, cols = block->design.cols;
  if (rows == 0) return;
  const size_t capacity = gkl_panel_capacity(rows, cols);
  const size_t every = pass->thinned ? gkl_thinning(block) : 1;
  const size_t panel_count = (rows + every * capacity - 1) / (every * capacity);
  const size_t last = rows - (panel_count - 1) * every * capacity;
  const size_t taken = (panel_count - 1) * capacity + (last < capacity ? last : capacity);
  const double nanoseconds_per_row = 10 + (double)cols * (0.3 + 0.02 * (double)cols);
  const int threads =
      block->likelihood.calls_host ? 1 : gkl_threads_for((double)taken * nanoseconds_per_row);
  /* Several shares per thread even out a busy machine, as long as their sums are small. */
  const size_t wanted = (size_t)threads * (threads > 1 && cols <= 128 ? 4 : 1);

  const gkl_mark mark = gkl_mark_now(context);
  job work = {block,
              pass,
              frame,
              panel_count,
              every,
              wanted < panel_count ? wanted : panel_count,
              gkl_alloc(context, (size_t)threads, sizeof(gkl_panel)),
              gkl_alloc(context, wanted, sizeof(gkl_sums))};
  for (int t = 0; t < threads; t++) work.panels[t] = gkl_new_panel(context, capacity, cols);
  for (size_t s = 0; s < work.share_count; s++)
    work.shares[s] =
        (gkl_sums){.gradient = gkl_zeros(context, cols + 8, 1),
                   .gram = pass->with_curvature ? gkl_zeros(context, cols, cols) : NULL};
  gkl_set_blas_threads(1);
  gkl_parallel(work.share_count, threads, sum_share, &work);

  const double scale = (double)rows / (double)taken;
  for (size_t s = 0; s < work.share_count; s++) {
    gkl_add_totals(&sums->totals, &work.shares[s].totals, scale);
    gkl_axpy(cols, scale, work.shares[s].gradient, sums->gradient);
    if (pass->with_curvature) gkl_axpy(cols * cols, scale, work.shares[s].gram, sums->gram);
  }
  gkl_release(context, mark);
}
