/* One method serves every family: the cdf of y given eta is averaged over the marginal by
 * quadrature, and the result is inverted. A continuous y is sought on the scale of its link, unless
 * it can leave the link's range. */
#include "predict/observation.h"
#include "posterior/quantile.h"
#include "quadrature/quadrature.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_integration.h>

/* The error allowed in the cdf, over the tail probability. The bounds below overstate the error, so
 * the search is held to a fiftieth of it. */
static const double TOLERANCE = 1e-5;
/* Let r be the sd of eta over the scale on which the cdf changes. For a cdf of normal shape, the
 * remainder of an n-point Gauss-Hermite rule is under (r^2 / 2)^n / 4, and the trapezoid rule with
 * step h is off by about exp(-2 pi^2 / (h^2 (1 + r^2))), which this step makes 1e-15: that leaves
 * room for other shapes. Past the limit on r it needs over 120 nodes, and adapting is no dearer. */
static const double WIDEST_STEP = 0.75, EQUAL_STEPS_LIMIT = 9;
enum { MOST_INTERVALS = 60 };

typedef struct {
  const gkl_marginals *marginals;
  double tail, range; /* beyond this many sds, a normal holds a tenth of the error allowed */
  size_t row;
  double weight;
  /* The integrand at hand. */
  gkl_likelihood likelihood;
  double y, mean, sd;
} predictive;

static double inverse_link(const gkl_likelihood *likelihood, double eta) {
  gkl_inverse_link(likelihood, 1, &eta, &eta);
  return eta;
}

static double observation_at(const gkl_likelihood *likelihood, double x) {
  return likelihood->is_discrete || likelihood->scales.has_noise_of_y ? x
                                                                      : inverse_link(likelihood, x);
}

/* What one observation y says about eta. `likelihood` is at the row's precision. */
static double information(const gkl_likelihood *likelihood, double y, double trials) {
  double eta, curvature;
  gkl_site_start(likelihood, (gkl_response){1, &y, likelihood->has_trials ? &trials : NULL, NULL},
                 &eta, &curvature);
  return curvature;
}

static double cdf_at_score(const predictive *self, double z) {
  const gkl_likelihood *likelihood = &self->likelihood;
  return likelihood->family->cdf(likelihood, self->y,
                                 inverse_link(likelihood, self->mean + self->sd * z), self->weight);
}

static double integrand(double z, void *self) {
  return gkl_gaussian_density(z) * cdf_at_score(self, z);
}

static double adaptively(predictive *self, double allowed) {
  gsl_integration_workspace *workspace = gsl_integration_workspace_alloc(MOST_INTERVALS);
  if (!workspace) return NAN;
  double total, error;
  gsl_integration_qag(&(gsl_function){integrand, self}, -self->range, self->range, allowed, 0,
                      MOST_INTERVALS, GSL_INTEG_GAUSS21, workspace, &total, &error);
  gsl_integration_workspace_free(workspace);
  return total;
}

static double node_cdf(predictive *self, double allowed) {
  const gkl_likelihood *likelihood = &self->likelihood;
  const gkl_family *family = likelihood->family;
  if (!(self->sd > 0)) return cdf_at_score(self, 0);
  if (family->expected_cdf) return family->expected_cdf(likelihood, self->y, self->mean, self->sd);
  const double trials = likelihood->has_trials ? self->weight : 1;
  const double half_width = family->landmarks(likelihood, self->y, trials).decay_width / 2;
  /* Noise in the units of y is sharpest, in eta, where the mean is largest. */
  const double sharpest = likelihood->scales.has_noise_of_y
                              ? gkl_max(self->y, exp(self->mean + 3 * self->sd))
                              : self->y;
  const double r =
      self->sd * sqrt(information(likelihood, sharpest, trials) + 1 / (half_width * half_width));
  if (!(r <= EQUAL_STEPS_LIMIT)) return adaptively(self, allowed);
  double total = 0, mass = 0, remainder = 0.25;
  for (size_t count = 1; count <= GKL_LONGEST_SHORT_RULE; count++) {
    remainder *= r * r / 2;
    if (remainder > allowed) continue;
    const gkl_nodes *rule = gkl_short_hermite_rule(count);
    for (size_t j = 0; j < count; j++) total += rule->weight[j] * cdf_at_score(self, rule->node[j]);
    return total;
  }
  const double step = WIDEST_STEP / hypot(1, r);
  for (int half = (int)ceil(self->range / step), j = -half; j <= half; j++) {
    const double weight = gkl_gaussian_density(j * step);
    total += weight * cdf_at_score(self, j * step);
    mass += weight;
  }
  return total / mass;
}

