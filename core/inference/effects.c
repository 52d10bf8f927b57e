#include "inference/effects.h"
#include "inference/site_ratios.h"
#include "linalg/blas.h"
#include "special/extremes.h"

/* The ratios that are held at once. More sites than that are swept twice, in batches. */
enum { MOST_RATIOS = 1 << 26 };

struct gkl_effects {
  gkl_form *form;
  gkl_row_sites sites;
  gkl_level_sums *terms;
  gkl_effect_shapes shapes;
  double *slope; /* of log e_n in each predictor, under the corrected posterior */
  float *ratios; /* kept between calls, since fresh pages cost as much as filling them */
};

gkl_effects *gkl_new_effects(gkl_form *form) {
  gkl_context *context = form->context;
  const gkl_model *model = form->model;
  const gkl_likelihood *likelihood = &model->blocks->likelihood;
  if (model->group_count == 0 || likelihood->is_gaussian || likelihood->has_kink) return NULL;
  gkl_effects *self = gkl_alloc(context, 1, sizeof *self);
  *self = (gkl_effects){form, gkl_row_sites_of(model->blocks),
                        .terms = gkl_alloc(context, model->group_count, sizeof(gkl_level_sums))};
  self->slope = gkl_doubles(context, self->sites.count, self->sites.predictors);
  const size_t most = self->sites.count * (1 + self->sites.predictors) * GKL_MOST_LEVEL_NODES;
  self->ratios = gkl_alloc(context, most < MOST_RATIOS ? most : MOST_RATIOS, sizeof(float));
  self->shapes =
      (gkl_effect_shapes){0, gkl_zeros(context, model->size, 1), gkl_zeros(context, model->size, 1),
                          gkl_alloc(context, model->term_count, sizeof(double *))};
  for (size_t t = 0; t < model->term_count; t++) self->shapes.excess[t] = NULL;
  for (size_t g = 0; g < model->group_count; g++) {
    self->terms[g] = gkl_new_level_sums(context, model, &self->sites, &model->groups[g]);
    const gkl_prior_term *prior = self->terms[g].prior;
    self->shapes.excess[prior - model->terms] = gkl_zeros(context, prior->precision.count, 1);
  }
  return self;
}

typedef struct {
  double log_mass; /* less half the squared length of the mean */
  double mean[GKL_MOST_SUMS], covariance[GKL_MOST_SUMS][GKL_MOST_SUMS];
} level_moments;

/* Turns a level's log ratios at the nodes into probabilities. */
GKL_INLINE level_moments weigh_level(const gkl_nested_rule *rule, const double *log_normal,
                                     double *p) {
  const size_t nodes = rule->nodes;
  double top = -INFINITY, mass = 0;
  for (size_t k = 0; k < nodes; k++) top = gkl_max(p[k] += log_normal[k], top);
#pragma omp simd
  for (size_t k = 0; k < nodes; k++) p[k] = gkl_exp_finite(p[k] - top);
  for (size_t k = 0; k < nodes; k++) mass += p[k];
  for (size_t k = 0; k < nodes; k++) p[k] *= 1 / mass;
  level_moments self = {.log_mass = top + gkl_log(mass)};
  for (size_t s = 0; s < rule->sums; s++) {
    const double *t = rule->t + s * nodes;
    for (size_t k = 0; k < nodes; k++) self.mean[s] += p[k] * t[k];
    self.log_mass -= 0.5 * self.mean[s] * self.mean[s];
    for (size_t r = 0; r <= s; r++) {
      double sum = -self.mean[s] * self.mean[r];
      for (size_t k = 0; k < nodes; k++) sum += p[k] * t[k] * rule->t[k + r * nodes];
      self.covariance[s][r] = self.covariance[r][s] = sum;
    }
  }
  return self;
}

