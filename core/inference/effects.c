#include "inference/effects.h"
#include "base/threads.h"
#include "linalg/blas.h"
#include "special/elementary.h"

enum { CHUNK = 256, MOST_NODES = 41 };

/* A trapezoid rule for the standardised t of each level of one term. */
typedef struct {
  const gkl_group_layout *layout;
  const gkl_prior_term *prior;
  size_t *level;     /* of each row */
  double *direction; /* for each level, the sum of its rows' z: t is the effects' product with it */
  size_t nodes;      /* 0 until the first correction */
  double spacing;
} term;

struct gkl_effects {
  gkl_form *form;
  const gkl_block *block;
  term *terms;
  gkl_effect_shapes shapes;
  double *eta, *slope, *curvature, *value; /* of each row's parabola, about its mean */
  double *corrected_slope;
  const double *variance;
};

/* One sum over the rows. Single precision halves the memory, and these are small differences. */
typedef struct {
  const gkl_effects *effects;
  const double *loading; /* each row's covariance with its standardised t */
  size_t nodes;
  double spacing;
  float *value, *slope; /* log E(e_n | t) and its slope in eta; nodes by rows */
} sweep;

static double node_at(size_t nodes, double spacing, size_t k) {
  return spacing * ((double)k - 0.5 * (double)(nodes - 1));
}

static term new_term(gkl_context *context, const gkl_model *model, const gkl_group_layout *layout) {
  const gkl_design *design = &model->blocks->design;
  const size_t width = layout->width, size = layout->levels * width;
  term self = {layout, model->terms, gkl_alloc(context, design->rows, sizeof(size_t)),
               .direction = gkl_zeros(context, size, 1)};
  while (self.prior->first != layout->first || self.prior->precision.count == 0) self.prior++;
  for (size_t i = 0; i < design->rows; i++) {
    size_t at = design->row_start[i];
    while ((size_t)design->col_index[at] < layout->first) at++;
    const size_t effect = (size_t)design->col_index[at] - layout->first;
    const double *z = design->nonzero + at, *frequency = model->blocks->frequency;
    self.level[i] = effect / width;
    /* A row and its negative inform the same direction. */
    const double weight = copysign(frequency ? frequency[i] : 1, z[0]);
    for (size_t k = 0; k < width; k++) self.direction[effect + k] += weight * z[k];
  }
  return self;
}

gkl_effects *gkl_new_effects(gkl_form *form) {
  gkl_context *context = form->context;
  const gkl_model *model = form->model;
  const gkl_block *block = model->blocks;
  if (model->group_count == 0 || block->likelihood.is_gaussian || block->predictors) return NULL;
  const size_t size = model->size, rows = block->design.rows;
  double *shapes = gkl_zeros(context, size, 4), *sites = gkl_doubles(context, rows, 5);
  gkl_effects *self = gkl_alloc(context, 1, sizeof *self);
  *self = (gkl_effects){form,
                        block,
                        gkl_alloc(context, model->group_count, sizeof(term)),
                        {0, shapes, shapes + size, shapes + 2 * size, shapes + 3 * size},
                        sites,
                        sites + rows,
                        sites + 2 * rows,
                        sites + 3 * rows,
                        .corrected_slope = sites + 4 * rows};
  for (size_t g = 0; g < model->group_count; g++)
    self->terms[g] = new_term(context, model, &model->groups[g]);
  return self;
}

static size_t chunk_size(const gkl_effects *self, size_t first) {
  const size_t left = self->block->design.rows - first;
  return left < CHUNK ? left : CHUNK;
}

static void for_chunks(const gkl_effects *self, size_t nodes, void (*task)(void *, size_t, int),
                       void *data) {
  const size_t rows = self->block->design.rows;
  const int threads =
      self->block->likelihood.calls_host ? 1 : gkl_threads_for(20 * (double)(rows * nodes));
  gkl_parallel((rows + CHUNK - 1) / CHUNK, threads, task, data);
}

typedef struct {
  const gkl_effects *effects;
  const double *mean;
  double shift; /* -centre' mean */
} marginals;

/* KL's parabola has the site's expected value, slope and curvature. */
static void find_parabolas(void *data, size_t chunk, int worker) {
  const marginals *at = data;
  const gkl_effects *self = at->effects;
  const gkl_block *block = self->block;
  const gkl_design *design = &block->design;
  const size_t first = chunk * CHUNK, count = chunk_size(self, first);
  for (size_t i = first; i < first + count; i++) {
    double eta = at->shift + (block->offset ? block->offset[i] : 0);
    for (size_t e = design->row_start[i]; e < design->row_start[i + 1]; e++)
      eta += design->nonzero[e] * at->mean[design->col_index[e]];
    self->eta[i] = eta;
  }
  gkl_site_expected(
      &block->likelihood, gkl_response_rows(block->response, first, count), self->eta + first,
      self->variance + first,
      (gkl_site_terms){self->value + first, self->slope + first, self->curvature + first});
  for (size_t i = first; i < first + count; i++)
    self->value[i] += 0.5 * self->curvature[i] * self->variance[i];
  (void)worker;
}

