#include "models/observation.h"
#include "models/count_sums.h"
#include "models/noise.h"
#include "special/normal.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_integration.h>
#include <gsl/gsl_poly.h>

enum { BLOCK = GKL_MIXTURE_BLOCK, LANES = GKL_COUNT_LANES };
enum { MOST_INTERVALS = 60, MOST_STEPS = 300, SECANT_STEPS = 8 };
enum { TABLE_POINTS = 1025, ROWS_FOR_TABLE = 64, CURVE_POINTS = 5 };

/* Each rule integrates the cdf to about 1e-6 while the sd of eta is below `reach` times the scale
 * on which the cdf changes. The first two are Gauss-Hermite rules, and the rest take equal steps.
 */
static const struct {
  size_t count;
  double reach;
} RULES[] = {{3, 0.12}, {8, 0.55}, {16, 1.1}, {32, 2.3}, {64, 4.6}, {GKL_MOST_POINTS, 9}};
enum { RULE_COUNT = sizeof RULES / sizeof *RULES, HERMITE_RULES = 2 };
static const double RULE_RANGE = 5.6;

struct gkl_quantile_search {
  const gkl_marginals *marginals;
  gkl_likelihood typical; /* at the middle node */
  bool is_discrete;
  double tail, score;
  gkl_normal_rule rules[RULE_COUNT];
  gsl_integration_workspace *workspace;
  double *room;   /* for sums of counts */
  double *tables; /* of continuous noise, per node; NULL if there are too few rows to repay them */
  /* With one node a continuous quantile is the mean plus a smooth function of the variance. These
   * are its polynomials in variance / curve_end; curve_end is 0 until they are made. */
  double curves[2][CURVE_POINTS], curve_end;
  /* The row at hand. */
  size_t row;
  double trials, steepness;
  /* The integrand at hand. */
  gkl_likelihood likelihood;
  const double *table;
  double x, mean, sd, noise;
};

/* Every continuous family adds noise to eta on the scale of its link. This is about its size. */
static double noise_scale(const gkl_likelihood *likelihood) {
  return likelihood->link_kind == GKL_LINK_LOG ? 1 / sqrt(likelihood->aux) : likelihood->aux;
}

static double noise_cdf(const gkl_likelihood *likelihood, double noise) {
  return gkl_site_cdf(likelihood, likelihood->link_kind == GKL_LINK_LOG ? exp(noise) : noise, 0, 1);
}

/* A table is even in u = noise / (3 scale + |noise|), which runs from -1 to 1. */
static void fill_table(const gkl_likelihood *likelihood, double *table) {
  for (int i = 0; i < TABLE_POINTS; i++) {
    const double u = 2.0 * i / (TABLE_POINTS - 1) - 1;
    table[i] = noise_cdf(likelihood, 3 * noise_scale(likelihood) * u / (1 - fabs(u)));
  }
}

static double look_up(const gkl_quantile_search *self, double noise) {
  const double u = noise / (3 * self->noise + fabs(noise));
  if (!self->table || !(fabs(u) < 0.97)) return noise_cdf(&self->likelihood, noise);
  const double place = 0.5 * (u + 1) * (TABLE_POINTS - 1);
  const int cell = (int)place;
  const double t = place - cell, *p = self->table + cell - 1;
  const double bend = (p[0] - 2 * p[1] + p[2]) * (2 - t) + (p[1] - 2 * p[2] + p[3]) * (1 + t);
  return p[1] + t * (p[2] - p[1] + (t - 1) * (1.0 / 6) * bend);
}

static void free_workspace(void *workspace) { gsl_integration_workspace_free(workspace); }
static void free_rule(void *rule) { gsl_integration_fixed_free(rule); }

static void fill_rule(gkl_context *context, size_t k, gkl_normal_rule *rule) {
  const size_t count = rule->count = RULES[k].count;
  const gsl_integration_fixed_workspace *hermite = NULL;
  if (k < HERMITE_RULES)
    hermite = gkl_own(
        context, gsl_integration_fixed_alloc(gsl_integration_fixed_hermite, count, 0, 0.5, 0, 0),
        free_rule);
  double total = 0;
  for (size_t j = 0; j < count; j++) {
    const double even = RULE_RANGE * ((double)(2 * j + 1) / (double)count - 1);
    rule->point[j] = hermite ? gsl_integration_fixed_nodes(hermite)[j] : even;
    rule->weight[j] = hermite ? gsl_integration_fixed_weights(hermite)[j] : gkl_normal_pdf(even);
    total += rule->weight[j];
  }
  for (size_t j = 0; j < count; j++) rule->weight[j] /= total;
}