static void choose_node(predictive *self, size_t node) {
  const gkl_marginals *marginals = self->marginals;
  const gkl_likelihood likelihood = gkl_node_likelihood(marginals, node);
  self->likelihood = gkl_at_precision(&likelihood, self->weight);
  self->mean = marginals->mean[self->row + node * marginals->rows];
  self->sd = sqrt(marginals->variance[self->row + node * marginals->rows]);
}

static double predictive_cdf(double x, void *data) {
  predictive *self = data;
  const gkl_marginals *marginals = self->marginals;
  const gkl_likelihood *likelihood = &marginals->likelihood;
  const gkl_support support = likelihood->family->support;
  self->y = observation_at(likelihood, x);
  if (likelihood->has_trials && self->y >= self->weight) return 1;
  if (support.words && (self->y <= support.above || self->y >= support.below))
    return self->y > support.above;
  double total = 0;
  for (size_t k = 0; k < marginals->nodes; k++) {
    choose_node(self, k);
    const double weight = marginals->weight[k];
    total += weight * node_cdf(self, TOLERANCE * self->tail / (weight * (double)marginals->nodes));
  }
  return total;
}

/* A rough centre and sd of the observation, by the delta method, on the scale of the search. */
static void approximate(predictive *self, double *centre, double *sd) {
  const gkl_marginal marginal = gkl_row_marginal(self->marginals, self->row);
  const gkl_marginal_moments eta = gkl_moments_of(&marginal);
  choose_node(self, self->marginals->nodes / 2);
  const gkl_likelihood *likelihood = &self->likelihood;
  const double mu = inverse_link(likelihood, eta.mean), trials = self->weight;
  if (likelihood->scales.has_noise_of_y) {
    *centre = mu;
    *sd = hypot(mu * sqrt(eta.variance), likelihood->aux);
    return;
  }
  if (!likelihood->is_discrete) {
    *centre = eta.mean;
    *sd = sqrt(eta.variance + 1 / information(likelihood, mu, 1));
    return;
  }
  const double higher = inverse_link(likelihood, eta.mean + sqrt(eta.variance));
  const gkl_noise law = gkl_noise_of(likelihood);
  const double noise =
      sqrt(trials * gkl_variance_function(law, mu) * (1 + (trials - 1) * law.correlation));
  *centre = log1p(trials * mu);
  *sd = hypot(log1p(trials * higher) - *centre, noise / (1 + trials * mu));
  /* Counts change by whole steps, and overflow at a logarithm of 710. */
  *sd = gkl_min(gkl_max(*sd, 0.5 / (1 + trials * mu)), 10);
  *centre = gkl_min(*centre, 700);
}

void gkl_observation_intervals(const gkl_marginals *marginals, const double *weights,
                               const double *mean, double tail, double *lower, double *upper) {
  const gkl_likelihood *likelihood = &marginals->likelihood;
  predictive self = {marginals, tail, gsl_cdf_ugaussian_Qinv(TOLERANCE * tail / 10), .row = 0};
  const gkl_distribution distribution = {
      {predictive_cdf, &self}, likelihood->is_discrete, TOLERANCE / 50};
  const double probability[2] = {tail, 1 - tail};
  double *const bounds[2] = {lower, upper};
  /* Standardised, each row's quantiles and slopes start the search for the next row's. */
  double score[2] = {gsl_cdf_ugaussian_Pinv(tail), gsl_cdf_ugaussian_Qinv(tail)}, run[2] = {1, 1};
  for (size_t i = 0; i < marginals->rows; i++) {
    if (likelihood->has_trials && weights[i] == 1) { /* its mean is its whole distribution */
      lower[i] = mean[i] > 1 - tail;
      upper[i] = mean[i] > tail;
      continue;
    }
    self.row = i;
    self.weight = weights[i];
    double centre, sd;
    approximate(&self, &centre, &sd);
    for (int k = 0; k < 2; k++) {
      double scale = run[k] * sd;
      const double x =
          gkl_find_quantile(distribution, probability[k], centre + score[k] * sd, &scale);
      bounds[k][i] = observation_at(likelihood, x);
      const double found = ((likelihood->is_discrete ? log1p(x) : x) - centre) / sd;
      if (isfinite(found + scale)) score[k] = found, run[k] = scale / sd;
    }
  }
}
