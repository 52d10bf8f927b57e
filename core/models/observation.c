#include "models/observation.h"
#include "sites/family.h"
#include "special/normal.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_integration.h>

enum { MOST_POINTS = 32, MOST_INTERVALS = 60, MOST_STEPS = 300, SECANT_STEPS = 8 };
enum { LANES = 8, LONGEST_SUM = 2000 };

/* Gauss-Hermite rules. Each integrates the cdf to about 1e-6 while the sd of eta is below `reach`
 * times the scale on which the cdf changes. */
static const struct {
  size_t count;
  double reach;
} RULES[] = {{3, 0.12}, {LANES, 0.55}, {MOST_POINTS, 1.5}};
enum { RULE_COUNT = sizeof RULES / sizeof *RULES };

typedef struct {
  size_t count;
  double node[MOST_POINTS], weight[MOST_POINTS];
} hermite_rule;

bool gkl_is_discrete(const gkl_likelihood *likelihood) {
  return likelihood->family->support == GKL_COUNTS || likelihood->family->support == GKL_SUCCESSES;
}

gkl_noise gkl_noise_of(const gkl_likelihood *likelihood) {
  if (likelihood->link_kind == GKL_LINK_BINARY) return (gkl_noise){.linear = 1, .square = -1};
  if (likelihood->link_kind == GKL_LINK_LOG)
    return (gkl_noise){.linear = gkl_is_discrete(likelihood),
                       .square = likelihood->aux_name ? 1 / likelihood->aux : 0};
  const double variance = gkl_site_variance(likelihood, 0, 1), q = likelihood->shape;
  return (gkl_noise){likelihood->has_kink ? (1 - 2 * q) * sqrt(variance) / hypot(q, 1 - q) : 0,
                     .constant = variance};
}

struct gkl_quantile_search {
  const gkl_marginals *marginals;
  double tail, score;
  bool is_discrete;
  gsl_integration_workspace *workspace;
  double *mass, *ratio, *growth; /* per node and point */
  hermite_rule rules[RULE_COUNT];
  /* The row at hand. */
  size_t row;
  double trials, steepness;
  /* The integrand at hand. */
  gkl_likelihood likelihood;
  double y, mean, sd;
};

static void free_workspace(void *workspace) { gsl_integration_workspace_free(workspace); }

static void free_rule(void *rule) { gsl_integration_fixed_free(rule); }

static void fill_rule(gkl_context *context, size_t count, hermite_rule *rule) {
  const gsl_integration_fixed_workspace *made = gkl_own(
      context, gsl_integration_fixed_alloc(gsl_integration_fixed_hermite, count, 0, 0.5, 0, 0),
      free_rule);
  rule->count = count;
  for (size_t j = 0; j < count; j++) {
    rule->node[j] = gsl_integration_fixed_nodes(made)[j];
    rule->weight[j] = gsl_integration_fixed_weights(made)[j] * GKL_INV_SQRT_2PI;
  }
}

gkl_quantile_search *gkl_new_quantile_search(gkl_context *context, const gkl_marginals *marginals,
                                             double tail) {
  gkl_quantile_search *self = gkl_alloc(context, 1, sizeof *self);
  *self = (gkl_quantile_search){
      marginals,
      tail,
      gsl_cdf_ugaussian_Qinv(tail),
      gkl_is_discrete(&marginals->likelihood),
      gkl_own(context, gsl_integration_workspace_alloc(MOST_INTERVALS), free_workspace),
      gkl_doubles(context, marginals->nodes, MOST_POINTS),
      gkl_doubles(context, marginals->nodes, MOST_POINTS),
      gkl_doubles(context, marginals->nodes, MOST_POINTS),
      .row = 0};
  for (size_t k = 0; k < RULE_COUNT; k++) fill_rule(context, RULES[k].count, &self->rules[k]);
  return self;
}

static void choose_node(gkl_quantile_search *self, size_t node) {
  const size_t at = self->row + node * self->marginals->rows;
  self->likelihood = gkl_node_likelihood(self->marginals, node);
  self->mean = self->marginals->mean[at];
  self->sd = sqrt(self->marginals->variance[at]);
}

