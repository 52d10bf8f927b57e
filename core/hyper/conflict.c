/* With n normal rows, let D be the squared distance of the fit's mean under the prior, and r the
 * sum over directions of the prior's share of the precision.
 * - A mode at a spread e^d times smaller gains n d. By concavity its mean is at least
 *   n / (2 sqrt(D)) prior sds further out, which costs n^2 / (8 D). Rounding keeps d below 30, so
 *   it needs D > n / 240.
 * - It must also explain most of the squared residuals, n, and can explain D r / (1 - r) if r < 1.
 * - A mode at a larger spread gains at most D / 2, and has lost n / 4 before it gains any. */
#include "hyper/conflict.h"
#include "base/simd.h"
#include "linalg/blas.h"

static const double FALL_DISTANCE = 1.0 / 240, FALL_SHARE = 0.1, MOST_SHARE = 0.5;
/* Twice the depth of a valley that the nodes about one mode cross by themselves. */
static const double VALLEY = 18;
/* The scan starts where the rows count e^10 times as much, which overturns any prior that passes
 * the first bound above; less for other families, whose fits there are slow. Upwards, it starts
 * where they count e^-8 of the prior. */
static const double GAUSSIAN_DEPTH = 5, OTHER_DEPTH = 3, HEIGHT = 4;
/* The mean moves from the data to the prior over about 2 in t, so modes are no closer. */
static const double SHORTEST_STEP = 0.75;

static double normal_share(gkl_context *context, const gkl_model *model, const gkl_factor *factor,
                           const double *variance) {
  const size_t size = model->size;
  double *part = gkl_doubles(context, size, 1), share = 0;
  if (model->prior_root)
    factor->variances(context, &factor, 1, &(gkl_design){size, size, .dense = model->prior_root},
                      part);
  for (size_t j = 0; j < size; j++)
    share += model->prior_root ? part[j] : variance[j] / model->prior_sd[j] / model->prior_sd[j];
  return share;
}

gkl_conflict gkl_judge_conflict(gkl_context *context, const gkl_model *model,
                                const gkl_joint_peak *peak) {
  const gkl_node_fit *fit = peak->fit;
  const gkl_block *spread = gkl_spread_block(model);
  const double rows = gkl_observations(spread ? spread : model->blocks);
  const double freedom = gkl_min(rows, (double)model->size);
  const gkl_mark mark = gkl_mark_now(context);
  double share = 0, student_share = 0;
  double *variance = gkl_doubles(context, model->size, 1);
  double distance = gkl_prior_distance(model, fit->mean, variance);
  fit->factor->diagonal(fit->factor, variance);
  size_t data_blocks = 0;
  for (const gkl_block *block = model->blocks; block < model->blocks + model->block_count;
       block++) {
    data_blocks += !block->is_prior;
    for (size_t k = 0; block->is_prior && k < block->design.rows; k++) {
      const size_t j = (size_t)block->design.col_index[k];
      const double unit = block->design.nonzero[k], x = unit * fit->mean[j] + block->offset[k];
      const double df = block->likelihood.shape, v = unit * unit * variance[j];
      distance += block->likelihood.log_concave ? 2 * fabs(x) : (df + 1) * log1p(x * x / df);
      share += v;
      if (!block->likelihood.log_concave) student_share += v * (df + 1) / df;
    }
  }
  gkl_conflict conflict = {distance > VALLEY + freedom, student_share > MOST_SHARE, .share = 1};
  if (spread && data_blocks > 1) {
    /* The other blocks are a prior for this one, of which nothing is known. */
    conflict.may_fall = conflict.may_rise = true;
  } else if (spread && (model->block_count > 1 || distance > FALL_DISTANCE * rows)) {
    conflict.share = share += normal_share(context, model, fit->factor, variance);
    conflict.may_fall = share > MOST_SHARE || distance * share > FALL_SHARE * rows * (1 - share);
    conflict.may_rise = distance > VALLEY + freedom + 0.5 * (rows - freedom);
    /* With no rows to spare, the density falls so slowly that the nodes have been there. */
    if (rows <= freedom) conflict.may_fall = false;
  }
  gkl_release(context, mark);
  return conflict;
}

/* From beyond the outermost mode on one side, back to the peak. For normal rows t + step rises with
 * t, so no mode lies within a step. */
static size_t scan_side(gkl_fitter *fitter, double peak, double t, double *starts) {
  const gkl_hyperparameter *hyper = fitter->form->model->hyper;
  const double inward = t < peak ? 1 : -1, least = hyper->least + 1, most = hyper->most - 1;
  t = gkl_max(least, gkl_min(t, most));
  size_t count = 0;
  double last = INFINITY, last_t = t;
  gkl_loop_forget(fitter->loop);
  while (inward * (peak - t) > SHORTEST_STEP / 2 && count < GKL_MOST_SCANNED / 2) {
    const double step = inward * gkl_step_from(fitter, t);
    if (!isfinite(step)) break;
    if (step < 0 && last > 0) starts[count++] = last_t;
    last = step;
    last_t = t;
    t += inward * gkl_max(step, SHORTEST_STEP);
  }
  return count;
}

size_t gkl_scan_spread(gkl_fitter *fitter, gkl_conflict conflict, double peak, double *starts) {
  const gkl_model *model = fitter->form->model;
  const double depth =
      gkl_spread_block(model)->likelihood.is_gaussian ? GAUSSIAN_DEPTH : OTHER_DEPTH;
  const double level = gkl_max(peak - 0.5 * log(gkl_min(conflict.share, 1)), model->hyper->start);
  const size_t count = conflict.may_fall ? scan_side(fitter, peak, peak - depth, starts) : 0;
  return count + (conflict.may_rise ? scan_side(fitter, peak, level + HEIGHT, starts + count) : 0);
}
