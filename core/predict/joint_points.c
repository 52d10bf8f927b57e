#include "predict/joint_points.h"
#include "linalg/blas.h"

/* Fewer points than this for each dimension have a covariance too poor to rescale. */
enum { POINTS_PER_DIMENSION = 8, MOST_PAIRS = GKL_MOST_PREDICTORS * (GKL_MOST_PREDICTORS + 1) / 2 };

/* Systematic resampling. */
static double *resample(gkl_context *context, const gkl_node_sample *sample, size_t count) {
  double *u = gkl_doubles(context, count, sample->dimension), below = sample->weight[0];
  for (size_t i = 0, at = 0; i < count; i++) {
    while (below * (double)count < (double)i + 0.5 && at + 1 < sample->count)
      below += sample->weight[++at];
    for (size_t j = 0; j < sample->dimension; j++)
      u[i + j * count] = sample->points[at + j * sample->count];
  }
  return u;
}

static void whiten(gkl_context *context, size_t count, size_t dimension, double *u) {
  for (double *column = u; column < u + count * dimension; column += count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) sum += column[i];
    for (size_t i = 0; i < count; i++) column[i] -= sum / (double)count;
  }
  double *lower = gkl_doubles(context, dimension, dimension);
  gkl_syrk('T', dimension, count, 1 / (double)count, u, count, 0, lower, dimension);
  if (gkl_cholesky(dimension, lower))
    gkl_trsm('R', 'T', count, dimension, lower, dimension, u, count);
}

/* The scores come in mirrored pairs, so each node gets an even number. Their order is shuffled by a
 * large odd step, since the sample's points follow Sobol's sequence too. */
const gkl_node_points *gkl_allot_points(gkl_context *context, const gkl_posterior *posterior,
                                        size_t predictors, size_t total, bool for_moments) {
  gkl_node_points *all = gkl_cleared(context, posterior->count, sizeof *all);
  if (for_moments && !posterior->sample) return all;
  const double *even = gkl_quasi_random_rule(context, predictors, total).node;
  double *z = gkl_doubles(context, total, predictors), below = 0;
  const size_t step = posterior->sample ? (size_t)(0.618 * (double)total / 2) | 1 : 1;
  for (size_t a = 0; a < predictors; a++)
    for (size_t i = 0; i < total; i++)
      z[i + a * total] = even[i / 2 * step % (total / 2) * 2 + i % 2 + a * total];
  for (size_t k = 0, first = 0, column = 0; k < posterior->count; k++) {
    below += posterior->weight[k];
    const size_t end =
        k + 1 < posterior->count ? 2 * (size_t)round(gkl_min(below, 1) * (double)total / 2) : total;
    const size_t dimension = posterior->sample ? posterior->sample[k].dimension : 0;
    all[k] = (gkl_node_points){end - first, dimension, column, NULL, z + first, total, NULL};
    if (for_moments && all[k].count < POINTS_PER_DIMENSION * dimension) all[k].count = 0;
    if (dimension > 0 && all[k].count > 0) {
      double *u = resample(context, posterior->sample + k, all[k].count);
      if (for_moments) whiten(context, all[k].count, dimension, u);
      all[k].u = u;
    }
    first = end;
    column += dimension;
  }
  return all;
}

gkl_node_points gkl_points_of_rule(const gkl_cubature_rule *rule) {
  return (gkl_node_points){rule->count, .z = rule->node, .stride = rule->count,
                           .weight = rule->weight};
}

void gkl_visit_points(const gkl_run_marginals *run, size_t predictors, size_t site, size_t node,
                      const gkl_node_points *points, gkl_point_visitor *visit, void *data) {
  const gkl_joint_marginals *own = run->node + node;
  const size_t at = site + points->first_column * run->count;
  double lower[MOST_PAIRS];
  for (size_t a = 0; a < predictors; a++)
    for (size_t b = 0; b <= a; b++) {
      double *left = lower + gkl_pair_at(a, b);
      *left = own->covariance[site + gkl_pair_at(a, b) * own->stride];
      for (size_t j = 0; j < points->dimension; j++)
        *left -= run->loadings[a][at + j * run->count] * run->loadings[b][at + j * run->count];
      /* What rounding leaves of a variance that the sample holds whole. */
      if (a == b && *left < 1e-9 * own->covariance[site + gkl_pair_at(a, a) * own->stride])
        *left = 0;
    }
  gkl_factor_row(predictors, (gkl_joint_marginals){1, NULL, lower}, 0, 1, lower);
  _Alignas(64) double eta[GKL_MOST_PREDICTORS * GKL_SITE_BLOCK];
  for (size_t first = 0; first < points->count; first += GKL_SITE_BLOCK) {
    const size_t left = points->count - first,
                 count = left < GKL_SITE_BLOCK ? left : GKL_SITE_BLOCK;
    for (size_t a = 0; a < predictors; a++) {
      double *sum = eta + a * GKL_SITE_BLOCK;
      gkl_fill(sum, count, own->mean[site + a * own->stride]);
      for (size_t j = 0; j < points->dimension; j++)
        gkl_axpy(count, run->loadings[a][at + j * run->count],
                 points->u + first + j * points->count, sum);
      for (size_t b = 0; b <= a; b++)
        if (lower[gkl_pair_at(a, b)] != 0)
          gkl_axpy(count, lower[gkl_pair_at(a, b)], points->z + first + b * points->stride, sum);
    }
    visit(data, first, count, eta);
  }
}