/* Given t, an effect is normal, with a mean that is linear in t. */
GKL_INLINE void shape_level(const gkl_effects *self, const gkl_level_sums *term,
                            const gkl_nested_rule *rule, size_t level, const double *loading,
                            const double *p, const level_moments moments[2]) {
  const gkl_entries *entries = &term->prior->precision;
  const size_t width = term->layout->width, first = term->layout->first + level * width;
  const size_t each = gkl_pair_count(width);
  double *excess = self->shapes.excess[term->prior - self->form->model->terms];
  for (size_t e = level * each; e < (level + 1) * each; e++) {
    excess[e] = 0;
    for (size_t s = 0; s < rule->sums; s++)
      for (size_t r = 0; r < rule->sums; r++)
        excess[e] += (moments[0].covariance[s][r] - moments[1].covariance[s][r]) *
                     loading[entries->row[e] - first + s * width] *
                     loading[entries->column[e] - first + r * width];
  }
  for (size_t j = 0; j < width; j++) {
    double cumulant = 0;
    for (size_t k = 0; k < rule->nodes; k++) {
      double gap = 0;
      for (size_t s = 0; s < rule->sums; s++)
        gap += loading[j + s * width] * (rule->t[k + s * rule->nodes] - moments->mean[s]);
      cumulant += p[k] * gap * gap * gap;
    }
    self->shapes.cumulant[first + j] = cumulant;
  }
}

/* Returns sum log E prod_n E(e_n | t). What the rule makes of a normal is its own error. */
GKL_CLONES static double weigh_levels(const gkl_effects *self, const gkl_level_sums *term,
                                      const gkl_nested_rule *rule, const double *loading,
                                      double *p) {
  double log_normal[GKL_MOST_LEVEL_NODES] = {0}, normal[GKL_MOST_LEVEL_NODES] = {0}, total = 0;
  for (size_t s = 0; s < rule->sums; s++)
    for (size_t k = 0; k < rule->nodes; k++)
      log_normal[k] -= 0.5 * rule->t[k + s * rule->nodes] * rule->t[k + s * rule->nodes];
  level_moments moments[2];
  moments[1] = weigh_level(rule, log_normal, normal);
  for (size_t l = 0; l < term->layout->levels; l++, p += rule->nodes) {
    moments[0] = weigh_level(rule, log_normal, p);
    total += moments[0].log_mass - moments[1].log_mass;
    shape_level(self, term, rule, l, loading + l * term->count * term->layout->width, p, moments);
  }
  return total;
}

GKL_CLONES static void add_values(const gkl_effects *self, const size_t *level, size_t nodes,
                                  size_t first, size_t count, const float *ratios, double *p) {
  for (size_t i = first; i < first + count; i++, ratios += nodes * (1 + self->sites.predictors)) {
    const double frequency = gkl_site_frequency(&self->sites, i);
    double *sums = p + level[i] * nodes;
    if (!(frequency > 0)) continue;
#pragma omp simd
    for (size_t k = 0; k < nodes; k++) sums[k] += frequency * ratios[k];
  }
}

GKL_CLONES static void add_slopes(const gkl_effects *self, const size_t *level, size_t nodes,
                                  size_t first, size_t count, const float *ratios,
                                  const double *p) {
  const size_t predictors = self->sites.predictors;
  for (size_t i = first; i < first + count; i++, ratios += nodes * (1 + predictors))
    for (size_t a = 0; a < predictors; a++) {
      const double *weight = p + level[i] * nodes;
      double slope = 0;
      for (size_t k = 0; k < nodes; k++) slope += weight[k] * ratios[k + (1 + a) * nodes];
      self->slope[i + a * self->sites.count] += slope;
    }
}

