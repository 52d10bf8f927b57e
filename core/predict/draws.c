#include "predict/draws.h"
#include "linalg/blas.h"
#include "predict/prediction.h"

#include <gsl/gsl_interp.h>
#include <gsl/gsl_randist.h>
#include <math.h>

enum { BATCH = 64, RUN_ROWS = 2048 };

static size_t up_to(size_t most, size_t left) { return left < most ? left : most; }

/* One uniform number picks the node and `aux` together. So `aux` has its continuous posterior, and
 * the node is the one that stands for that part of it. */
static size_t pick_node(gsl_rng *random, const gkl_posterior *posterior, double *aux) {
  const double u = gsl_rng_uniform_pos(random);
  const gkl_hyper_posterior *unknown = gkl_unknown_aux(posterior);
  if (unknown && aux) {
    const gkl_marginal marginal = gkl_hyper_marginal(unknown);
    const bool rises = unknown->at_nodes[0] <= unknown->at_nodes[posterior->count - 1];
    *aux = gkl_marginal_quantile(&marginal, rises ? u : 1 - u);
  }
  size_t node = 0;
  double below = posterior->weight[0];
  while (below < u && node + 1 < posterior->count) below += posterior->weight[++node];
  return node;
}

/* A sampled node has `directions` = F Q, for an orthonormal Q. A standard normal z with its part in
 * Q replaced by one of the points is then a draw of F^-1 (w - m). */
typedef struct {
  const gkl_node_sample *sample;
  const double *basis, *cdf;
} point_table;

static point_table tabulate_points(gkl_context *context, const gkl_posterior *posterior,
                                   size_t node) {
  const gkl_node_sample *sample = posterior->sample + node;
  const size_t size = posterior->size;
  double *basis = gkl_copy(context, sample->directions, size * sample->dimension);
  gkl_trsm('L', 'T', size, sample->dimension,
           ((const gkl_full_factor *)posterior->factor[node])->root, size, basis, size);
  double *cdf = gkl_zeros(context, sample->count + 1, 1);
  for (size_t i = 0; i < sample->count; i++) cdf[i + 1] = cdf[i] + sample->weight[i];
  return (point_table){sample, basis, cdf};
}

static void insert_point(gsl_rng *random, const point_table *table, size_t size, double *z) {
  const gkl_node_sample *sample = table->sample;
  const size_t point = gsl_interp_bsearch(table->cdf, gsl_rng_uniform(random), 0, sample->count);
  for (size_t j = 0; j < sample->dimension; j++) {
    const double *axis = table->basis + j * size;
    gkl_axpy(size, sample->points[point + j * sample->count] - gkl_dot(size, axis, z), axis, z);
  }
}

void gkl_draw_coefficients(gkl_context *context, const gkl_posterior *posterior, size_t count,
                           double *w, double *aux) {
  const size_t size = posterior->size;
  gsl_rng *random = gkl_random(context);
  const gkl_mark mark = gkl_mark_now(context);
  double *scratch = gkl_doubles(context, size, BATCH);
  point_table *tables = gkl_alloc(context, posterior->count, sizeof *tables);
  for (size_t k = 0; posterior->sample && k < posterior->count; k++)
    tables[k] = tabulate_points(context, posterior, k);
  for (size_t first = 0; first < count; first += BATCH) {
    const size_t batch = up_to(BATCH, count - first);
    size_t node[BATCH] = {0};
    for (size_t d = 0; (posterior->count > 1 || posterior->hyper_count > 0) && d < batch; d++)
      node[d] = pick_node(random, posterior, aux ? aux + first + d : NULL);
    for (size_t k = 0; k < posterior->count; k++) {
      size_t members = 0;
      for (size_t d = 0; d < batch; d++) members += node[d] == k;
      if (members == 0) continue;
      double *z = scratch;
      for (size_t j = 0; j < size * members; j++) z[j] = gsl_ran_gaussian_ziggurat(random, 1);
      for (size_t d = 0; posterior->sample && d < members; d++)
        insert_point(random, tables + k, size, z + d * size);
      posterior->factor[k]->multiply(context, posterior->factor[k], members, z);
      for (size_t d = 0; d < batch; d++)
        for (size_t j = 0; node[d] == k && j < size; j++)
          w[j + (first + d) * size] = posterior->mean[j + k * size] + *z++;
    }
    gkl_progress(context, "Drawing coefficients");
  }
  gkl_release(context, mark);
}