gkl_quantile_search *gkl_new_quantile_search(gkl_context *context, const gkl_marginals *marginals,
                                             double tail) {
  gkl_quantile_search *self = gkl_alloc(context, 1, sizeof *self);
  *self = (gkl_quantile_search){
      marginals,
      gkl_node_likelihood(marginals, marginals->nodes / 2),
      gkl_is_discrete(&marginals->likelihood),
      tail,
      gsl_cdf_ugaussian_Qinv(tail),
      .workspace =
          gkl_own(context, gsl_integration_workspace_alloc(MOST_INTERVALS), free_workspace)};
  for (size_t k = 0; k < RULE_COUNT; k++) fill_rule(context, k, &self->rules[k]);
  if (self->is_discrete)
    self->room = gkl_doubles(context, marginals->nodes, (size_t)3 * LANES * GKL_MOST_POINTS);
  if (self->is_discrete || marginals->rows < ROWS_FOR_TABLE) return self;
  self->tables = gkl_doubles(context, marginals->nodes, TABLE_POINTS);
  for (size_t k = 0; k < marginals->nodes; k++) {
    const gkl_likelihood likelihood = gkl_node_likelihood(marginals, k);
    fill_table(&likelihood, self->tables + k * TABLE_POINTS);
  }
  return self;
}

/* RULE_COUNT if the cdf is too much like a step for any rule, or the tail is beyond their range. */
static size_t rule_for(const gkl_quantile_search *self, double reach) {
  size_t rule = 0;
  for (size_t k = 0; k < RULE_COUNT; k++) rule += (size_t) !(reach <= RULES[k].reach);
  return rule > 0 && self->tail < 1e-4 ? RULE_COUNT : rule;
}

static double cdf_at_score(const gkl_quantile_search *self, double z) {
  const double eta = self->mean + self->sd * z;
  return self->is_discrete ? gkl_site_cdf(&self->likelihood, self->x, eta, self->trials)
                           : look_up(self, self->x - eta);
}

static double integrand(double z, void *self) { return gkl_normal_pdf(z) * cdf_at_score(self, z); }

/* `x` is a count, or a continuous response on the scale of its link. */
static double predictive_cdf(gkl_quantile_search *self, double x) {
  const gkl_marginals *marginals = self->marginals;
  double total = 0;
  self->x = x;
  for (size_t k = 0; k < marginals->nodes; k++) {
    self->likelihood = gkl_node_likelihood(marginals, k);
    self->mean = marginals->mean[self->row + k * marginals->rows];
    self->sd = sqrt(marginals->variance[self->row + k * marginals->rows]);
    self->noise = noise_scale(&self->likelihood);
    self->table = self->tables ? self->tables + k * TABLE_POINTS : NULL;
    const size_t chosen = rule_for(self, self->sd * self->steepness);
    const gkl_normal_rule *rule = self->rules + chosen;
    double part = 0, error;
    for (size_t j = 0; chosen < RULE_COUNT && j < rule->count; j++)
      part += rule->weight[j] * cdf_at_score(self, rule->point[j]);
    if (chosen == RULE_COUNT)
      gsl_integration_qag(&(gsl_function){integrand, self}, -8, 8,
                          1e-5 * self->tail / marginals->weight[k], 0, MOST_INTERVALS,
                          GSL_INTEG_GAUSS21, self->workspace, &part, &error);
    total += marginals->weight[k] * part;
  }
  return total;
}

/* The secant method on the normal score of the cdf, which is nearly a line in x. `run` is a guess
 * at the inverse of its slope, and is improved. */
