#include "forms/sparse_sums.h"
#include "linalg/blas.h"

#include <string.h>

enum { TOTALS_SIZE = sizeof(gkl_totals) / sizeof(double) };

/* A sweep's sums are [totals | gradient | entries | the border's square]. */
typedef struct {
  const gkl_block *block;
  const gkl_bordered_rows *rows;
  const gkl_pass *pass;
  const gkl_sparse_frame *frame;
  size_t entries_at, corner_at;
} job;

static void sum_strip(const void *data, const gkl_strip *strip, double *sums) {
  const job *work = data;
  const gkl_pass *pass = work->pass;
  const gkl_sparse_frame *frame = work->frame;
  _Alignas(64) double eta[GKL_PANEL_ROWS], slope[GKL_PANEL_ROWS], curvature[GKL_PANEL_ROWS];
  double *variance = gkl_rule_needs_variances(pass->rule)
                         ? frame->variances + work->block->first_site + strip->first
                         : NULL;
  if (variance && !frame->has_variances) {
    gkl_bordered_variances(work->rows, strip, frame->covariance, frame->packed, eta);
    memcpy(variance, eta, strip->count * sizeof *eta);
  }
  gkl_bordered_apply(work->rows, strip, pass->mean, eta);
  gkl_apply_rule(pass, work->block, strip->first, strip->count, eta, variance, slope, curvature,
                 (gkl_totals *)sums);
  if (pass->rule == GKL_RULE_SPREAD) return;
  gkl_bordered_gradient(work->rows, strip, slope, sums + TOTALS_SIZE);
  if (pass->with_curvature)
    gkl_bordered_gram(work->rows, strip, curvature, sums + work->entries_at,
                      sums + work->corner_at);
}

/* A sweep counts a panel's products for each entry of the border. A row's site and each pair of its
 * sparse entries take about as long as these many. */
static size_t products_of(const gkl_bordered_rows *rows) {
  enum { PER_SITE = 2000, PER_PAIR = 50 };
  const size_t count = rows->sparse.count, border = rows->border.cols;
  const size_t length = (rows->sparse.start[count] - rows->sparse.start[0]) / (count + 1);
  return border + (PER_SITE + PER_PAIR * length * length) / (border + 1);
}

void gkl_sum_bordered_rows(gkl_context *context, const gkl_block *block,
                           const gkl_bordered_rows *rows, const gkl_pass *pass,
                           const gkl_sparse_frame *frame, gkl_sums *sums) {
  const gkl_pattern *pattern = rows->pattern;
  const size_t border = rows->border.cols, entries = gkl_entry_count(pattern);
  const size_t entries_at = TOTALS_SIZE + pattern->size;
  const job work = {block, rows, pass, frame, entries_at, entries_at + entries + GKL_LONGEST_RUN};
  const size_t size = pass->with_curvature ? work.corner_at + border * border : entries_at;
  const gkl_mark mark = gkl_mark_now(context);
  const double *found = gkl_run_sweep(
      context, &(gkl_sweep){&rows->border, sum_strip, &work, size,
                            .products = block->likelihood.calls_host ? 0 : products_of(rows),
                            .multiple = gkl_rows_per_site(block)});
  gkl_add_totals(&sums->totals, (const gkl_totals *)found, 1);
  gkl_axpy(pattern->size, 1, found + TOTALS_SIZE, sums->gradient);
  if (pass->with_curvature) gkl_axpy(entries, 1, found + entries_at, sums->gram);
  for (size_t j = 0; pass->with_curvature && j < border; j++)
    gkl_axpy(border - j, 1, found + work.corner_at + j * (border + 1),
             sums->gram + pattern->start[pattern->size - border + j]);
  gkl_release(context, mark);
}
