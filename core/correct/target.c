#include "correct/target.h"
#include "base/simd.h"
#include "base/threads.h"
#include "linalg/blas.h"
#include "posterior/rivals.h"

#include <string.h>

/* A task takes this many points through all the sites, so many sites at a time. */
enum { POINTS = 128, SITES = 16, TILE = POINTS * SITES };
/* Less of a site's variance than this outside the basis is rounding. */
static const double LEAST_REST = 1e-9;

gkl_node_target gkl_new_node_target(gkl_context *context, const gkl_chosen_sites *sites,
                                    const gkl_posterior *posterior, size_t node,
                                    const size_t *pivots, size_t dimension) {
  const size_t count = sites->count, size = sites->size;
  double *square_root = gkl_square_root(context, posterior->factor[node]);
  double *mean = gkl_site_means(context, sites, posterior, node);
  double *variance = gkl_doubles(context, count, 1);
  const double *whole = gkl_site_loadings(context, sites, square_root);
  gkl_squared_lengths(sites, whole, variance);
  gkl_node_target target = {sites,
                            dimension,
                            square_root,
                            gkl_doubles(context, size, dimension),
                            gkl_doubles(context, dimension, count),
                            mean,
                            variance,
                            gkl_doubles(context, count, 1),
                            gkl_expect_sites(context, sites, mean, variance, 0),
                            gkl_alloc(context, sites->run_count, sizeof(gkl_likelihood)),
                            posterior,
                            .node = node};
  for (size_t k = 0; k < dimension; k++)
    for (size_t j = 0; j < size; j++) target.basis[j + k * size] = whole[pivots[k] + j * count];
  double *lower = gkl_doubles(context, dimension, dimension);
  gkl_qr_triangle(context, size, dimension, gkl_copy(context, target.basis, size * dimension), size,
                  lower);
  gkl_trsm('R', 'T', size, dimension, lower, dimension, target.basis, size);
  gkl_gemm('T', 'T', dimension, count, size, 1, target.basis, size, whole, count, 0,
           target.loadings, dimension);
  for (size_t i = 0; i < count; i++) {
    const double *loadings = target.loadings + i * dimension;
    const double rest = variance[i] - gkl_dot(dimension, loadings, loadings);
    target.rest[i] = rest > LEAST_REST * variance[i] ? rest : 0;
  }
  for (size_t r = 0; r < sites->run_count; r++)
    target.likelihoods[r] = sites->runs[r].block->likelihood;
  if (sites->joint.rows > 0)
    target.joint = gkl_new_joint_target(context, sites, mean, target.loadings, dimension);
  return target;
}

/* Points by sites. */
typedef struct {
  _Alignas(64) double gap[TILE], eta[TILE], rest[TILE], y[TILE], weights[TILE];
  _Alignas(64) double value[TILE], slope[TILE], curvature[TILE];
  gkl_censoring censoring[TILE];
} tile;

typedef struct {
  const gkl_node_target *target;
  size_t count, stride;
  const double *u;
  double *log_weight;
  tile *tiles; /* one for each thread */
} job;

/* `first` counts within the run. Returns whether any of the sites has variance left. */
GKL_CLONES static bool load_tile(const gkl_node_target *target, const gkl_site_run *run,
                                 size_t first, size_t sites, size_t points, tile *at) {
  bool has_rest = false;
  for (size_t s = 0; s < sites; s++) {
    const size_t site = run->first + first + s;
    const double mean = target->mean[site], rest = target->rest[site],
                 y = run->response.y[first + s];
    const double weight = run->response.weights ? run->response.weights[first + s] : 1;
    has_rest = has_rest || rest > 0;
#pragma omp simd
    for (size_t i = s * points; i < (s + 1) * points; i++) {
      at->eta[i] = mean + at->gap[i];
      at->rest[i] = rest;
      at->y[i] = y;
      at->weights[i] = weight;
    }
    for (size_t i = s * points; run->response.censoring && i < (s + 1) * points; i++)
      at->censoring[i] = run->response.censoring[first + s];
  }
  return has_rest;
}