static double find_quantile(gkl_quantile_search *self, double side, double x, double *run) {
  const double probability = side < 0 ? self->tail : 1 - self->tail, unit = self->is_discrete;
  double below = self->is_discrete ? -1 : -INFINITY, last_x = NAN, last_gap = NAN;
  double above = self->typical.link_kind == GKL_LINK_BINARY ? self->trials : INFINITY;
  for (int step = 0; step < MOST_STEPS && isfinite(x); step++) {
    if (self->is_discrete && above - below <= 1 + 1e-12 * below) break;
    if (self->is_discrete) x = gkl_max(below + 1, gkl_min(ceil(x), above - 1));
    const double cdf = predictive_cdf(self, x);
    *(cdf < probability ? &below : &above) = x;
    const double gap =
        gsl_cdf_ugaussian_Pinv(gkl_max(1e-15, gkl_min(cdf, 1 - 1e-15))) - side * self->score;
    const double secant = (x - last_x) / (gap - last_gap);
    if (step > 0) *run = secant > 0 ? gkl_min(secant, 8 * *run) : 8 * *run;
    const bool is_close = fabs(gap * (step > 0 ? gkl_min(fabs(last_gap), 1) : 1)) < 1e-6;
    last_x = x;
    last_gap = gap;
    x -= gap * *run;
    if (!self->is_discrete && (is_close || above - below <= 1e-14 * fabs(x))) break;
    const bool is_astray = step > SECANT_STEPS ? step % 2 : x < below - unit || x > above;
    if (is_astray && isfinite(above - below)) x = 0.5 * (below + above);
  }
  return self->is_discrete ? above : x;
}

typedef struct {
  size_t first, count;
  const double *trials;
  double *bounds[2];
  double centre[BLOCK], sd[BLOCK]; /* of eta, over all nodes */
  bool is_wanted[BLOCK];
} block;

static void fit_curves(gkl_quantile_search *self, double noise) {
  const gkl_marginals *rows = self->marginals;
  const double mean = 0, end = pow(0.4 / self->steepness, 2);
  double variance, places[CURVE_POINTS], values[CURVE_POINTS], differences[CURVE_POINTS];
  const gkl_marginals probe = {rows->likelihood, 1, 1, rows->weight, rows->aux, &mean, &variance};
  self->marginals = &probe;
  self->row = 0;
  for (int k = 0; k < 2; k++) {
    for (int j = 0; j < CURVE_POINTS; j++) {
      double run = noise;
      places[j] = 0.5 - 0.5 * cos(acos(-1) * j / (CURVE_POINTS - 1));
      variance = end * places[j];
      values[j] = find_quantile(self, 2 * k - 1, (2 * k - 1) * self->score * noise, &run);
    }
    gsl_poly_dd_init(differences, places, values, CURVE_POINTS);
    gsl_poly_dd_taylor(self->curves[k], 0, differences, places, CURVE_POINTS, values);
  }
  self->marginals = rows;
  self->curve_end = end;
}

/* Standardised, one row's quantiles are a close start for the next row's. */
static void bound_continuous(gkl_quantile_search *self, const block *at) {
  const gkl_likelihood *typical = &self->typical;
  const double noise = noise_scale(typical);
  self->steepness = typical->link_kind == GKL_LINK_LOG ? 1.5 * gkl_max(1, 1 / noise)
                    : typical->has_kink                ? 4 / noise
                                                       : 1.5 / noise / gkl_min(1, typical->shape);
  /* Near a kink the curves are not smooth, and it lies near a bound unless the tails are thin. */
  const bool is_smooth =
      !typical->has_kink || 3 * self->tail < gkl_min(typical->shape, 1 - typical->shape);
  if (self->tables && self->marginals->nodes == 1 && is_smooth && self->curve_end == 0)
    fit_curves(self, noise);
  for (int k = 0; k < 2; k++) {
    double score = (2 * k - 1) * self->score, standard_run = 1;
    for (size_t i = 0; i < at->count; i++) {
      const double variance = at->sd[i] * at->sd[i];
      at->bounds[k][i] = at->centre[i] + gkl_polynomial(self->curves[k], CURVE_POINTS - 1,
                                                        variance / self->curve_end);
      if (!at->is_wanted[i] || variance < self->curve_end) continue;
      const double spread = hypot(at->sd[i], 1.2 * noise);
      double run = standard_run * spread;
      self->row = at->first + i;
      at->bounds[k][i] = find_quantile(self, 2 * k - 1, at->centre[i] + score * spread, &run);
      if (!isfinite(at->bounds[k][i])) continue;
      score = (at->bounds[k][i] - at->centre[i]) / spread;
      standard_run = run / spread;
    }
    gkl_inverse_link(typical, at->count, at->bounds[k], at->bounds[k]);
  }
}

