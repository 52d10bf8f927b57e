#include "inference/level_sums.h"
#include "base/threads.h"

/* Each costs a solve. The others' share of a sum is then left to the rule for a single row. */
enum { MOST_COLUMNS = 32 };
/* A sum with less of its variance than this left is a combination of those before it. */
static const double LEAST_SHARE = 1e-8;

static void add_site(const gkl_level_sums *self, const gkl_row_sites *sites, size_t i, size_t s) {
  const gkl_design *design = &sites->block->design;
  const gkl_predictors *joint = sites->block->predictors;
  const size_t first = self->layout->first, width = self->layout->width;
  const size_t a = joint && joint->effects.predictor ? joint->effects.predictor[first + s] : 0;
  const size_t start = design->row_start[gkl_design_row(sites, i, a)];
  size_t at = start;
  while ((size_t)design->col_index[at] < first) at++;
  self->level[i] = ((size_t)design->col_index[at] - first) / width;
  const double *z = design->nonzero + at;
  /* A row and its negative inform the same direction. */
  const double weight = gkl_site_frequency(sites, i) * (s == 0 ? copysign(1, z[0]) : z[s]);
  const size_t place = self->level[i] * self->count + s;
  double *population = self->population + place * self->columns;
  gkl_short_axpy(width, weight, z, self->own + place * width);
  if (design->centre) gkl_short_axpy(self->columns, -weight, design->centre, population);
  for (at = start; (size_t)design->col_index[at] < self->columns; at++)
    population[design->col_index[at]] += weight * design->nonzero[at];
}

gkl_level_sums gkl_new_level_sums(gkl_context *context, const gkl_model *model,
                                  const gkl_row_sites *sites, const gkl_group_layout *layout) {
  gkl_level_sums self = {layout, model->terms, gkl_alloc(context, sites->count, sizeof(size_t)),
                         .count = layout->width < GKL_MOST_SUMS ? layout->width : GKL_MOST_SUMS};
  self.columns = model->groups->first < MOST_COLUMNS ? model->groups->first : MOST_COLUMNS;
  self.own = gkl_zeros(context, layout->width, layout->levels * self.count);
  self.population = gkl_zeros(context, self.columns, layout->levels * self.count);
  while (self.prior->first != layout->first || self.prior->precision.count == 0) self.prior++;
  for (size_t i = 0; i < sites->count; i++)
    for (size_t s = 0; s < self.count; s++) add_site(&self, sites, i, s);
  return self;
}

typedef struct {
  gkl_form *form;
  const gkl_row_sites *sites;
  const gkl_level_sums *sums;
  gkl_loadings out;
  double *covariance; /* of each level's sums, by pairs */
} loader;

static void add_effects(const loader *self) {
  const gkl_level_sums *sums = self->sums;
  const gkl_row_sites *sites = self->sites;
  const gkl_entries *entries = &sums->prior->precision;
  const size_t width = sums->layout->width, count = sums->count, levels = sums->layout->levels;
  const size_t each = entries->count / levels, pairs = gkl_pair_count(count);
  double *within = gkl_doubles(self->form->context, entries->count, 1);
  self->form->covariances(self->form, sums->prior, within);
  for (size_t l = 0; l < levels; l++)
    for (size_t s = 0; s < count; s++) {
      const double *own = sums->own + l * count * width;
      double *loading = self->out.of_effects + (l * count + s) * width;
      for (size_t e = l * each; e < (l + 1) * each; e++) {
        const size_t first = sums->layout->first + l * width;
        const size_t i = entries->row[e] - first, j = entries->column[e] - first;
        loading[i] += within[e] * own[j + s * width];
        if (i != j) loading[j] += within[e] * own[i + s * width];
      }
      for (size_t r = 0; r <= s; r++)
        self->covariance[l * pairs + gkl_pair_at(s, r)] =
            gkl_short_dot(width, loading, own + r * width);
    }
  double *of_rows = gkl_doubles(self->form->context, width, sites->block->design.rows);
  self->form->effect_covariances(self->form, sums->layout, of_rows);
  double *loading = self->out.of_sites;
  for (size_t s = 0; s < count; s++)
    for (size_t a = 0; a < sites->predictors; a++)
      for (size_t i = 0; i < sites->count; i++)
        *loading++ = gkl_short_dot(width, of_rows + gkl_design_row(sites, i, a) * width,
                                   sums->own + (sums->level[i] * count + s) * width);
}

/* What population-level coefficient k brings to the levels, given its covariances. */
static void add_column(const loader *self, size_t k, const double *column) {
  const gkl_level_sums *sums = self->sums;
  const size_t width = sums->layout->width, count = sums->count, columns = sums->columns;
  for (size_t l = 0; l < sums->layout->levels; l++) {
    const double *effects = column + sums->layout->first + l * width;
    const double *weight = sums->population + l * count * columns;
    double through_effects[GKL_MOST_SUMS];
    for (size_t s = 0; s < count; s++) {
      const size_t place = (l * count + s) * width;
      through_effects[s] = gkl_short_dot(width, effects, sums->own + place);
      const double whole =
          through_effects[s] + gkl_short_dot(columns, weight + s * columns, column);
      for (size_t r = 0; r <= s; r++)
        self->covariance[l * gkl_pair_count(count) + gkl_pair_at(s, r)] +=
            weight[k + r * columns] * whole + weight[k + s * columns] * through_effects[r];
      gkl_short_axpy(width, weight[k + s * columns], effects, self->out.of_effects + place);
    }
  }
}

