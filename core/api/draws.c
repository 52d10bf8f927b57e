/* Random draws from a saved fit: of the coefficients, and of what they imply for rows. */
#include "api/operations.h"
#include "predict/prediction.h"
#include "predict/rows.h"

#include <gsl/gsl_randist.h>
#include <math.h>

enum { BATCH = 64, RUN_ROWS = 2048, MOST_DRAWS = 1000000000 };
typedef enum { COEFFICIENTS, LINK, RESPONSE, OBSERVATION, LOG_LIK } drawn;

typedef struct {
  gkl_context *context;
  const gkl_posterior *posterior;
  drawn type;
  size_t count;
  double *values;  /* a row for each draw */
  double *aux;     /* per draw; NULL if it is known */
  double *scratch; /* for a batch of coefficients */
} sampler;

/* One uniform number picks the node and `aux` together. So `aux` has its continuous posterior, and
 * the node is the one that stands for that part of it. */
static size_t pick_node(const sampler *self, size_t draw) {
  const gkl_posterior *posterior = self->posterior;
  if (!self->aux) return 0;
  const double u = gsl_rng_uniform_pos(gkl_random(self->context));
  const gkl_hyper_posterior *aux = gkl_unknown_aux(posterior);
  const bool rises = aux->at_nodes[0] <= aux->at_nodes[posterior->count - 1];
  self->aux[draw] = gkl_hyper_quantile(aux, rises ? u : 1 - u);
  size_t node = 0;
  double below = posterior->weight[0];
  while (below < u && node + 1 < posterior->count) below += posterior->weight[++node];
  return node;
}

/* At most BATCH draws, as the columns of `w`, for the centred design. */
static void draw_batch(const sampler *self, size_t first, size_t count, double *w) {
  const gkl_posterior *posterior = self->posterior;
  const size_t size = posterior->size;
  gsl_rng *random = gkl_random(self->context);
  size_t node[BATCH];
  for (size_t d = 0; d < count; d++) node[d] = pick_node(self, first + d);
  for (size_t k = 0; k < posterior->count; k++) {
    size_t members = 0;
    for (size_t d = 0; d < count; d++) members += node[d] == k;
    if (members == 0) continue;
    double *z = self->scratch;
    for (size_t j = 0; j < size * members; j++) z[j] = gsl_ran_gaussian_ziggurat(random, 1);
    posterior->factor[k]->multiply(self->context, posterior->factor[k], members, z);
    for (size_t d = 0; d < count; d++)
      for (size_t j = 0; node[d] == k && j < size; j++)
        w[j + d * size] = posterior->mean[j + k * size] + *z++;
  }
  gkl_progress(self->context, "Draw %zu of %zu", first + count, self->count);
}

static void store(const sampler *self, size_t first_draw, size_t draws, size_t first_column,
                  size_t columns, const double *by_draw) {
  for (size_t j = 0; j < columns; j++) {
    double *out = self->values + first_draw + (first_column + j) * self->count;
    for (size_t d = 0; d < draws; d++) out[d] = by_draw[j + d * columns];
  }
}

static size_t up_to(size_t most, size_t left) { return left < most ? left : most; }

static void draw_coefficients(const sampler *self) {
  const size_t size = self->posterior->size;
  double *w = gkl_doubles(self->context, size, BATCH);
  for (size_t first = 0; first < self->count; first += BATCH) {
    const size_t count = up_to(BATCH, self->count - first);
    draw_batch(self, first, count, w);
    gkl_uncentre(self->posterior, count, w);
    store(self, first, count, 0, size, w);
  }
}

/* Turns one draw of eta, for a run of rows, into the type that was asked for. */
static void transform(const sampler *self, const gkl_likelihood *likelihood, gkl_response rows,
                      double *eta) {
  if (self->type == RESPONSE) gkl_inverse_link(likelihood, rows.count, eta, eta);
  if (self->type == OBSERVATION)
    gkl_site_draws(likelihood, gkl_random(self->context), rows.count, rows.weights, eta);
  if (self->type != LOG_LIK) return;
  double value[RUN_ROWS];
  gkl_site_at(likelihood, rows, eta, (gkl_site_terms){value, NULL, NULL});
  gkl_site_constants(likelihood, rows, eta);
  for (size_t i = 0; i < rows.count; i++) eta[i] += value[i];
}