GKL_CLONES static void add_tile(const gkl_node_target *target, size_t first, size_t sites,
                                size_t points, const tile *at, double *log_weight) {
  for (size_t s = 0; s < sites; s++) {
    const size_t site = first + s;
    const double slope = target->expected.slope[site],
                 half = 0.5 * target->expected.curvature[site];
    const double level =
        target->expected.value[site] + half * (target->variance[site] - target->rest[site]);
    const double frequency = target->sites->frequency[site];
    const double *gap = at->gap + s * points, *value = at->value + s * points;
#pragma omp simd
    for (size_t i = 0; i < points; i++)
      log_weight[i] += frequency * (value[i] - level - gap[i] * (slope - half * gap[i]));
  }
}

static void weigh_points(void *data, size_t index, int worker) {
  const job *work = data;
  const gkl_node_target *target = work->target;
  const size_t done = index * POINTS, dimension = target->dimension;
  const size_t points = work->count - done < POINTS ? work->count - done : POINTS;
  tile *at = &work->tiles[worker];
  if (target->joint)
    gkl_add_joint_departure(target->joint, points, work->u + done, work->stride,
                            work->log_weight + done);
  for (size_t r = 0; r < target->sites->run_count; r++) {
    const gkl_site_run *run = &target->sites->runs[r];
    for (size_t first = 0; first < run->response.count; first += SITES) {
      const size_t left = run->response.count - first, sites = left < SITES ? left : SITES;
      gkl_gemm('N', 'N', points, sites, dimension, 1, work->u + done, work->stride,
               target->loadings + (run->first + first) * dimension, dimension, 0, at->gap, points);
      const gkl_response rows = {sites * points, at->y, run->response.weights ? at->weights : NULL,
                                 run->response.censoring ? at->censoring : NULL};
      if (load_tile(target, run, first, sites, points, at))
        gkl_site_expected(&target->likelihoods[r], rows, at->eta, at->rest,
                          (gkl_site_terms){at->value, at->slope, at->curvature});
      else
        gkl_site_at(&target->likelihoods[r], rows, at->eta, (gkl_site_terms){.value = at->value});
      add_tile(target, run->first + first, sites, points, at, work->log_weight + done);
    }
  }
}

static void add_share(gkl_context *context, const gkl_node_target *target, size_t count,
                      const double *u, size_t stride, double *log_weight) {
  const size_t size = target->sites->size, dimension = target->dimension;
  double *axes = gkl_doubles(context, size, dimension), *w = gkl_doubles(context, size, count);
  for (size_t i = 0; i < count; i++)
    memcpy(w + i * size, target->posterior->mean + target->node * size, size * sizeof *w);
  gkl_gemm('N', 'N', size, dimension, size, 1, target->square_root, size, target->basis, size, 0,
           axes, size);
  gkl_gemm('N', 'T', size, count, dimension, 1, axes, size, u, stride, 1, w, size);
  gkl_axpy(count, 1, gkl_log_responsibilities(context, target->posterior, target->node, count, w),
           log_weight);
}

void gkl_add_departure(gkl_context *context, const gkl_node_target *target, size_t count,
                       const double *u, size_t stride, double *log_weight) {
  int threads = gkl_threads_for(3 * (double)count * (double)target->sites->count);
  for (size_t r = 0; r < target->sites->run_count; r++)
    if (target->likelihoods[r].calls_host) threads = 1;
  const gkl_mark mark = gkl_mark_now(context);
  job work = {target, count,      stride,
              u,      log_weight, gkl_alloc(context, (size_t)threads, sizeof(tile))};
  gkl_set_blas_threads(1);
  gkl_parallel((count + POINTS - 1) / POINTS, threads, weigh_points, &work);
  if (target->posterior->mode) add_share(context, target, count, u, stride, log_weight);
  gkl_release(context, mark);
  for (size_t i = 0; i < count; i++)
    if (!(log_weight[i] < INFINITY)) log_weight[i] = -INFINITY;
}
