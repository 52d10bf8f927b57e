#include "predict/quantile_search.h"
#include "predict/large_counts.h"
#include "predict/noise.h"
#include "special/normal.h"

#include <gsl/gsl_cdf.h>

enum { LANES = GKL_COUNT_LANES, MOST_INTERVALS = 60, MOST_STEPS = 300, SECANT_STEPS = 8 };

/* Each rule integrates the cdf to about 1e-6 while the sd of eta is below `reach` times the scale
 * on which the cdf changes. The first two are Gauss-Hermite rules, and the rest take equal steps.
 */
static const struct {
  size_t count;
  double reach;
} RULES[GKL_CDF_RULES] = {{3, 0.12}, {8, 0.55}, {16, 1.1},
                          {32, 2.3}, {64, 4.6}, {GKL_MOST_POINTS, 9}};
enum { HERMITE_RULES = 2 };
static const double RULE_RANGE = 5.6;

/* Every continuous family adds noise to eta on the scale of its link. This is about its size. */
double gkl_noise_scale(const gkl_likelihood *likelihood) {
  return likelihood->link_kind == GKL_LINK_LOG ? 1 / sqrt(likelihood->aux) : likelihood->aux;
}

double gkl_noise_steepness(const gkl_likelihood *likelihood) {
  const double noise = gkl_noise_scale(likelihood);
  return likelihood->link_kind == GKL_LINK_LOG ? 1.5 * gkl_max(1, 1 / noise)
                                               : 1.5 / noise / gkl_min(1, likelihood->shape);
}

static double noise_cdf(const gkl_likelihood *likelihood, double noise) {
  return gkl_site_cdf(likelihood, likelihood->link_kind == GKL_LINK_LOG ? exp(noise) : noise, 0, 1);
}

/* A table is even in u = noise / (3 scale + |noise|), which runs from -1 to 1. */
void gkl_tabulate_noise(const gkl_likelihood *likelihood, double *table) {
  for (int i = 0; i < GKL_NOISE_POINTS; i++) {
    const double u = 2.0 * i / (GKL_NOISE_POINTS - 1) - 1;
    table[i] = noise_cdf(likelihood, 3 * gkl_noise_scale(likelihood) * u / (1 - fabs(u)));
  }
}

static double look_up(const gkl_quantile_search *self, double noise) {
  const double u = noise / (3 * self->noise + fabs(noise));
  if (!self->table || !(fabs(u) < 0.97)) return noise_cdf(&self->likelihood, noise);
  const double place = 0.5 * (u + 1) * (GKL_NOISE_POINTS - 1);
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
                                             double tail, const gkl_noise_tables *tables) {
  gkl_quantile_search *self = gkl_alloc(context, 1, sizeof *self);
  *self = (gkl_quantile_search){
      marginals,
      gkl_node_likelihood(marginals, marginals->nodes / 2),
      gkl_is_discrete(&marginals->likelihood),
      tail,
      gsl_cdf_ugaussian_Qinv(tail),
      .tables = tables,
      .precision = 1,
      .workspace =
          gkl_own(context, gsl_integration_workspace_alloc(MOST_INTERVALS), free_workspace)};
  for (size_t k = 0; k < GKL_CDF_RULES; k++) fill_rule(context, k, &self->rules[k]);
  self->room = gkl_doubles(context, marginals->nodes,
                           self->is_discrete ? 3 * LANES * GKL_MOST_POINTS + GKL_NEGBIN_ROOM
                                             : GKL_SURFACE_ROOM);
  if (!self->is_discrete) self->steepness = gkl_noise_steepness(&self->typical);
  return self;
}

/* GKL_CDF_RULES if the cdf is too much like a step for any rule, or the tail is beyond their range.
 */
size_t gkl_rule_for(const gkl_quantile_search *self, double reach) {
  size_t rule = 0;
  for (size_t k = 0; k < GKL_CDF_RULES; k++) rule += (size_t) !(reach <= RULES[k].reach);
  return rule > 0 && self->tail < 1e-4 ? GKL_CDF_RULES : rule;
}

static double cdf_at_score(const gkl_quantile_search *self, double z) {
  const double eta = self->mean + self->sd * z;
  return self->is_discrete ? gkl_site_cdf(&self->likelihood, self->x, eta, self->trials)
                           : look_up(self, self->x - eta);
}

static double integrand(double z, void *self) { return gkl_normal_pdf(z) * cdf_at_score(self, z); }

void gkl_choose_node(gkl_quantile_search *self, size_t node) {
  const gkl_likelihood at_node = gkl_node_likelihood(self->marginals, node);
  self->likelihood = gkl_at_precision(&at_node, self->precision);
  self->weight = self->marginals->weight[node];
  self->noise = gkl_noise_scale(&self->likelihood);
  self->table = self->tables && self->tables->is_filled ? self->tables->cdf[node] : NULL;
}

/* `x` is a count, or a continuous response on the scale of its link. */
double gkl_node_cdf(gkl_quantile_search *self, double x, double mean, double variance) {
  self->x = x;
  self->mean = mean;
  self->sd = sqrt(variance);
  if (self->likelihood.has_kink)
    return variance > 0 ? gkl_blurred_laplace_cdf(&self->likelihood, x - mean, self->sd)
                        : noise_cdf(&self->likelihood, x - mean);
  const size_t chosen = gkl_rule_for(self, self->sd * self->steepness);
  const gkl_normal_rule *rule = self->rules + chosen;
  double total = 0, error;
  for (size_t j = 0; chosen < GKL_CDF_RULES && j < rule->count; j++)
    total += rule->weight[j] * cdf_at_score(self, rule->point[j]);
  if (chosen == GKL_CDF_RULES)
    gsl_integration_qag(&(gsl_function){integrand, self}, -8, 8, 1e-5 * self->tail / self->weight,
                        0, MOST_INTERVALS, GSL_INTEG_GAUSS21, self->workspace, &total, &error);
  return total;
}

static double predictive_cdf(gkl_quantile_search *self, double x) {
  const gkl_marginals *marginals = self->marginals;
  double total = 0;
  for (size_t k = 0, at = self->row; k < marginals->nodes; k++, at += marginals->rows) {
    gkl_choose_node(self, k);
    total += self->weight * gkl_node_cdf(self, x, marginals->mean[at], marginals->variance[at]);
  }
  return total;
}

/* The secant method on the normal score of the cdf, which is nearly a line in x. `run` is a guess
 * at the inverse of its slope, and is improved. */
double gkl_find_quantile(gkl_quantile_search *self, double side, double x, double *run) {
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
    const bool is_astray = (step > SECANT_STEPS && step % 2) || x < below - unit || x > above;
    if (is_astray && isfinite(above - below)) x = 0.5 * (below + above);
  }
  return self->is_discrete ? above : x;
}