/* Given t, eta is N(mu, v). Dividing that by the parabola, whose slope at mu is s, leaves a cavity
 * of variance v / (1 - c v), times a constant. */
GKL_CLONES static void condition_on_nodes(void *data, size_t chunk, int worker) {
  const sweep *at = data;
  const gkl_effects *self = at->effects;
  const size_t first = chunk * CHUNK, count = chunk_size(self, first);
  const double *b = at->loading + first, *c = self->curvature + first, *eta = self->eta + first;
  const double *slope = self->slope + first, *value = self->value + first;
  double gain[CHUNK], variance[CHUNK], constant[CHUNK], mean[CHUNK], tilted[3][CHUNK];
#pragma omp simd
  for (size_t i = 0; i < count; i++) {
    const double v = gkl_max(self->variance[first + i] - b[i] * b[i], 0);
    gain[i] = 1 / gkl_max(1 - c[i] * v, GKL_LEAST_CAVITY_SHARE);
    variance[i] = v * gain[i];
    constant[i] = 0.5 * gkl_log(gain[i]) - value[i];
  }
  for (size_t k = 0; k < at->nodes; k++) {
    const double t = node_at(at->nodes, at->spacing, k);
#pragma omp simd
    for (size_t i = 0; i < count; i++)
      mean[i] = eta[i] + b[i] * t - variance[i] * (slope[i] - c[i] * b[i] * t);
    gkl_site_tilted(&self->block->likelihood,
                    gkl_response_rows(self->block->response, first, count), mean, variance, 1,
                    (gkl_site_terms){tilted[0], tilted[1], tilted[2]});
    for (size_t i = 0; i < count; i++) {
      const double gap = b[i] * t, s = slope[i] - c[i] * gap;
      const double log_ratio =
          tilted[0][i] + constant[i] - 0.5 * gap * (slope[i] + s) + 0.5 * variance[i] * s * s;
      at->value[k + (first + i) * at->nodes] = (float)gkl_max(log_ratio, -1e30);
      at->slope[k + (first + i) * at->nodes] =
          (float)gkl_max(gkl_min((tilted[1][i] - s) * gain[i], 1e30), -1e30);
    }
  }
  (void)worker;
}

static sweep run_sweep(const gkl_effects *self, const double *loading, size_t nodes,
                       double spacing) {
  gkl_context *context = self->form->context;
  const size_t count = gkl_product(context, nodes, self->block->design.rows);
  sweep at = {self,
              loading,
              nodes,
              spacing,
              gkl_alloc(context, count, sizeof(float)),
              gkl_alloc(context, count, sizeof(float))};
  for_chunks(self, nodes, condition_on_nodes, &at);
  return at;
}

/* Writes the effects' loadings, and returns those of the rows. */
static double *find_loadings(const gkl_effects *self, const term *group) {
  gkl_form *form = self->form;
  const gkl_entries *entries = &group->prior->precision;
  const size_t first = group->layout->first, width = group->layout->width;
  const size_t levels = group->layout->levels, rows = self->block->design.rows;
  double *loading = self->shapes.loading + first, *scale = gkl_doubles(form->context, levels, 1);
  double *covariance = gkl_doubles(form->context, entries->count, 1);
  form->covariances(form, group->prior, covariance);
  memset(loading, 0, levels * width * sizeof *loading);
  for (size_t e = 0; e < entries->count; e++) {
    const size_t i = entries->row[e] - first, j = entries->column[e] - first;
    loading[i] += covariance[e] * group->direction[j];
    if (i != j) loading[j] += covariance[e] * group->direction[i];
  }
  for (size_t l = 0; l < levels; l++) {
    const double variance = gkl_dot(width, loading + l * width, group->direction + l * width);
    scale[l] = variance > 0 ? 1 / sqrt(variance) : 0;
    for (size_t k = 0; k < width; k++) loading[l * width + k] *= scale[l];
  }
  double *of_rows = gkl_doubles(form->context, width, rows);
  form->effect_covariances(form, group->layout, of_rows);
  for (size_t i = 0; i < rows; i++) {
    const size_t l = group->level[i];
    of_rows[i] = scale[l] * gkl_dot(width, of_rows + i * width, group->direction + l * width);
  }
  return of_rows;
}

/* A site bends within about 1.6 of eta, and the more it does so within an sd of t, the farther the
 * prior's tail reaches on its flat side. The rule is kept, so that the evidence has no jumps. */
static void choose_rule(term *group, size_t rows, const double *loading) {
  double widest = 0;
  for (size_t i = 0; i < rows; i++) widest = gkl_max(fabs(loading[i]), widest);
  const double reach = 3.8 + gkl_min(widest, 2.5);
  group->spacing = gkl_max(gkl_min(1.6 / widest, 1.1), 2 * reach / (MOST_NODES - 1));
  group->nodes = 1 + 2 * (size_t)(reach / group->spacing + 0.5);
}

static double frequency_of(const gkl_effects *self, size_t row) {
  return self->block->frequency ? self->block->frequency[row] : 1;
}

