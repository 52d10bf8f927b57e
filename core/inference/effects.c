#include "inference/effects.h"
#include "base/threads.h"
#include "linalg/blas.h"
#include "quadrature/quadrature.h"
#include "special/extremes.h"

#include <gsl/gsl_math.h>

enum { CHUNK = 256, MOST_NODES = 41, MOST_COLUMNS = 32 };

/* Bounds that keep a site's logarithm within single precision, and its ratios within double. */
static const double VAST = 1e30, MOST_RISE = 300;
static const double MOST_MISSED = 0.05; /* in nats, over all the rows */

/* The trapezoid rule for a standardised t, and the rule for eta given t. */
typedef struct {
  size_t nodes;
  double spacing;
  const gkl_nodes *inner;
} nested_rule;

typedef struct {
  const gkl_group_layout *layout;
  const gkl_prior_term *prior;
  size_t *level; /* of each row */
  /* For each level, the sum of its rows: t is the product of w with it. Only the level's own
   * effects and the first `columns` of the population are kept. */
  double *direction, *population;
  size_t columns;
} term;

struct gkl_effects {
  gkl_form *form;
  const gkl_block *block;
  term *terms;
  gkl_effect_shapes shapes;
  double *eta, *slope, *curvature, *value; /* of each row's parabola, about its mean */
  double *corrected_slope, *spare;
  const double *variance;
};

/* One sum over the rows. Single precision halves the memory, and these are small differences. */
typedef struct {
  const gkl_effects *effects;
  const double *loading; /* each row's covariance with its standardised t */
  nested_rule rule;
  float *value, *slope; /* log E(e_n | t) and its slope in eta; nodes by rows */
} sweep;

static double node_at(nested_rule rule, size_t k) {
  return rule.spacing * ((double)k - 0.5 * (double)(rule.nodes - 1));
}

static term new_term(gkl_context *context, const gkl_model *model, const gkl_group_layout *layout) {
  const gkl_design *design = &model->blocks->design;
  const size_t width = layout->width, size = layout->levels * width;
  term self = {layout, model->terms, gkl_alloc(context, design->rows, sizeof(size_t)),
               .direction = gkl_zeros(context, size, 1)};
  self.columns = model->groups->first < MOST_COLUMNS ? model->groups->first : MOST_COLUMNS;
  self.population = gkl_zeros(context, self.columns, layout->levels);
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
    double *sum = self.population + self.level[i] * self.columns;
    if (design->centre) gkl_axpy(self.columns, -weight, design->centre, sum);
    for (at = design->row_start[i]; (size_t)design->col_index[at] < self.columns; at++)
      sum[design->col_index[at]] += weight * design->nonzero[at];
  }
  return self;
}

gkl_effects *gkl_new_effects(gkl_form *form) {
  gkl_context *context = form->context;
  const gkl_model *model = form->model;
  const gkl_block *block = model->blocks;
  if (model->group_count == 0 || block->likelihood.is_gaussian || block->predictors ||
      block->likelihood.has_kink)
    return NULL;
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
                        sites + 4 * rows,
                        .spare = gkl_doubles(context, size + rows, 1)};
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

/* KL's parabola has the site's expected value, slope and curvature. */
static void find_parabolas(void *data, size_t chunk, int worker) {
  const gkl_effects *self = data;
  const gkl_block *block = self->block;
  const size_t first = chunk * CHUNK, count = chunk_size(self, first);
  gkl_site_expected(
      &block->likelihood, gkl_response_rows(block->response, first, count), self->eta + first,
      self->variance + first,
      (gkl_site_terms){self->value + first, self->slope + first, self->curvature + first});
  for (size_t i = first; i < first + count; i++)
    self->value[i] += 0.5 * self->curvature[i] * self->variance[i];
  (void)worker;
}

