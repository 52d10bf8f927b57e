#include "predict/draws.h"
#include "predict/group_rows.h"
#include "predict/prediction.h"

#include <math.h>
#include <string.h>

enum { BATCH = 64, RUN_ROWS = 2048, HELD_DOUBLES = 1 << 24 };

static size_t up_to(size_t most, size_t left) { return left < most ? left : most; }

/* Copies `columns` numbers of each draw, which lie `stride` apart, to the rows of a result. */
static void store(const gkl_draws *self, size_t draws, size_t columns, const double *by_draw,
                  size_t stride, double *out) {
  for (size_t first = 0; first < draws; first += BATCH)
    for (size_t j = 0; j < columns; j++)
      for (size_t d = first; d < up_to(first + BATCH, draws); d++)
        out[d + j * self->count] = by_draw[j + d * stride];
}

static void store_effects(const gkl_terms *terms, const gkl_draws *self, size_t draws,
                          const double *w, size_t size, double *out) {
  for (const gkl_group *at = terms->groups; at < terms->groups + terms->group_count; at++)
    for (size_t k = 0; k < at->layout.width; k++)
      for (size_t l = 0; l < at->layout.levels; l++, out += self->count)
        store(self, draws, 1, w + at->layout.first + l * at->layout.width + k, size, out);
}

static void draw(gkl_context *context, const gkl_posterior *posterior, const gkl_draws *self,
                 size_t count, double *w, double *hyper) {
  (self->source ? self->source : gkl_draw_coefficients)(context, posterior, count, w, hyper);
}

static void store_coefficients(gkl_context *context, const gkl_posterior *posterior,
                               const gkl_draws *self, double *hyper) {
  const size_t population = gkl_population_size(posterior);
  const bool is_far_smaller = population * population <= posterior->terms.size;
  const gkl_posterior *part =
      is_far_smaller && !self->effects && !self->source && !posterior->sample
          ? gkl_population_marginal(context, posterior)
          : NULL;
  if (part) posterior = part;
  const size_t size = posterior->size, batch = up_to(gkl_draws_at_once(posterior), self->count);
  double *w = gkl_doubles(context, size, batch);
  for (size_t first = 0; first < self->count; first += batch) {
    const size_t count = up_to(batch, self->count - first);
    draw(context, posterior, self, count, w, hyper + first * posterior->hyper_count);
    gkl_uncentre(posterior, count, w);
    store(self, count, gkl_population_size(posterior), w, size, self->values + first);
    if (self->effects)
      store_effects(&posterior->terms, self, count, w, size, self->effects + first);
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

/* For `draws` of them, from `done`. */
static void store_block(gkl_context *context, const gkl_posterior *posterior, const gkl_draws *self,
                        const gkl_block *block, size_t done, size_t draws, const double *w,
                        const double *hyper) {
  gkl_response response = block->response;
  if (self->weights) response.weights = self->weights + block->first_site;
  const size_t size = block->design.cols;
  const gkl_mark mark = gkl_mark_now(context);
  double *eta = gkl_doubles(context, RUN_ROWS, BATCH),
         *out = self->values + done + block->first_site * self->count;
  gkl_likelihood likelihood = block->likelihood;
  const gkl_hyper_posterior *aux = gkl_aux_of(posterior, block),
                            *shape = gkl_shape_of(posterior, block);
  if (self->type == GKL_DRAW_OBSERVATION) gkl_require_observations(context, &likelihood);
  for (size_t row = 0; row < block->design.rows; row += RUN_ROWS) {
    const gkl_response rows =
        gkl_response_rows(response, row, up_to(RUN_ROWS, block->design.rows - row));
    for (size_t first = 0; first < draws; first += BATCH) {
      const size_t count = up_to(BATCH, draws - first);
      gkl_linear_predictors(context, block, row, rows.count, count, w + first * size, eta);
      for (size_t d = 0; d < count; d++) {
        const double *values = hyper + (first + d) * posterior->hyper_count;
        if (aux) likelihood.aux = values[aux - posterior->hyper];
        if (shape) likelihood.shape = values[shape - posterior->hyper];
        transform(context, self, &likelihood, rows, eta + d * rows.count);
      }
      store(self, count, rows.count, eta, rows.count, out + first + row * self->count);
      gkl_progress(context, "Row %zu", block->first_site + row + rows.count);
    }
  }
  for (size_t i = 0; i < block->design.rows; i++) {
    const bool is_missing =
        (block->offset && isnan(block->offset[i])) ||
        (response.weights && self->type >= GKL_DRAW_OBSERVATION && isnan(response.weights[i]));
    for (size_t d = 0; is_missing && d < draws; d++) out[d + i * self->count] = gkl_missing();
  }
  gkl_release(context, mark);
}

static void store_rows(gkl_context *context, const gkl_posterior *posterior, const gkl_draws *self,
                       double *hyper) {
  gkl_rows rows = self->rows;
  gkl_widened_rows widened = {.levels = NULL};
  if (rows.groups) {
    widened = gkl_add_new_levels(context, posterior, rows);
    rows.blocks = &widened.block;
  }
  const size_t size = posterior->size, whole = rows.blocks->design.cols;
  const size_t batch = up_to(BATCH + HELD_DOUBLES / whole, self->count),
               unknowns = posterior->hyper_count;
  double *w = gkl_doubles(context, whole, batch);
  for (size_t done = 0; done < self->count; done += batch, hyper += batch * unknowns) {
    const size_t count = up_to(batch, self->count - done);
    draw(context, posterior, self, count, w, hyper);
    for (size_t d = count; whole > size && d-- > 0;) {
      memmove(w + d * whole, w + d * size, size * sizeof *w);
      gkl_draw_new_levels(context, posterior, widened.levels, hyper + d * unknowns,
                          w + d * whole + size);
    }
    for (size_t b = 0; b < rows.block_count; b++)
      store_block(context, posterior, self, rows.blocks + b, done, count, w, hyper);
  }
}

void gkl_make_draws(gkl_context *context, const gkl_posterior *posterior, const gkl_draws *self) {
  const size_t unknowns = posterior->hyper_count;
  double *hyper = gkl_doubles(context, unknowns, self->count);
  (self->type == GKL_DRAW_COEFFICIENTS ? store_coefficients : store_rows)(context, posterior, self,
                                                                          hyper);
  if (self->hyper) store(self, self->count, unknowns, hyper, unknowns, self->hyper);
  const gkl_hyper_posterior *aux = gkl_unknown_aux(posterior);
  for (size_t d = 0; self->aux && d < self->count; d++)
    self->aux[d] = aux ? (hyper + d * unknowns)[aux - posterior->hyper] : posterior->known_aux;
}