/* Turns a level's log ratios at the nodes into probabilities, and returns the log of their mean. */
GKL_CLONES static double weigh_level(const term *group, double *p, double *excess,
                                     double *cumulant) {
  double top = -INFINITY, sums[4] = {0};
  for (size_t k = 0; k < group->nodes; k++) {
    const double t = node_at(group->nodes, group->spacing, k);
    top = gkl_max(p[k] -= 0.5 * t * t, top);
  }
#pragma omp simd
  for (size_t k = 0; k < group->nodes; k++) p[k] = gkl_exp_finite(p[k] - top);
  for (size_t k = 0; k < group->nodes; k++) {
    double moment = p[k];
    for (size_t n = 0; n < 4; n++, moment *= node_at(group->nodes, group->spacing, k))
      sums[n] += moment;
  }
  for (size_t k = 0; k < group->nodes; k++) p[k] /= sums[0];
  const double mean = sums[1] / sums[0], variance = sums[2] / sums[0] - mean * mean;
  *excess = variance - 1;
  *cumulant = sums[3] / sums[0] - mean * (3 * variance + mean * mean);
  return top + gkl_log(sums[0] * group->spacing * GKL_INV_SQRT_2PI);
}

/* Adds to `corrected_slope`, and returns sum log E prod_n E(e_n | t) over the levels. */
GKL_CLONES static double correct_term(const gkl_effects *self, term *group) {
  const gkl_group_layout *layout = group->layout;
  const size_t rows = self->block->design.rows;
  const double *loading = find_loadings(self, group);
  if (group->nodes == 0) choose_rule(group, rows, loading);
  const size_t nodes = group->nodes;
  const sweep at = run_sweep(self, loading, nodes, group->spacing);
  double *p = gkl_zeros(self->form->context, nodes, layout->levels), total = 0;
  for (size_t i = 0; i < rows; i++) {
    const double frequency = frequency_of(self, i);
    double *sums = p + group->level[i] * nodes;
    for (size_t k = 0; frequency > 0 && k < nodes; k++)
      sums[k] += frequency * at.value[k + i * nodes];
  }
  for (size_t l = 0; l < layout->levels; l++) {
    double excess, cumulant;
    total += weigh_level(group, p + l * nodes, &excess, &cumulant);
    for (size_t k = 0, j = layout->first + l * layout->width; k < layout->width; k++, j++) {
      self->shapes.excess[j] = excess;
      self->shapes.cumulant[j] = cumulant;
    }
  }
  for (size_t i = 0; i < rows; i++) {
    const double *weight = p + group->level[i] * nodes;
    double slope = 0;
    for (size_t k = 0; frequency_of(self, i) > 0 && k < nodes; k++)
      slope += weight[k] * at.slope[k + i * nodes];
    self->corrected_slope[i] += slope;
  }
  return total;
}

/* Each term counts a row's own E e_n, which belongs in the sum only once. */
static double remove_repeats(const gkl_effects *self, double repeats) {
  const size_t rows = self->block->design.rows;
  const sweep at = run_sweep(self, gkl_zeros(self->form->context, rows, 1), 1, 0);
  double total = 0;
  for (size_t i = 0; i < rows; i++) {
    if (!(frequency_of(self, i) > 0)) continue;
    total -= repeats * frequency_of(self, i) * at.value[i];
    self->corrected_slope[i] -= repeats * at.slope[i];
  }
  return total;
}

static void find_shift(const gkl_effects *self) {
  gkl_form *form = self->form;
  const gkl_design *design = &self->block->design;
  double *gradient = gkl_zeros(form->context, design->cols, 1), total = 0;
  for (size_t i = 0; i < design->rows; i++) {
    const double slope = frequency_of(self, i) * self->corrected_slope[i];
    total += slope;
    for (size_t e = design->row_start[i]; e < design->row_start[i + 1]; e++)
      gradient[design->col_index[e]] += slope * design->nonzero[e];
  }
  if (design->centre) gkl_axpy(design->cols, -total, design->centre, gradient);
  form->solve(form, gradient, self->shapes.shift);
}

gkl_effect_shapes gkl_correct_effects(gkl_effects *self, const gkl_loop *loop) {
  gkl_context *context = self->form->context;
  const gkl_model *model = self->form->model;
  const gkl_design *design = &self->block->design;
  const double *mean = gkl_loop_status_of(loop).state;
  self->variance = model->site_variances;
  for_chunks(
      self, 1, find_parabolas,
      &(marginals){self, mean, design->centre ? -gkl_dot(model->size, design->centre, mean) : 0});
  memset(self->corrected_slope, 0, design->rows * sizeof(double));
  const gkl_mark mark = gkl_mark_now(context);
  double gain = model->group_count > 1 ? remove_repeats(self, (double)model->group_count - 1) : 0;
  for (size_t g = 0; g < model->group_count; g++) {
    gain += correct_term(self, &self->terms[g]);
    gkl_release(context, mark);
  }
  find_shift(self);
  gkl_release(context, mark);
  const double *shift = self->shapes.shift;
  self->shapes.log_evidence = isfinite(gain + gkl_dot(model->size, shift, shift)) ? gain : NAN;
  return self->shapes;
}