static double correct_term(const gkl_effects *self, const gkl_parabolas *parabolas,
                           const gkl_level_sums *term) {
  gkl_context *context = self->form->context;
  const gkl_loadings loadings = gkl_find_loadings(self->form, &self->sites, term);
  const gkl_nested_rule rule = gkl_choose_nested_rule(parabolas, term->count, loadings.of_sites);
  const size_t sites = self->sites.count, each = rule.nodes * (1 + self->sites.predictors);
  const size_t batch = MOST_RATIOS / each < sites ? MOST_RATIOS / each : sites;
  float *ratios = self->ratios;
  double *p = gkl_zeros(context, rule.nodes, term->layout->levels), total = 0;
  for (int pass = 0; pass < 2; pass++) {
    for (size_t first = 0; first < sites; first += batch) {
      const size_t count = sites - first < batch ? sites - first : batch;
      if (pass == 0 || batch < sites) gkl_find_ratios(parabolas, &rule, first, count, ratios);
      if (pass == 0)
        add_values(self, term->level, rule.nodes, first, count, ratios, p);
      else
        add_slopes(self, term->level, rule.nodes, first, count, ratios, p);
    }
    if (pass == 0) total = weigh_levels(self, term, &rule, loadings.of_effects, p);
  }
  return total;
}

/* Each term counts a row's own E e_n, which belongs in the sum only once. */
static double remove_repeats(const gkl_effects *self, const gkl_parabolas *parabolas,
                             double repeats) {
  const size_t count = self->sites.count, predictors = self->sites.predictors;
  const gkl_nested_rule rule = gkl_choose_nested_rule(parabolas, 0, NULL);
  float *ratio = gkl_alloc(self->form->context, count * (1 + predictors), sizeof *ratio);
  gkl_find_ratios(parabolas, &rule, 0, count, ratio);
  double total = 0;
  for (size_t i = 0; i < count; i++, ratio += 1 + predictors) {
    double value = *ratio;
    for (size_t a = 0; a < predictors; a++) {
      self->slope[i + a * count] -= repeats * ratio[1 + a];
      for (size_t b = 0; b <= a; b++)
        value -= (a == b ? 0.5 : 1) * ratio[1 + a] * ratio[1 + b] *
                 parabolas->marginals.covariance[i + gkl_pair_at(a, b) * count];
    }
    total -= repeats * gkl_times(gkl_site_frequency(&self->sites, i), value);
  }
  return total;
}

/* Returns half its squared length. The levels all move the population's coefficients, so that takes
 * the place of their own such terms in the evidence. */
static double find_shift(const gkl_effects *self) {
  gkl_form *form = self->form;
  const gkl_row_sites *sites = &self->sites;
  const gkl_design *design = &sites->block->design;
  double *gradient = gkl_zeros(form->context, design->cols, 1), total = 0;
  for (size_t i = 0; i < sites->count; i++)
    for (size_t a = 0; a < sites->predictors; a++) {
      const double slope =
          gkl_times(gkl_site_frequency(sites, i), self->slope[i + a * sites->count]);
      const size_t *start = design->row_start + gkl_design_row(sites, i, a);
      total += slope;
      for (size_t e = start[0]; e < start[1]; e++)
        gradient[design->col_index[e]] += slope * design->nonzero[e];
    }
  if (design->centre) gkl_axpy(design->cols, -total, design->centre, gradient);
  form->solve(form, gradient, self->shapes.shift);
  return 0.5 * gkl_dot(design->cols, gradient, self->shapes.shift);
}

gkl_effect_shapes gkl_correct_effects(gkl_effects *self, const gkl_loop *loop) {
  gkl_context *context = self->form->context;
  const gkl_model *model = self->form->model;
  const gkl_mark start = gkl_mark_now(context);
  const gkl_parabolas parabolas =
      gkl_find_parabolas(context, &self->sites,
                         gkl_row_marginals(context, &self->sites, gkl_loop_status_of(loop).state,
                                           model->site_variances));
  gkl_fill(self->slope, self->sites.count * self->sites.predictors, 0);
  const gkl_mark mark = gkl_mark_now(context);
  const double repeats = (double)model->group_count - 1;
  double gain = repeats > 0 ? remove_repeats(self, &parabolas, repeats) : 0;
  for (size_t g = 0; g < model->group_count; g++) {
    gkl_release(context, mark);
    gain += correct_term(self, &parabolas, &self->terms[g]);
  }
  gain += find_shift(self);
  gkl_release(context, start);
  self->shapes.log_evidence = isfinite(gain) ? gain : NAN;
  return self->shapes;
}
