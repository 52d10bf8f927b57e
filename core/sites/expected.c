/* E f, E f' and -E f'' under a normal, for any smooth family. */
#include "sites/quadrature.h"
#include "special/normal.h"

typedef struct {
  const gkl_likelihood *likelihood;
  gkl_response rows;
  gkl_site_terms out;
  double width;
  /* Where f'' changes sign, its parts cancel under a wide normal. Such rows use Stein's identity
   * E f'' = E z f' / sd, and have 1 / sd here in place of 0. Their nodes' offsets hold z. */
  double by_parts[GKL_SITE_BLOCK];
  gkl_batch batch;
} workspace;

/* Adds the weighted terms of the gathered nodes to their rows. */
GKL_CLONES static void flush(workspace *work) {
  gkl_batch *batch = &work->batch;
  gkl_batch_evaluate(batch, work->likelihood);
  for (size_t first = 0; first < batch->count;) {
    const size_t row = batch->row[first / GKL_LANES];
    const double by_parts = work->by_parts[row];
    double value[GKL_LANES] = {0}, slope[GKL_LANES] = {0}, curvature[GKL_LANES] = {0};
    do {
      if (by_parts > 0)
        for (size_t j = first; j < first + GKL_LANES; j++)
          batch->curvature[j] = -by_parts * batch->offset[j] * batch->slope[j];
#pragma omp simd
      for (size_t j = 0; j < GKL_LANES; j++) {
        const double weight = batch->weight[first + j];
        value[j] += gkl_times(weight, batch->value[first + j]);
        slope[j] += weight * batch->slope[first + j];
        curvature[j] += weight * batch->curvature[first + j];
      }
      first += GKL_LANES;
    } while (first < batch->count && batch->row[first / GKL_LANES] == row);
    work->out.value[row] += gkl_lane_sum(value);
    work->out.slope[row] += gkl_lane_sum(slope);
    work->out.curvature[row] += gkl_lane_sum(curvature);
  }
  batch->count = 0;
}

/* Returns the position of the new nodes. */
GKL_INLINE size_t add_nodes(workspace *work, size_t row, const gkl_rule *rule, double origin,
                            double shift, double scale) {
  if (work->batch.count + rule->count > GKL_BATCH_NODES) flush(work);
  gkl_batch_add(&work->batch, row, work->rows.y[row], work->rows.trials[row], rule, rule->weight,
                origin, shift, scale);
  return work->batch.count - rule->count;
}

/* The panels reach out to the bend even where the normal is tiny, since the slope and curvature
 * may have all their weight there. They are laid out from the bend, to keep its digits. */
GKL_CLONES static void add_panels(workspace *work, size_t row, double mean, double sd) {
  const gkl_likelihood *likelihood = work->likelihood;
  const double bend =
      likelihood->family->landmarks(likelihood, work->rows.y[row], work->rows.trials[row]).bend;
  const bool in_reach = fabs(bend - mean) < GKL_NORMAL_END * sd;
  const double origin = in_reach ? bend : mean, centre = mean - origin;
  const gkl_anchor anchors[] = {{centre, 4.5 * sd}, {bend - origin, 1.5 * work->width}};
  const double beyond = 4 * sd;
  double edges[GKL_MOST_PANELS + 1];
  const size_t panels =
      gkl_graded_panels(anchors, 2, gkl_min(centre - GKL_NORMAL_REACH * sd, -beyond),
                        gkl_max(centre + GKL_NORMAL_REACH * sd, beyond), edges);
  const double inverse_sd = 1 / sd;
  if (!likelihood->log_concave && in_reach) work->by_parts[row] = inverse_sd;
  for (size_t k = 0; k < panels; k++) {
    const size_t at =
        add_nodes(work, row, gkl_panel_rule(), origin, edges[k], edges[k + 1] - edges[k]);
    double *offset = work->batch.offset + at, *weight = work->batch.weight + at;
#pragma omp simd
    for (size_t j = 0; j < GKL_PANEL_NODES; j++) {
      offset[j] = (offset[j] - centre) * inverse_sd;
      weight[j] *= gkl_normal_pdf(offset[j]) * inverse_sd;
    }
  }
}

GKL_CLONES static void integrate_the_rest(workspace *work, const double *mean,
                                          const double *variance) {
  work->batch.count = 0;
  for (size_t i = 0; i < work->rows.count; i++) {
    if (!isnan(work->out.curvature[i])) continue;
    const double sd = sqrt(variance[i]);
    if (!(sd < INFINITY && fabs(mean[i]) < INFINITY)) {
      gkl_store_terms(work->out, i, -INFINITY, 0, 0);
      continue;
    }
    gkl_store_terms(work->out, i, 0, 0, 0);
    work->by_parts[i] = 0;
    const gkl_rule *rule = gkl_hermite_rule(sd / work->width);
    if (!rule) {
      add_panels(work, i, mean[i], sd);
      continue;
    }
    double *weight = work->batch.weight + add_nodes(work, i, rule, mean[i], 0, sd);
    for (size_t first = 0; first < rule->count; first += GKL_LANES)
#pragma omp simd
      for (size_t j = 0; j < GKL_LANES; j++) weight[first + j] = rule->weight[first + j];
  }
  flush(work);
}

void gkl_expected_by_quadrature(const gkl_likelihood *likelihood, gkl_response rows,
                                const double *mean, const double *variance, gkl_site_terms out) {
  const double width = likelihood->family->smoothness(likelihood).width;
  const double reach = GKL_SERIES_REACH * width;
  gkl_taylor taylor;
  likelihood->family->taylor(likelihood, rows, mean, &taylor);
  if (gkl_expected_series(rows.count, &taylor, variance, reach * reach, out) == 0) return;
  workspace work;
  work.likelihood = likelihood;
  work.rows = rows;
  work.out = out;
  work.width = width;
  integrate_the_rest(&work, mean, variance);
}