static void store(const gkl_draws *self, size_t first_draw, size_t draws, size_t first_column,
                  size_t columns, const double *by_draw) {
  for (size_t j = 0; j < columns; j++) {
    double *out = self->values + first_draw + (first_column + j) * self->count;
    for (size_t d = 0; d < draws; d++) out[d] = by_draw[j + d * columns];
  }
}

static void store_coefficients(gkl_context *context, const gkl_posterior *posterior,
                               const gkl_draws *self) {
  const size_t size = posterior->size;
  double *w = gkl_doubles(context, size, BATCH);
  for (size_t first = 0; first < self->count; first += BATCH) {
    const size_t count = up_to(BATCH, self->count - first);
    gkl_draw_coefficients(context, posterior, count, w, self->aux ? self->aux + first : NULL);
    gkl_uncentre(posterior, count, w);
    store(self, first, count, 0, size, w);
  }
}

/* Turns one draw of eta, for a run of rows, into the type that was asked for. */
static void transform(gkl_context *context, const gkl_draws *self, const gkl_likelihood *likelihood,
                      gkl_response rows, double *eta) {
  if (self->type == GKL_DRAW_RESPONSE) gkl_inverse_link(likelihood, rows.count, eta, eta);
  if (self->type == GKL_DRAW_OBSERVATION)
    gkl_site_draws(likelihood, gkl_random(context), rows.count, rows.weights, eta);
  if (self->type != GKL_DRAW_LOG_LIK) return;
  double value[RUN_ROWS];
  gkl_site_at(likelihood, rows, eta, (gkl_site_terms){value, NULL, NULL});
  gkl_site_constants(likelihood, rows, eta);
  for (size_t i = 0; i < rows.count; i++) eta[i] += value[i];
}

static void store_block(gkl_context *context, size_t size, const gkl_draws *self,
                        const gkl_block *block, const double *weights, const double *w,
                        double *eta) {
  gkl_likelihood likelihood = block->likelihood;
  const bool varies = likelihood.aux_name && isnan(likelihood.aux);
  if (self->type == GKL_DRAW_OBSERVATION) gkl_require_observations(context, &likelihood);
  for (size_t row = 0; row < block->design.rows; row += RUN_ROWS) {
    const gkl_response rows = {up_to(RUN_ROWS, block->design.rows - row),
                               block->response.y ? block->response.y + row : NULL,
                               weights ? weights + row : NULL,
                               block->response.censoring ? block->response.censoring + row : NULL};
    for (size_t first = 0; first < self->count; first += BATCH) {
      const size_t count = up_to(BATCH, self->count - first);
      gkl_linear_predictors(context, block, row, rows.count, count, w + first * size, eta);
      for (size_t d = 0; d < count; d++) {
        if (varies) likelihood.aux = self->aux[first + d];
        transform(context, self, &likelihood, rows, eta + d * rows.count);
      }
      store(self, first, count, block->first_site + row, rows.count, eta);
      gkl_progress(context, "Row %zu", block->first_site + row + rows.count);
    }
  }
  for (size_t i = 0; i < block->design.rows; i++) {
    const bool is_missing = (block->offset && isnan(block->offset[i])) ||
                            (weights && self->type >= GKL_DRAW_OBSERVATION && isnan(weights[i]));
    for (size_t d = 0; is_missing && d < self->count; d++)
      self->values[d + (block->first_site + i) * self->count] = gkl_missing();
  }
}

void gkl_make_draws(gkl_context *context, const gkl_posterior *posterior, const gkl_draws *self) {
  for (size_t d = 0; self->aux && d < self->count; d++) self->aux[d] = posterior->known_aux;
  if (self->type == GKL_DRAW_COEFFICIENTS) {
    store_coefficients(context, posterior, self);
    return;
  }
  double *w = gkl_doubles(context, posterior->size, self->count),
         *eta = gkl_doubles(context, RUN_ROWS, BATCH);
  gkl_draw_coefficients(context, posterior, self->count, w, self->aux);
  for (size_t b = 0; b < self->rows.block_count; b++) {
    const gkl_block *block = self->rows.blocks + b;
    store_block(context, posterior->size, self, block,
                self->weights ? self->weights + block->first_site : block->response.weights, w,
                eta);
  }
}