/* Given t, eta is normal, and e_n is so flat that a few Gauss-Hermite nodes do. */
GKL_CLONES static void condition_on_nodes(void *data, size_t chunk, int worker) {
  const sweep *at = data;
  const gkl_effects *self = at->effects;
  const gkl_nodes *inner = at->rule.inner;
  const size_t first = chunk * CHUNK, count = chunk_size(self, first), nodes = at->rule.nodes;
  const gkl_response rows = gkl_response_rows(self->block->response, first, count);
  const double *b = at->loading + first, *c = self->curvature + first, *eta = self->eta + first;
  const double *slope = self->slope + first, *value = self->value + first;
  double sd[CHUNK], x[CHUNK], site[3][CHUNK], top[CHUNK], mass[CHUNK], moment[CHUNK];
#pragma omp simd
  for (size_t i = 0; i < count; i++)
    sd[i] = sqrt(gkl_max(self->variance[first + i] - b[i] * b[i], 0));
  for (size_t k = 0; k < nodes; k++) {
    const double t = node_at(at->rule, k);
    for (size_t m = 0; m < inner->count; m++) {
      const size_t from_middle = (m + inner->count / 2) % inner->count;
      const double z = inner->node[from_middle], weight = inner->weight[from_middle];
#pragma omp simd
      for (size_t i = 0; i < count; i++) x[i] = eta[i] + b[i] * t + sd[i] * z;
      gkl_site_at(&self->block->likelihood, rows, x, (gkl_site_terms){site[0], site[1], site[2]});
#pragma omp simd
      for (size_t i = 0; i < count; i++) {
        const double gap = x[i] - eta[i];
        site[0][i] = gkl_max(site[0][i] - value[i] - gap * (slope[i] - 0.5 * c[i] * gap), -VAST);
        site[1][i] = gkl_clamp(site[1][i] - slope[i] + c[i] * gap, -VAST, VAST);
      }
      if (m == 0)
        for (size_t i = 0; i < count; i++) {
          top[i] = site[0][i];
          mass[i] = weight;
          moment[i] = weight * site[1][i];
        }
      else
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
          const double share = weight * gkl_exp_finite(gkl_min(site[0][i] - top[i], MOST_RISE));
          mass[i] += share;
          moment[i] += share * site[1][i];
        }
    }
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
      top[i] += gkl_log(mass[i]);
      moment[i] /= mass[i];
    }
    for (size_t i = 0; i < count; i++) {
      at->value[k + (first + i) * nodes] = (float)top[i];
      at->slope[k + (first + i) * nodes] = (float)moment[i];
    }
  }
  (void)worker;
}

static sweep run_sweep(const gkl_effects *self, const double *loading, nested_rule rule) {
  gkl_context *context = self->form->context;
  const size_t count = gkl_product(context, rule.nodes, self->block->design.rows);
  sweep at = {self, loading, rule, gkl_alloc(context, count, sizeof(float)),
              gkl_alloc(context, count, sizeof(float))};
  for_chunks(self, rule.nodes, condition_on_nodes, &at);
  return at;
}

/* Adds what population-level coefficient k brings to the variance of each t, and to its covariances
 * with the effects and the rows. */
static void add_column(const gkl_effects *self, const term *group, size_t k, double *variance,
                       double *of_rows) {
  gkl_form *form = self->form;
  const gkl_group_layout *layout = group->layout;
  const size_t size = form->model->size, width = layout->width;
  gkl_block rows = *self->block;
  rows.offset = NULL;
  double *unit = self->shapes.shift, *column = self->spare, *products = column + size;
  memset(unit, 0, size * sizeof *unit);
  unit[k] = 1;
  form->solve(form, unit, column);
  for (size_t l = 0; l < layout->levels; l++) {
    const double *sum = group->population + l * group->columns,
                 *own = column + layout->first + l * width;
    variance[l] += sum[k] * (2 * gkl_dot(width, own, group->direction + l * width) +
                             gkl_dot(group->columns, sum, column));
    gkl_axpy(width, sum[k], own, self->shapes.loading + layout->first + l * width);
  }
  gkl_sparse_predictors(&rows, column, 0, rows.design.rows, products);
  for (size_t i = 0; i < rows.design.rows; i++)
    of_rows[i] += group->population[k + group->level[i] * group->columns] * products[i];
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
  for (size_t l = 0; l < levels; l++)
    scale[l] = gkl_dot(width, loading + l * width, group->direction + l * width);
  double *of_rows = gkl_doubles(form->context, width, rows);
  form->effect_covariances(form, group->layout, of_rows);
  for (size_t i = 0; i < rows; i++)
    of_rows[i] = gkl_dot(width, of_rows + i * width, group->direction + group->level[i] * width);
  for (size_t k = 0; k < group->columns; k++) add_column(self, group, k, scale, of_rows);
  for (size_t l = 0; l < levels; l++) {
    scale[l] = scale[l] > 0 ? 1 / sqrt(scale[l]) : 0;
    for (size_t k = 0; k < width; k++) loading[l * width + k] *= scale[l];
  }
  for (size_t i = 0; i < rows; i++) of_rows[i] *= scale[group->level[i]];
  return of_rows;
}

/* A site bends within about 1.6 of eta, and the more it does so within an sd of t, the farther the
 * prior's tail reaches on its flat side. Given t, two nodes miss a term of about c v^2 / 12 a row,
 * and four are the fewest that see the square of a site's cubic term. */
static nested_rule choose_rule(const gkl_effects *self, const double *loading) {
  const size_t rows = self->block->design.rows;
  double widest = 0, missed = 0, squares = 0;
  for (size_t i = 0; i < rows; i++) {
    const double left = gsl_pow_2(self->variance[i] - loading[i] * loading[i]);
    widest = gkl_max(fabs(loading[i]), widest);
    missed += fabs(self->curvature[i]) * left / 12;
    squares += left;
  }
  const double reach = 3.8 + gkl_min(widest, 2.5);
  const double spacing = gkl_max(gkl_min(1.6 / widest, 1.1), 2 * reach / (MOST_NODES - 1));
  const size_t inner = missed < MOST_MISSED ? 2 : squares < 0.5 * (double)rows ? 4 : 8;
  return (nested_rule){1 + 2 * (size_t)(reach / spacing + 0.5), spacing,
                       gkl_short_hermite_rule(inner)};
}