/* NULL if the cdf is too much like a step for any of the rules. */
static const hermite_rule *rule_for(const gkl_quantile_search *self, size_t least_points) {
  for (size_t k = 0; k < RULE_COUNT; k++)
    if (RULES[k].count >= least_points && self->sd * self->steepness <= RULES[k].reach)
      return &self->rules[k];
  return NULL;
}

static double cdf_at_score(const gkl_quantile_search *self, double z) {
  return gkl_site_cdf(&self->likelihood, self->y, self->mean + self->sd * z, self->trials);
}

static double integrand(double z, void *self) { return gkl_normal_pdf(z) * cdf_at_score(self, z); }

static double predictive_cdf(gkl_quantile_search *self, double y) {
  double total = 0;
  self->y = y;
  for (size_t k = 0; k < self->marginals->nodes; k++) {
    choose_node(self, k);
    const double weight = self->marginals->weight[k];
    const hermite_rule *rule = rule_for(self, 1);
    double part = 0, error;
    for (size_t j = 0; rule && j < rule->count; j++)
      part += rule->weight[j] * cdf_at_score(self, rule->node[j]);
    if (!rule)
      gsl_integration_qag(&(gsl_function){integrand, self}, -8, 8, 1e-5 * self->tail / weight, 0,
                          MOST_INTERVALS, GSL_INTEG_GAUSS21, self->workspace, &part, &error);
    total += weight * part;
  }
  return total;
}

/* The secant method on the normal score of the cdf, which is nearly a line in x. A count is x
 * itself, and any other response is the inverse link of x. */
static double find_quantile(gkl_quantile_search *self, double side, double x, double spread) {
  const gkl_likelihood *likelihood = &self->marginals->likelihood;
  const double probability = side < 0 ? self->tail : 1 - self->tail;
  double below = self->is_discrete ? -1 : -INFINITY, last_x = NAN, last_gap = NAN, y = x;
  double above = likelihood->link_kind == GKL_LINK_BINARY ? self->trials : INFINITY;
  for (int step = 0; step < MOST_STEPS && isfinite(x); step++) {
    if (self->is_discrete) {
      if (above - below <= 1 + 1e-12 * below) return above;
      y = x = gkl_max(below + 1, gkl_min(ceil(x), above - 1));
    } else {
      gkl_inverse_link(likelihood, 1, &x, &y);
    }
    const double cdf = predictive_cdf(self, y);
    *(cdf < probability ? &below : &above) = x;
    const double gap =
        gsl_cdf_ugaussian_Pinv(gkl_max(1e-15, gkl_min(cdf, 1 - 1e-15))) - side * self->score;
    const double secant = (x - last_x) / (gap - last_gap);
    if (step > 0) spread = secant > 0 ? gkl_min(secant, 8 * spread) : 8 * spread;
    last_x = x;
    last_gap = gap;
    x -= gap * spread;
    const bool is_close = fabs(gap) < 1e-5 || above - below <= 1e-14 * fabs(x);
    if (!self->is_discrete && is_close) break;
    const bool is_astray = step > SECANT_STEPS ? step % 2 : x < below - self->is_discrete || x > above;
    if (is_astray && isfinite(above - below)) x = 0.5 * (below + above);
  }
  if (self->is_discrete) return above;
  gkl_inverse_link(likelihood, 1, &x, &y);
  return y;
}

/* The three count families share P(y + 1) = P(y) (ratio + growth y) / (y + 1). This starts that
 * recursion at each point of the rule, and returns the lowest log P(0). */