static void sum_rows(const gkl_quantile_search *self, const block *at, size_t rule,
                     const size_t *rows, size_t count) {
  for (size_t done = 0; done < count; done += LANES) {
    gkl_count_lanes lanes;
    for (size_t l = 0; l < LANES; l++) {
      const size_t i = rows[done + l < count ? done + l : done];
      lanes.row[l] = at->first + i;
      lanes.trials[l] = at->trials[i];
    }
    gkl_sum_counts(self->marginals, &self->rules[rule], self->tail, self->room, &lanes);
    for (size_t l = 0; l < LANES; l++) {
      at->bounds[0][lanes.row[l] - at->first] = lanes.lower[l];
      at->bounds[1][lanes.row[l] - at->first] = lanes.upper[l];
    }
  }
}

/* Small counts are summed, in groups that share a rule. The rest are searched for. */
static void bound_counts(gkl_quantile_search *self, const block *at) {
  const bool is_binomial = self->typical.link_kind == GKL_LINK_BINARY;
  const gkl_noise noise = gkl_noise_of(&self->typical);
  double mu[2][BLOCK], steepness[BLOCK];
  for (int k = 0; k < 2; k++) {
    for (size_t i = 0; i < at->count; i++)
      mu[k][i] = at->centre[i] + (2 * k - 1) * self->score * at->sd[i];
    gkl_inverse_link(&self->typical, at->count, mu[k], mu[k]);
  }
#pragma omp simd
  for (size_t i = 0; i < at->count; i++)
    steepness[i] = sqrt(1 + (is_binomial ? at->trials[i] : 1 / (1 / mu[1][i] + noise.square)));
  size_t groups[RULE_COUNT][BLOCK], sizes[RULE_COUNT] = {0};
  for (size_t i = 0; i < at->count; i++) {
    if (!at->is_wanted[i]) continue;
    const size_t rule = rule_for(self, at->sd[i] * steepness[i]);
    at->bounds[1][i] = NAN;
    if (rule < RULE_COUNT && at->trials[i] * mu[1][i] < GKL_LONGEST_SUM)
      groups[rule][sizes[rule]++] = i;
  }
  for (size_t rule = 0; rule < RULE_COUNT; rule++)
    sum_rows(self, at, rule, groups[rule], sizes[rule]);
  for (size_t i = 0; i < at->count; i++) {
    if (!isnan(at->bounds[1][i])) continue;
    self->row = at->first + i;
    self->trials = at->trials[i];
    self->steepness = steepness[i];
    for (int k = 0; k < 2; k++) {
      const double mean = at->trials[i] * mu[k][i];
      const double sd = sqrt(mean * (noise.linear + noise.square * mu[k][i]));
      double run = 1 + sd + mean * gkl_min(at->sd[i], 1);
      at->bounds[k][i] = find_quantile(self, 2 * k - 1, mean + (2 * k - 1) * sd, &run);
    }
  }
}

void gkl_observation_bounds(gkl_quantile_search *self, size_t first, const gkl_normal_mixtures *eta,
                            const double *trials, double *lower, double *upper) {
  const bool is_binomial = self->typical.link_kind == GKL_LINK_BINARY;
  block at = {first, eta->count, trials, .bounds = {lower, upper}};
  bool has_work = false;
  for (size_t i = 0; i < at.count; i++) {
    const double size = self->marginals->mean[first + i] + self->marginals->variance[first + i];
    at.is_wanted[i] = isfinite(size) && !(is_binomial && trials[i] == 1);
    has_work |= at.is_wanted[i];
  }
  if (!has_work) return;
  gkl_mixture_moments(eta, at.centre, at.sd);
#pragma omp simd
  for (size_t i = 0; i < at.count; i++) at.sd[i] = sqrt(at.sd[i]);
  (self->is_discrete ? bound_counts : bound_continuous)(self, &at);
}
