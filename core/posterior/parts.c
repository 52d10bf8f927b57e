#include "posterior/parts.h"
#include "base/simd.h"
#include "base/threads.h"
#include "posterior/mild.h"

#include <string.h>

/* In eta. An inverse link is so smooth over this width that the cells within it can be pooled. */
static const double POOLED_WIDTH = 0.25;
/* Past this sd, E exp(eta) rests on a tail that four moments do not describe. */
static const double WIDEST_MILD = 1;

double *gkl_all_directions(gkl_context *context, const gkl_posterior *posterior, size_t *columns) {
  *columns = 0;
  for (size_t k = 0; k < posterior->count; k++) *columns += posterior->sample[k].dimension;
  double *all = gkl_doubles(context, posterior->size, *columns);
  for (size_t k = 0, at = 0; k < posterior->count; k++) {
    const size_t length = posterior->size * posterior->sample[k].dimension;
    memcpy(all + at, posterior->sample[k].directions, length * sizeof *all);
    at += length;
  }
  return all;
}

typedef struct {
  const gkl_node_sample *samples;
  const gkl_marginals *nodes;
  const double *loadings, *share;
  const size_t *first; /* each node's first part */
  const gkl_normal_slice *slices;
  double *mean, *variance, *response_mean, *response_variance;
} job;

static void pool_cells(gkl_projection *cells) {
  size_t count = 0;
  for (size_t first = 0, c = 0; first < cells->count; first = c, count++) {
    const double origin = cells->mean[first];
    double weight = 0, sum = 0, squares = 0;
    for (; c == first || (c < cells->count && cells->mean[c] - origin < POOLED_WIDTH); c++) {
      const double gap = cells->mean[c] - origin;
      weight += cells->weight[c];
      sum += cells->weight[c] * gap;
      squares += cells->weight[c] * (gap * gap + cells->variance[c]);
    }
    cells->weight[count] = weight;
    cells->mean[count] = origin + sum / weight;
    cells->variance[count] = gkl_max((squares - sum * sum / weight) / weight, 0);
  }
  cells->count = count;
}

/* The normal tails of a part would inflate E exp(eta), so the response is averaged over the cells.
 * The outermost cell is unbounded, and its variance is capped for the same reason. */
static gkl_marginal_moments response_of(const gkl_likelihood *likelihood, gkl_projection *cells,
                                        double centre, double rest) {
  double mean[GKL_CELLS], variance[GKL_CELLS];
  pool_cells(cells);
  for (size_t c = 0; c < cells->count; c++) {
    cells->mean[c] += centre;
    cells->variance[c] = gkl_min(cells->variance[c], 1) + rest;
  }
  gkl_response_moments(likelihood, cells->count, cells->mean, cells->variance, mean, variance);
  return gkl_moments_of(
      &(gkl_marginal){.mixture = {cells->count, 1, cells->weight, mean, variance}});
}

static void cut_node(const job *self, size_t k, size_t row, const double *loadings,
                     gkl_cumulants shape) {
  const gkl_node_sample *sample = self->samples + k;
  const size_t rows = self->nodes->rows, first = self->first[k], end = self->first[k + 1];
  const double centre = self->nodes->mean[row + k * rows];
  double rest = self->nodes->variance[row + k * rows];
  for (size_t j = 0; j < sample->dimension; j++) rest -= pow(loadings[j * rows], 2);
  const bool is_usable = isfinite(centre + rest);
  gkl_projection cells;
  cells.count = 1, cells.weight[0] = 1, cells.mean[0] = cells.variance[0] = 0;
  if (is_usable) {
    if ((self->response_mean && shape.sd > WIDEST_MILD) ||
        !gkl_mild_projection(shape, self->nodes->weight[k], end - first, self->slices + first,
                             &cells))
      gkl_project_sample(sample, loadings, rows, &cells);
    rest = gkl_max(rest, 0);
  }
  gkl_histogram_parts(&cells, end - first, self->share + first, rows,
                      self->mean + row + first * rows, self->variance + row + first * rows);
  gkl_marginal_moments response = {0, 0};
  const gkl_likelihood likelihood = gkl_node_likelihood(self->nodes, k);
  if (self->response_mean && is_usable) response = response_of(&likelihood, &cells, centre, rest);
  for (size_t at = row + first * rows; at < end * rows; at += rows) {
    self->mean[at] += centre;
    self->variance[at] += rest;
    if (!self->response_mean) continue;
    self->response_mean[at] = response.mean;
    self->response_variance[at] = response.variance;
  }
}

static void cut_rows(void *data, size_t task, int worker) {
  (void)worker;
  const job *self = data;
  const size_t rows = self->nodes->rows, first = task * GKL_SHAPE_ROWS;
  const size_t count = rows - first < GKL_SHAPE_ROWS ? rows - first : GKL_SHAPE_ROWS;
  const double *loadings = self->loadings + first;
  for (size_t k = 0; k < self->nodes->nodes; loadings += self->samples[k++].dimension * rows) {
    gkl_cumulants shapes[GKL_SHAPE_ROWS];
    gkl_find_projected_shapes(self->samples + k, count, loadings, rows, shapes);
    for (size_t r = 0; r < count; r++) cut_node(self, k, first + r, loadings + r, shapes[r]);
  }
}

gkl_marginals gkl_cut_into_parts(gkl_context *context, const gkl_posterior *posterior,
                                 const gkl_marginals *nodes, const double *loadings,
                                 bool with_response) {
  size_t *first = gkl_alloc(context, nodes->nodes + 1, sizeof *first);
  first[0] = 0;
  for (size_t k = 0; k < nodes->nodes; k++)
    first[k + 1] = first[k] + gkl_part_count(nodes->weight[k]);
  const size_t count = first[nodes->nodes], size = nodes->rows * count;
  double *share = gkl_doubles(context, count, 4), *weight = share + count, *aux = weight + count;
  double *shape = aux + count;
  gkl_normal_slice *slices = gkl_alloc(context, count, sizeof *slices);
  double work = 0;
  for (size_t k = 0; k < nodes->nodes; k++) {
    gkl_part_shares(first[k + 1] - first[k], share + first[k]);
    gkl_slice_normal(first[k + 1] - first[k], share + first[k], slices + first[k]);
    for (size_t b = first[k]; b < first[k + 1]; b++) {
      weight[b] = nodes->weight[k] * share[b];
      aux[b] = nodes->aux ? nodes->aux[k] : 0;
      shape[b] = nodes->shape ? nodes->shape[k] : 0;
    }
    work += (double)posterior->sample[k].count * (2 + 0.2 * (double)posterior->sample[k].dimension);
  }
  double *room = gkl_doubles(context, size, with_response ? 4 : 2);
  job cuts = {posterior->sample,
              nodes,
              loadings,
              share,
              first,
              slices,
              room,
              room + size,
              with_response ? room + 2 * size : NULL,
              with_response ? room + 3 * size : NULL};
  const bool calls_host = with_response && nodes->likelihood.calls_host;
  gkl_parallel((nodes->rows + GKL_SHAPE_ROWS - 1) / GKL_SHAPE_ROWS,
               calls_host ? 1 : gkl_threads_for(work * (double)nodes->rows), cut_rows, &cuts);
  return (gkl_marginals){nodes->likelihood,
                         nodes->rows,
                         count,
                         weight,
                         nodes->aux ? aux : NULL,
                         cuts.mean,
                         cuts.variance,
                         cuts.response_mean,
                         cuts.response_variance,
                         .shape = nodes->shape ? shape : NULL};
}
