/* Joint draws of a Gaussian process at a set of rows. */
#include "base/simd.h"
#include "base/threads.h"
#include "gp/distinct.h"
#include "gp/fitted.h"
#include "linalg/blas.h"

#include <float.h>
#include <gsl/gsl_randist.h>

/* The posterior at the points is mean + root z. The root has `rank` columns, and the row of point i
 * is at place[i]. */
typedef struct {
  double *mean, *root;
  size_t rank, *place;
} joint;

static joint joint_posterior(gkl_context *context, const gkl_gp *gp, const gkl_gp_node *node,
                             const gkl_points *points) {
  const size_t size = gp->points.count, count = points->count;
  joint self = {gkl_doubles(context, count, 1), gkl_doubles(context, count, count), 0,
                gkl_alloc(context, count, sizeof(size_t))};
  const gkl_mark mark = gkl_mark_now(context);
  gkl_gp_move(gp, node);
  gkl_place_points(gp->kernel, points);
  const gkl_dual_system system = gkl_gp_system(context, gp, node);
  double *cross = gkl_doubles(context, size, count), *cov = self.root, largest = 0;
  gkl_kernel_matrix(gp->kernel, &gp->points, points, cross);
  gkl_kernel_matrix(gp->kernel, points, points, cov);
  for (size_t j = 0; j < count; j++) {
    self.mean[j] = gkl_dot(size, cross + j * size, node->alpha);
    largest = gkl_max(largest, cov[j + j * count]);
  }
  gkl_dual_whiten(context, &system, count, cross);
  gkl_set_blas_threads(gkl_threads_for(2e-3 * (double)(count * count) * (double)(size + count)));
  gkl_syrk('T', count, system.positives, -1, cross, size, 1, cov, count);
  gkl_syrk('T', count, size - system.positives, 1, cross + system.positives, size, 1, cov, count);
  /* Smooth kernels make the covariance singular, to the rounding of the prior variance. */
  size_t *order = gkl_alloc(context, count, sizeof *order);
  self.rank = gkl_pivoted_cholesky(context, count, cov, 32 * DBL_EPSILON * largest, order);
  for (size_t j = 0; j < count; j++) {
    self.place[order[j]] = j;
    for (size_t i = 0; j < self.rank && i < j; i++) cov[i + j * count] = 0;
  }
  gkl_release(context, mark);
  return self;
}

/* Fills the rows `which` of `eta`, which has `stride` of them. */
static void draw_node(gkl_context *context, const gkl_gp *gp, const gkl_gp_node *node,
                      const gkl_gp_rows *rows, const gkl_points *points, const size_t *latent,
                      size_t draws, const size_t *which, size_t stride, double *eta) {
  const gkl_mark mark = gkl_mark_now(context);
  const joint posterior = joint_posterior(context, gp, node, points);
  double *z = gkl_doubles(context, draws, posterior.rank);
  double *f = gkl_doubles(context, draws, points->count);
  gsl_rng *random = gkl_random(context);
  for (size_t k = 0; k < draws * posterior.rank; k++) z[k] = gsl_ran_gaussian_ziggurat(random, 1);
  gkl_set_blas_threads(
      gkl_threads_for(4e-3 * (double)(draws * posterior.rank) * (double)points->count));
  gkl_gemm('N', 'T', draws, points->count, posterior.rank, 1, z, draws, posterior.root,
           points->count, 0, f, draws);
  for (size_t n = 0; n < rows->count; n++) {
    const double mean = rows->base[n] + posterior.mean[latent[n]];
    const double *column = f + posterior.place[latent[n]] * draws;
    for (size_t k = 0; k < draws; k++) eta[which[k] + n * stride] = mean + column[k];
  }
  gkl_release(context, mark);
}

/* The node of each draw. */
static const size_t *draw_nodes(gkl_context *context, const gkl_gp *gp, size_t draws) {
  size_t *node = gkl_alloc(context, draws, sizeof *node);
  for (size_t k = 0; k < draws; k++) {
    double left = gp->count > 1 ? gsl_rng_uniform(gkl_random(context)) : 0;
    node[k] = 0;
    while (node[k] + 1 < gp->count && (left -= gp->nodes[node[k]].weight) > 0) node[k]++;
  }
  return node;
}

/* A row for each draw. */
static void draw_function(gkl_context *context, const gkl_gp *gp, const gkl_gp_rows *rows,
                          size_t draws, const size_t *node, double *eta) {
  size_t *latent = gkl_alloc(context, rows->count, sizeof *latent);
  size_t *which = gkl_alloc(context, draws, sizeof *which);
  const gkl_design x = {rows->count, gp->data.design.cols, .dense = rows->x};
  const gkl_points points = gkl_distinct_points(context, gp->kernel, &x, "newdata", latent);
  for (size_t m = 0; m < gp->count; m++) {
    size_t count = 0;
    for (size_t k = 0; k < draws; k++)
      if (node[k] == m) which[count++] = k;
    if (count > 0)
      draw_node(context, gp, &gp->nodes[m], rows, &points, latent, count, which, draws, eta);
  }
}

void gkl_gp_draw(gkl_context *context, const gkl_gp *gp, const gkl_gp_rows *rows,
                 gkl_predicted type, const double *weights, size_t draws, double *result) {
  gkl_likelihood likelihood = gp->data.likelihood;
  const size_t *node = draw_nodes(context, gp, draws);
  if (rows->count > 0) draw_function(context, gp, rows, draws, node, result);
  for (size_t n = 0; n < rows->count; n++) {
    gkl_progress(context, "Row %zu of %zu", n + 1, rows->count);
    double *column = result + n * draws;
    if (isnan(rows->base[n]) || (type == GKL_PREDICT_OBSERVATION && weights && isnan(weights[n])))
      for (size_t k = 0; k < draws; k++) column[k] = gkl_missing();
    else if (type == GKL_PREDICT_RESPONSE)
      gkl_inverse_link(&likelihood, draws, column, column);
    else if (type == GKL_PREDICT_OBSERVATION)
      for (size_t k = 0; k < draws; k++) {
        likelihood.aux = gp->nodes[node[k]].aux;
        column[k] =
            gkl_site_draw(&likelihood, gkl_random(context), column[k], weights ? weights[n] : 1);
      }
  }
}