static double frequency_of(const gkl_effects *self, size_t row) {
  return self->block->frequency ? self->block->frequency[row] : 1;
}

/* Turns a level's log ratios at the nodes into probabilities, and returns the log of their mean,
 * less half the square of the shift in t. */
GKL_CLONES static double weigh_level(nested_rule rule, double *p, double *excess,
                                     double *cumulant) {
  double top = -INFINITY, sums[4] = {0};
  for (size_t k = 0; k < rule.nodes; k++) {
    const double t = node_at(rule, k);
    top = gkl_max(p[k] -= 0.5 * t * t, top);
  }
#pragma omp simd
  for (size_t k = 0; k < rule.nodes; k++) p[k] = gkl_exp_finite(p[k] - top);
  for (size_t k = 0; k < rule.nodes; k++) {
    double moment = p[k];
    for (size_t n = 0; n < 4; n++, moment *= node_at(rule, k)) sums[n] += moment;
  }
  for (size_t k = 0; k < rule.nodes; k++) p[k] /= sums[0];
  const double mean = sums[1] / sums[0], variance = sums[2] / sums[0] - mean * mean;
  *excess = variance - 1;
  *cumulant = sums[3] / sums[0] - mean * (3 * variance + mean * mean);
  return top + gkl_log(sums[0] * rule.spacing * GKL_INV_SQRT_2PI) - 0.5 * mean * mean;
}

/* Adds to `corrected_slope`, and returns sum log E prod_n E(e_n | t) over the levels. */
GKL_CLONES static double correct_term(const gkl_effects *self, const term *group) {
  const gkl_group_layout *layout = group->layout;
  const size_t rows = self->block->design.rows;
  const double *loading = find_loadings(self, group);
  const nested_rule rule = choose_rule(self, loading);
  const size_t nodes = rule.nodes;
  const sweep at = run_sweep(self, loading, rule);
  double *p = gkl_zeros(self->form->context, nodes, layout->levels), total = 0;
  for (size_t i = 0; i < rows; i++) {
    const double frequency = frequency_of(self, i);
    double *sums = p + group->level[i] * nodes;
    for (size_t k = 0; frequency > 0 && k < nodes; k++)
      sums[k] += frequency * at.value[k + i * nodes];
  }
  /* What the rule makes of a normal is its own error. */
  double normal[MOST_NODES] = {0}, own_excess, excess, cumulant;
  const double own_mass = weigh_level(rule, normal, &own_excess, &cumulant);
  for (size_t l = 0; l < layout->levels; l++) {
    total += weigh_level(rule, p + l * nodes, &excess, &cumulant) - own_mass;
    for (size_t k = 0, j = layout->first + l * layout->width; k < layout->width; k++, j++) {
      self->shapes.excess[j] = excess - own_excess;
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
  const double *zeros = gkl_zeros(self->form->context, rows, 1);
  const sweep at = run_sweep(self, zeros, (nested_rule){1, 0, choose_rule(self, zeros).inner});
  double total = 0;
  for (size_t i = 0; i < rows; i++) {
    if (!(frequency_of(self, i) > 0)) continue;
    const double shift_squared = (double)at.slope[i] * at.slope[i] * self->variance[i];
    total -= repeats * frequency_of(self, i) * (at.value[i] - 0.5 * shift_squared);
    self->corrected_slope[i] -= repeats * at.slope[i];
  }
  return total;
}

/* Returns half its squared length. The levels all move the population's coefficients, so that takes
 * the place of their own such terms in the evidence. */
static double find_shift(const gkl_effects *self) {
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
  return 0.5 * gkl_dot(design->cols, gradient, self->shapes.shift);
}

gkl_effect_shapes gkl_correct_effects(gkl_effects *self, const gkl_loop *loop) {
  gkl_context *context = self->form->context;
  const gkl_model *model = self->form->model;
  const gkl_design *design = &self->block->design;
  const double *mean = gkl_loop_status_of(loop).state;
  self->variance = model->site_variances;
  gkl_sparse_predictors(self->block, mean, 0, design->rows, self->eta);
  for_chunks(self, 8, find_parabolas, self);
  memset(self->corrected_slope, 0, design->rows * sizeof(double));
  const gkl_mark mark = gkl_mark_now(context);
  double gain = model->group_count > 1 ? remove_repeats(self, (double)model->group_count - 1) : 0;
  for (size_t g = 0; g < model->group_count; g++) {
    gain += correct_term(self, &self->terms[g]);
    gkl_release(context, mark);
  }
  gain += find_shift(self);
  gkl_release(context, mark);
  self->shapes.log_evidence = isfinite(gain) ? gain : NAN;
  return self->shapes;
}
