#include "forms/row_sums.h"
#include "forms/structure_sums.h"
#include "linalg/blas.h"

#include <string.h>

/* This many rows per column estimate the curvature to within about 15% in every direction. */
enum { SAMPLE_ROWS_PER_COLUMN = 200, LEAST_THINNING = 4, MOST_THINNING = 32 };

typedef struct {
  const gkl_block *block;
  const gkl_pass *pass;
  const gkl_frame *frame;
} job;

size_t gkl_thinning(const gkl_block *block) {
  const size_t every = block->design.rows / (SAMPLE_ROWS_PER_COLUMN * (block->design.cols + 10));
  return every < LEAST_THINNING ? 1 : every < MOST_THINNING ? every : MOST_THINNING;
}

/* The sums are [totals | gradient | gram]. */
static void sum_panel(const void *data, const gkl_strip *strip, double *sums) {
  const job *work = data;
  const gkl_block *block = work->block;
  const gkl_pass *pass = work->pass;
  const gkl_frame *frame = work->frame;
  const gkl_panel *panel = strip->panel;
  const size_t first = strip->first, count = strip->count;
  double *gradient = sums + GKL_TOTALS_SIZE;
  _Alignas(64) double eta[GKL_PANEL_ROWS], fresh[GKL_PANEL_ROWS];
  _Alignas(64) double slope[GKL_PANEL_ROWS], curvature[GKL_PANEL_ROWS];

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
  gkl_apply_rule(pass, block, first, count, eta, variance, slope, curvature, (gkl_totals *)sums);
  if (pass->rule == GKL_RULE_SPREAD) return;
  for (size_t i = count; i < panel->capacity; i++) slope[i] = curvature[i] = 0;
  gkl_panel_gradient(panel, slope, gradient);
  if (pass->with_curvature) gkl_panel_gram(panel, curvature, gradient + panel->cols);
}

void gkl_sum_rows(gkl_context *context, const gkl_block *block, const gkl_pass *pass,
                  const gkl_frame *frame, gkl_sums *sums) {
  const size_t rows = block->design.rows, cols = block->design.cols;
  if (block->remote) block->remote->sum(block, pass, frame, sums);
  if (rows == 0) return;
  const size_t every = pass->thinned ? gkl_thinning(block) : 1;
  if (frame->covariance && !frame->basis && gkl_stays_sparse(gkl_rows_of(block))) {
    const gkl_structure whole = {{cols, cols, cols}, frame->covariance, .rank = 0};
    gkl_sum_structured_rows(context, block, pass,
                            &(gkl_structure_pass){whole, every, .variances = frame->variances},
                            sums);
    return;
  }
  const size_t gram_at = GKL_TOTALS_SIZE + cols, gram_size = pass->with_curvature ? cols * cols : 0;
  const gkl_mark mark = gkl_mark_now(context);
  const double *found = gkl_run_sweep(
      context,
      &(gkl_sweep){&block->design, sum_panel, &(job){block, pass, frame}, gram_at + gram_size,
                   block->likelihood.calls_host ? 0 : cols, .expands = true, .every = every});
  gkl_add_totals(&sums->totals, (const gkl_totals *)found, 1);
  gkl_axpy(cols, 1, found + GKL_TOTALS_SIZE, sums->gradient);
  gkl_axpy(gram_size, 1, found + gram_at, sums->gram);
  gkl_release(context, mark);
}