static void draw_block(const sampler *self, const gkl_block *block, const double *weights,
                       const double *w, double *eta) {
  gkl_likelihood likelihood = block->likelihood;
  const bool varies = likelihood.aux_name && isnan(likelihood.aux);
  if (self->type == OBSERVATION) gkl_require_observations(self->context, &likelihood);
  for (size_t row = 0; row < block->design.rows; row += RUN_ROWS) {
    const gkl_response rows = {up_to(RUN_ROWS, block->design.rows - row),
                               block->response.y ? block->response.y + row : NULL,
                               weights ? weights + row : NULL};
    for (size_t first = 0; first < self->count; first += BATCH) {
      const size_t count = up_to(BATCH, self->count - first);
      gkl_linear_predictors(self->context, block, row, rows.count, count,
                            w + first * self->posterior->size, eta);
      for (size_t d = 0; d < count; d++) {
        if (varies) likelihood.aux = self->aux[first + d];
        transform(self, &likelihood, rows, eta + d * rows.count);
      }
      store(self, first, count, block->first_site + row, rows.count, eta);
      gkl_progress(self->context, "Row %zu", block->first_site + row + rows.count);
    }
  }
  for (size_t i = 0; i < block->design.rows; i++) {
    const bool is_missing = (block->offset && isnan(block->offset[i])) ||
                            (weights && self->type >= OBSERVATION && isnan(weights[i]));
    for (size_t d = 0; is_missing && d < self->count; d++)
      self->values[d + (block->first_site + i) * self->count] = gkl_missing();
  }
}

static void draw_rows(const sampler *self, const gkl_value *arguments, gkl_rows rows) {
  gkl_context *context = self->context;
  const size_t size = self->posterior->size;
  const gkl_value *y = gkl_get(arguments, "y");
  if (self->type == LOG_LIK && rows.count > 0 &&
      (!rows.blocks->response.y || (gkl_get(arguments, "trials") && !y)))
    gkl_fail(context, GKL_ARGUMENT, "y", "The log-likelihood of new rows needs `y`.");
  const bool holds_trials = y && y->cols == 2 && y->rows == rows.count;
  const double *given =
      gkl_read_row_weights(context, arguments, &rows.blocks->likelihood, rows.count,
                           self->type >= OBSERVATION && !holds_trials);
  double *w = gkl_doubles(context, size, self->count), *eta = gkl_doubles(context, RUN_ROWS, BATCH);
  for (size_t first = 0; first < self->count; first += BATCH)
    draw_batch(self, first, up_to(BATCH, self->count - first), w + first * size);
  for (const gkl_block *block = rows.blocks; block < rows.blocks + rows.block_count; block++)
    draw_block(self, block, given ? given + block->first_site : block->response.weights, w, eta);
}

const gkl_value *gkl_op_draws(gkl_context *context, const gkl_value *arguments) {
  const gkl_posterior posterior = gkl_read_posterior(context, arguments);
  const bool has_rows = gkl_get(arguments, "newdata") != NULL;
  sampler self = {context, &posterior,
                  (drawn)gkl_read_choice(context, arguments, "type",
                                         "coefficients " GKL_PREDICTED_NAMES " log_lik",
                                         has_rows ? RESPONSE : COEFFICIENTS),
                  gkl_read_count(context, arguments, "n", 1, MOST_DRAWS, 4000),
                  .scratch = gkl_doubles(context, posterior.size, BATCH)};
  if (self.type == COEFFICIENTS && has_rows)
    gkl_fail(context, GKL_ARGUMENT, "newdata", "Draws of the coefficients take no `newdata`.");
  const gkl_rows rows =
      self.type == COEFFICIENTS ? (gkl_rows){0} : gkl_asked_rows(context, arguments, &posterior);
  gkl_require_memory(context, (double)self.count * (double)(posterior.size + rows.count + 1), "n",
                     "Ask for fewer draws or rows.");
  gkl_value *result = gkl_list(context);
  self.values = gkl_set_matrix(context, result, "values", self.count,
                               self.type == COEFFICIENTS ? posterior.size : rows.count);
  const bool has_aux = posterior.aux_name != NULL;
  double *aux = gkl_set_vector(context, result, "aux", has_aux ? self.count : 0);
  for (size_t d = 0; has_aux && d < self.count; d++) aux[d] = posterior.known_aux;
  if (gkl_unknown_aux(&posterior)) self.aux = aux;
  if (self.type == COEFFICIENTS)
    draw_coefficients(&self);
  else
    draw_rows(&self, arguments, rows);
  return result;
}