typedef struct {
  const loader *loader;
  const double *columns; /* of S, transposed; and last, their products with the design's centre */
} site_sweep;

enum { PART = 1024, LANES = 4 };
typedef double lanes __attribute__((vector_size(LANES * sizeof(double)), aligned(8), may_alias));
#define LANES_AT(address) (*(const lanes *)(address))

GKL_CLONES static void add_to_sites(void *data, size_t part, int worker) {
  const site_sweep *at = data;
  const gkl_row_sites *sites = at->loader->sites;
  const gkl_level_sums *sums = at->loader->sums;
  const gkl_design *design = &sites->block->design;
  const size_t columns = sums->columns, run = sites->count * sites->predictors;
  const double *centred = at->columns + design->cols * columns;
  for (size_t i = part * PART; i < (part + 1) * PART && i < sites->count; i++)
    for (size_t a = 0; a < sites->predictors; a++) {
      const size_t *start = design->row_start + gkl_design_row(sites, i, a);
      const double *weight = sums->population + sums->level[i] * sums->count * columns;
      double sum[GKL_MOST_SUMS] = {0};
      for (size_t k = 0; k < columns; k += LANES) {
        lanes product = -LANES_AT(centred + k);
        for (size_t e = start[0]; e < start[1]; e++)
          product += design->nonzero[e] *
                     LANES_AT(at->columns + (size_t)design->col_index[e] * columns + k);
        const size_t used = columns - k < LANES ? columns - k : LANES;
        for (size_t s = 0; s < sums->count; s++)
          sum[s] += gkl_short_dot(used, weight + s * columns + k, (const double *)&product);
      }
      for (size_t s = 0; s < sums->count; s++)
        at->loader->out.of_sites[i + a * sites->count + s * run] += sum[s];
    }
  (void)worker;
}

static void add_population(const loader *self) {
  gkl_form *form = self->form;
  const gkl_design *design = &self->sites->block->design;
  const size_t size = form->model->size, columns = self->sums->columns, count = self->sites->count;
  double *unit = gkl_zeros(form->context, size, 2), *column = unit + size;
  double *transposed = gkl_zeros(form->context, columns, size + 1 + LANES);
  for (size_t k = 0; k < columns; unit[k++] = 0) {
    unit[k] = 1;
    form->solve(form, unit, column);
    add_column(self, k, column);
    for (size_t j = 0; j < size; j++) transposed[k + j * columns] = column[j];
    transposed[k + size * columns] =
        design->centre ? gkl_short_dot(size, design->centre, column) : 0;
  }
  gkl_parallel((count + PART - 1) / PART,
               gkl_threads_for((double)(design->row_start[design->rows] * columns)), add_to_sites,
               &(site_sweep){self, transposed});
}

/* A Cholesky factor, with its pivots inverted, or 0 where there is none. */
static void factor(size_t count, double *lower) {
  for (size_t s = 0; s < count; s++)
    for (size_t r = 0; r <= s; r++) {
      double *entry = lower + gkl_pair_at(s, r);
      const double left =
          *entry - gkl_short_dot(r, lower + gkl_pair_at(s, 0), lower + gkl_pair_at(r, 0));
      if (r < s)
        *entry = left * lower[gkl_pair_at(r, r)];
      else
        *entry = left > LEAST_SHARE * *entry ? 1 / sqrt(left) : 0;
    }
}

static void standardise(size_t count, const double *lower, size_t stride, double *loading) {
  for (size_t s = 0; s < count; s++) {
    for (size_t r = 0; r < s; r++)
      loading[s * stride] -= lower[gkl_pair_at(s, r)] * loading[r * stride];
    loading[s * stride] *= lower[gkl_pair_at(s, s)];
  }
}

gkl_loadings gkl_find_loadings(gkl_form *form, const gkl_row_sites *sites,
                               const gkl_level_sums *sums) {
  const size_t count = sums->count, pairs = gkl_pair_count(count), width = sums->layout->width;
  const size_t levels = sums->layout->levels, run = sites->count * sites->predictors;
  const gkl_loadings out = {gkl_zeros(form->context, width, levels * count),
                            gkl_doubles(form->context, run, count)};
  const gkl_mark mark = gkl_mark_now(form->context);
  const loader self = {form, sites, sums, out, gkl_doubles(form->context, pairs, levels)};
  add_effects(&self);
  add_population(&self);
  for (size_t l = 0; l < levels; l++) {
    factor(count, self.covariance + l * pairs);
    for (size_t j = 0; j < width; j++)
      standardise(count, self.covariance + l * pairs, width,
                  out.of_effects + l * count * width + j);
  }
  for (size_t a = 0; a < sites->predictors; a++)
    for (size_t i = 0; i < sites->count; i++)
      standardise(count, self.covariance + sums->level[i] * pairs, run,
                  out.of_sites + a * sites->count + i);
  gkl_release(form->context, mark);
  return out;
}
