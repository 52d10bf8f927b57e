#include "forms/row_sums.h"
#include "linalg/blas.h"
#include "model/predictors.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* This many rows per column estimate the curvature to within about 15% in every direction. */
enum { SAMPLE_ROWS_PER_COLUMN = 200, LEAST_THINNING = 4, MOST_THINNING = 32 };

enum { TOTALS_SIZE = sizeof(gkl_totals) / sizeof(double) };

/* A sweep's sums are [totals | gradient | gram | product]. */
typedef struct {
  const gkl_block *block;
  const gkl_pass *pass;
  const gkl_structure_pass *frame;
  const double *shift;
  gkl_centred_structure marginals;
  bool computes_variances;
  size_t gram_at, product_at;
} job;

size_t gkl_thinning(const gkl_block *block) {
  const gkl_design *design =
      block->predictors ? block->predictors->predictor->design : &block->design;
  const size_t every = design->rows / (SAMPLE_ROWS_PER_COLUMN * (design->cols + 10));
  return every < LEAST_THINNING ? 1 : every < MOST_THINNING ? every : MOST_THINNING;
}

/* As in reweighted least squares: |c| is that weight in a Student's tail, and away from a kink,
 * where c vanishes, it is the slope over the distance. */
static void be_cautious(const gkl_block *block, const gkl_strip *strip, const double *eta,
                        const double *variance, const double *slope, double *curvature) {
  const double *y = block->response.y + strip->first;
  for (size_t i = 0; i < strip->count; i++) {
    curvature[i] = fabs(curvature[i]);
    if (block->likelihood.has_kink && variance)
      curvature[i] =
          fmax(curvature[i], fabs(slope[i]) / sqrt(pow(y[i] - eta[i], 2) + variance[i] + DBL_MIN));
  }
}

static void sum_strip(const void *data, const gkl_strip *strip, double *sums) {
  const job *work = data;
  const gkl_pass *pass = work->pass;
  const gkl_structure_pass *frame = work->frame;
  const size_t count = strip->count, site = work->block->first_site + strip->first;
  const size_t rank = frame->covariance.rank, bytes = count * sizeof(double);
  _Alignas(64) double eta[GKL_PANEL_ROWS], fresh[GKL_PANEL_ROWS];
  _Alignas(64) double slope[GKL_PANEL_ROWS], curvature[GKL_PANEL_ROWS];

  const gkl_panel *panel = strip->panel;
  if (frame->panels && frame->panels->basis)
    gkl_trsm('R', 'T', count, panel->cols, frame->panels->basis, panel->cols, panel->x,
             panel->stride);
  gkl_strip_apply(strip, 1, pass->mean, work->shift, eta);
  if (work->computes_variances && frame->panels)
    gkl_panel_variances(panel, frame->panels->packed, fresh);
  else if (work->computes_variances)
    gkl_strip_variances(strip, &work->marginals, fresh);
  if (work->computes_variances && frame->variances) memcpy(frame->variances + site, fresh, bytes);
  const double *variance = !gkl_rule_needs_variances(pass->rule) ? NULL
                           : work->computes_variances            ? fresh
                                                                 : frame->variances + site;
  gkl_apply_rule(pass, work->block, strip->first, count, eta, variance, slope, curvature,
                 (gkl_totals *)sums);
  if (pass->rule == GKL_RULE_SPREAD) return;
  if (frame->curvatures) memcpy(frame->curvatures + site, curvature, bytes);
  if (frame->cautious)
    be_cautious(work->block, strip, eta, variance, slope,
                memcpy(frame->cautious + site, curvature, bytes));
  gkl_strip_sum(strip, 1, slope, sums + TOTALS_SIZE);
  if (!pass->with_curvature) return;
  gkl_strip_gram(strip, frame->covariance.band, curvature, sums + work->gram_at);
  if (rank == 0) return;
  gkl_scale_lanes(strip, rank, curvature, strip->scratch);
  gkl_strip_sum(strip, rank, strip->scratch, sums + work->product_at);
}

void gkl_sum_structured_rows(gkl_context *context, const gkl_block *block, const gkl_pass *pass,
                             const gkl_structure_pass *frame, gkl_sums *sums) {
  const gkl_design *design = frame->panels ? &block->design : gkl_stored_design(block);
  const gkl_structure *covariance = &frame->covariance;
  const size_t rank = covariance->rank, gram_at = TOTALS_SIZE + design->cols + 1;
  const gkl_mark mark = gkl_mark_now(context);
  job work = {block,
              pass,
              frame,
              gkl_centre_shift(context, design, 1, pass->mean),
              .gram_at = gram_at,
              .product_at = gram_at + gkl_gram_size(covariance->band)};
  work.computes_variances = rank > 0 || (gkl_rule_needs_variances(pass->rule) &&
                                         !(pass->reuse_variances && frame->variances));
  if (work.computes_variances && !frame->panels)
    work.marginals = gkl_centre_structure(context, covariance, design);
  const size_t products =
      frame->panels ? design->cols : 2 * (gkl_band_products(design, covariance->band.width) + rank);
  const size_t size = pass->with_curvature ? work.product_at + rank * (design->cols + 1) : gram_at;
  const double *found =
      gkl_run_sweep(context, &(gkl_sweep){design, sum_strip, &work, size,
                                          block->likelihood.calls_host ? 0 : products, rank,
                                          frame->panels != NULL, frame->every,
                                          .multiple = gkl_rows_per_site(block)});
  gkl_add_totals(&sums->totals, (const gkl_totals *)found, 1);
  gkl_collect_sums(design, 1, found + TOTALS_SIZE, sums->gradient);
  if (pass->with_curvature) gkl_collect_gram(design, covariance->band, found + gram_at, sums->gram);
  if (pass->with_curvature && rank > 0)
    gkl_collect_sums(design, rank, found + work.product_at, frame->product);
  gkl_release(context, mark);
}

void gkl_sum_rows(gkl_context *context, const gkl_block *block, const gkl_pass *pass,
                  const gkl_frame *frame, gkl_sums *sums) {
  const size_t cols = block->design.cols;
  if (block->remote) block->remote->sum(block, pass, frame, sums);
  if (block->design.rows == 0) return;
  const bool is_sparse =
      frame->covariance && !frame->basis && gkl_stays_sparse(gkl_stored_design(block));
  const gkl_structure_pass whole = {{{cols, cols, cols}, frame->covariance, .rank = 0},
                                    pass->thinned ? gkl_thinning(block) : 1,
                                    frame->variances,
                                    .panels = is_sparse ? NULL : frame};
  gkl_sum_structured_rows(context, block, pass, &whole, sums);
}
