#include "posterior/rivals.h"
#include "base/simd.h"
#include "linalg/blas.h"

#include <string.h>

static bool share_theta(const gkl_posterior *posterior, size_t a, size_t b) {
  for (size_t j = 0; j < posterior->hyper_count; j++)
    if (posterior->hyper[j].at_nodes[a] != posterior->hyper[j].at_nodes[b]) return false;
  return true;
}

gkl_rivals gkl_rivals_of(const gkl_posterior *posterior, size_t node) {
  gkl_rivals rivals = {node, node + 1, 0};
  while (rivals.first > 0 && share_theta(posterior, rivals.first - 1, node)) rivals.first--;
  while (rivals.end < posterior->count && share_theta(posterior, rivals.end, node)) rivals.end++;
  for (size_t k = rivals.first; k < rivals.end; k++) rivals.weight += posterior->weight[k];
  return rivals;
}

/* Of the node's weight times its Gaussian, less a constant. */
static void log_densities(gkl_context *context, const gkl_posterior *posterior, size_t node,
                          size_t count, const double *w, double *log_density) {
  const size_t size = posterior->size;
  const gkl_factor *factor = posterior->factor[node];
  const gkl_mark mark = gkl_mark_now(context);
  double *z = gkl_copy(context, w, size * count);
  for (size_t i = 0; i < count; i++)
    gkl_axpy(size, -1, posterior->mean + node * size, z + i * size);
  if (!gkl_lu_solve(context, size, count, gkl_square_root(context, factor), z))
    gkl_fail(context, GKL_NUMERIC, "", "A mode of the posterior is beyond double precision.");
  const double level = log(posterior->weight[node]) - 0.5 * factor->log_determinant;
  for (size_t i = 0; i < count; i++)
    log_density[i] = level - 0.5 * gkl_dot(size, z + i * size, z + i * size);
  gkl_release(context, mark);
}

double *gkl_log_responsibilities(gkl_context *context, const gkl_posterior *posterior, size_t node,
                                 size_t count, const double *w) {
  const gkl_rivals rivals = gkl_rivals_of(posterior, node);
  double *share = gkl_zeros(context, count, 3), *own = share + count, *other = own + count;
  if (rivals.end - rivals.first > 1) log_densities(context, posterior, node, count, w, own);
  for (size_t k = rivals.first; k < rivals.end; k++) {
    if (k == node) continue;
    log_densities(context, posterior, k, count, w, other);
    for (size_t i = 0; i < count; i++) share[i] += exp(other[i] - own[i]);
  }
  for (size_t i = 0; i < count; i++) share[i] = -log1p(share[i]);
  return share;
}

const gkl_posterior *gkl_heaviest_mode(gkl_context *context, const gkl_posterior *posterior) {
  if (!posterior->mode) return posterior;
  const size_t size = posterior->size, nodes = posterior->count, unknowns = posterior->hyper_count;
  double *weight = gkl_doubles(context, nodes, 1), *mean = gkl_doubles(context, size, nodes);
  double *values = gkl_doubles(context, nodes, unknowns), total = 0;
  const gkl_factor **factor = gkl_alloc(context, nodes, sizeof(const gkl_factor *));
  size_t count = 0;
  for (size_t k = 0; k < nodes; k++) {
    if (posterior->mode[k] != 0) continue;
    memcpy(mean + count * size, posterior->mean + k * size, size * sizeof *mean);
    for (size_t j = 0; j < unknowns; j++)
      values[count + j * nodes] = posterior->hyper[j].at_nodes[k];
    factor[count] = posterior->factor[k];
    total += weight[count++] = posterior->weight[k];
  }
  if (!(total > 0))
    gkl_fail(context, GKL_DOMAIN, "fit", "`fit` is damaged: it has no first `mode`.");
  for (size_t k = 0; k < count; k++) weight[k] /= total;
  gkl_hyper_posterior *hyper = gkl_alloc(context, unknowns, sizeof *hyper);
  for (size_t j = 0; j < unknowns; j++) {
    hyper[j] = posterior->hyper[j];
    hyper[j].at_nodes = values + j * nodes;
  }
  gkl_posterior *part = memcpy(gkl_alloc(context, 1, sizeof *part), posterior, sizeof *part);
  part->count = count;
  part->weight = weight;
  part->mean = mean;
  part->factor = factor;
  part->hyper = hyper;
  part->mode = NULL;
  gkl_find_overall_moments(context, part);
  return part;
}