GKL_INLINE double start_counts(gkl_quantile_search *self, const hermite_rule *rule, double weight,
                               size_t first) {
  double *mass = self->mass + first, *ratio = self->ratio + first, *growth = self->growth + first;
  double mu[MOST_POINTS], lowest = 0;
#pragma omp simd
  for (size_t j = 0; j < rule->count; j++) mu[j] = self->mean + self->sd * rule->node[j];
  gkl_inverse_link(&self->likelihood, rule->count, mu, mu);
  /* The binomial is a negative binomial whose size is minus its trials. */
  const bool is_binomial = self->likelihood.link_kind == GKL_LINK_BINARY;
  const double size = is_binomial ? -self->trials : self->likelihood.aux;
  if (isnan(size)) {
#pragma omp simd
    for (size_t j = 0; j < rule->count; j++) ratio[j] = mu[j], growth[j] = 0, mass[j] = -mu[j];
  } else {
    const double scale = is_binomial ? 1e-15 - 1 : 1 / size;
#pragma omp simd
    for (size_t j = 0; j < rule->count; j++) {
      growth[j] = scale * mu[j] / (1 + scale * mu[j]);
      ratio[j] = size * growth[j];
      mass[j] = -size * log1p(scale * mu[j]);
    }
  }
#pragma omp simd reduction(min : lowest)
  for (size_t j = 0; j < rule->count; j++) {
    lowest = gkl_min(mass[j], lowest);
    mass[j] = weight * rule->weight[j] * exp(gkl_max(mass[j], -700));
  }
  return lowest;
}

/* Adds up the probabilities of 0, 1, 2 and so on. False if that cannot reach the quantiles. */
GKL_CLONES static bool sum_counts(gkl_quantile_search *self, double bounds[2]) {
  size_t points = 0;
  for (size_t k = 0; k < self->marginals->nodes; k++) {
    choose_node(self, k);
    const hermite_rule *rule = rule_for(self, LANES);
    if (!rule || start_counts(self, rule, self->marginals->weight[k], points) < -650) return false;
    points += rule->count;
  }
  double *mass = self->mass, cdf = 0, lower = 0;
  const double *ratio = self->ratio, *growth = self->growth;
  for (int count = 0; count < LONGEST_SUM; count++) {
    const double y = count, share = 1 / (y + 1);
    double lanes[LANES] = {0};
    for (size_t first = 0; first < points; first += LANES)
#pragma omp simd
      for (size_t j = first; j < first + LANES; j++) {
        lanes[j - first] += mass[j];
        mass[j] *= (ratio[j] + growth[j] * y) * share;
      }
    cdf += ((lanes[0] + lanes[4]) + (lanes[2] + lanes[6])) +
           ((lanes[1] + lanes[5]) + (lanes[3] + lanes[7]));
    lower += cdf < self->tail;
    if (cdf >= 1 - self->tail) {
      bounds[0] = lower;
      bounds[1] = y;
      return true;
    }
  }
  return false;
}

void gkl_observation_bounds(gkl_quantile_search *self, size_t row, double centre, double sd,
                            double trials, double bounds[2]) {
  const gkl_likelihood typical = gkl_node_likelihood(self->marginals, self->marginals->nodes / 2);
  self->row = row;
  self->trials = trials;
  if (!self->is_discrete) {
    const double noise = typical.link_kind == GKL_LINK_LOG ? 1 / sqrt(typical.aux) : typical.aux;
    const double spread = hypot(sd, 1.4 * noise);
    self->steepness = typical.link_kind == GKL_LINK_LOG ? 1.5 * gkl_max(1, 1 / noise)
                      : typical.has_kink                ? 4 / noise
                                                        : 1.5 / noise / gkl_min(1, typical.shape);
    for (int k = 0; k < 2; k++)
      bounds[k] = find_quantile(self, 2 * k - 1, centre + (2 * k - 1) * self->score * spread, spread);
    return;
  }
  double mu[2] = {centre - self->score * sd, centre + self->score * sd};
  gkl_inverse_link(&typical, 2, mu, mu);
  const gkl_noise noise = gkl_noise_of(&typical);
  self->steepness = sqrt(
      typical.link_kind == GKL_LINK_BINARY ? 1 + trials : 1 + mu[1] / (1 + noise.square * mu[1]));
  if (trials * mu[1] < LONGEST_SUM && sum_counts(self, bounds)) return;
  for (int k = 0; k < 2; k++) {
    const double noise_sd = sqrt(trials * mu[k] * (noise.linear + noise.square * mu[k]));
    bounds[k] = find_quantile(self, 2 * k - 1, trials * mu[k] + (2 * k - 1) * noise_sd,
                              1 + noise_sd + trials * mu[k] * gkl_min(sd, 1));
  }
}
