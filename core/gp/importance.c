/* Later rounds draw from the moments of the sample so far, and every point is weighed against the
 * mixture of all the rounds (Cornuet, Marin, Mira and Robert, 2012). The sample is then thinned to
 * a few nodes, one from each stratum of equal mass. */
#include "gp/importance.h"
#include "base/simd.h"
#include "linalg/blas.h"
#include "special/sobol.h"

#include <gsl/gsl_math.h>
#include <gsl/gsl_sort_double.h>
#include <stdlib.h>

/* A round's whitened coordinates are logistic, since a log sd has an exponential tail. This scale
 * gives them an sd of 1.09. */
static const double LOGISTIC_SCALE = 0.6;
/* An effective size below the first leaves a mean uncertain by over a quarter of an sd. Points
 * lighter than the second are left out of the marginals. */
static const double LEAST_EFFECTIVE = 16, LEAST_WEIGHT = 1e-6;
/* Predictions tabulate their noise for up to 64 nodes. */
enum { NODES = 64 };

typedef struct {
  const double *mean;
  double *root;
  size_t count;
} batch;

typedef struct {
  const gkl_integrand *integrand;
  void *data;
  double *uniform; /* d for each point */
  batch *rounds;
  gkl_node *points;
  size_t round_count, count;
  double log_mass;
} sampler;

static void draw_round(sampler *self, gkl_gp_proposal proposal, size_t count) {
  const gkl_integrand *integrand = self->integrand;
  const size_t d = integrand->count;
  double *root = gkl_copy(integrand->context, proposal.cov, d * d);
  if (!gkl_cholesky(d, root)) return;
  self->rounds[self->round_count++] = (batch){proposal.mean, root, count};
  for (size_t n = 0; n < count; n++) {
    double *theta = self->uniform + self->count * d;
    gkl_node *point = &self->points[self->count++];
    for (size_t k = 0; k < d; k++) theta[k] = LOGISTIC_SCALE * log(theta[k] / (1 - theta[k]));
    gkl_trmm('L', 'N', d, 1, root, d, theta, d);
    bool is_inside = true;
    for (size_t k = 0; k < d; k++) {
      theta[k] += proposal.mean[k];
      if (theta[k] < integrand->hyper[k].least || theta[k] > integrand->hyper[k].most)
        is_inside = false;
    }
    *point = (gkl_node){theta, .log_density = -INFINITY};
    if (is_inside) integrand->fit(self->data, point, 0);
  }
}

/* The number of points drawn per unit of volume. */
static double intensity(const sampler *self, const double *theta, double *z) {
  const size_t d = self->integrand->count;
  double sum = 0;
  for (const batch *at = self->rounds; at < self->rounds + self->round_count; at++) {
    double density = (double)at->count;
    for (size_t k = 0; k < d; k++) {
      z[k] = theta[k] - at->mean[k];
      for (size_t j = 0; j < k; j++) z[k] -= at->root[k + j * d] * z[j];
      z[k] /= at->root[k + k * d];
      const double tail = exp(-fabs(z[k]) / LOGISTIC_SCALE);
      density *= tail / (gsl_pow_2(1 + tail) * LOGISTIC_SCALE * at->root[k + k * d]);
    }
    sum += density;
  }
  return sum;
}

/* Returns the effective size. */
static double weigh(sampler *self) {
  double *z = gkl_doubles(self->integrand->context, self->integrand->count, 1), squares = 0;
  for (size_t n = 0; n < self->count; n++)
    self->points[n].weight = 1 / intensity(self, self->points[n].theta, z);
  self->log_mass = gkl_weigh_nodes(self->count, self->points);
  for (size_t n = 0; n < self->count; n++) squares += gsl_pow_2(self->points[n].weight);
  return 1 / squares;
}

/* The covariance gains that of `mode`, weighted as one point, so that it is never singular. */
static gkl_gp_proposal moments(sampler *self, gkl_gp_proposal mode) {
  const size_t d = self->integrand->count;
  const gkl_node *end = self->points + self->count;
  double *mean = gkl_zeros(self->integrand->context, d, d + 1), *cov = mean + d;
  gkl_axpy(d * d, 1 / weigh(self), mode.cov, cov);
  for (const gkl_node *at = self->points; at < end; at++) gkl_axpy(d, at->weight, at->theta, mean);
  for (const gkl_node *at = self->points; at < end; at++)
    for (size_t j = 0; j < d; j++)
      for (size_t i = j; i < d; i++)
        cov[i + j * d] += at->weight * (at->theta[i] - mean[i]) * (at->theta[j] - mean[j]);
  return (gkl_gp_proposal){mean, cov};
}

static gkl_cdf_table marginal(const sampler *self, size_t k) {
  double *value = gkl_doubles(self->integrand->context, self->count, 2), *cdf = value + self->count;
  size_t count = 0;
  for (const gkl_node *at = self->points; at < self->points + self->count; at++) {
    value[count] = gkl_hyper_value(&self->integrand->hyper[k], at->theta[k]);
    cdf[count] = at->weight;
    count += at->weight > LEAST_WEIGHT;
  }
  gsl_sort2(value, 1, cdf, 1, count);
  double before = cdf[0];
  cdf[0] = 0;
  for (size_t n = 1; n < count; n++) {
    const double weight = cdf[n];
    cdf[n] = cdf[n - 1] + (before + weight) / 2;
    before = weight;
  }
  for (size_t n = 0; n < count; n++) cdf[n] /= cdf[count - 1];
  return (gkl_cdf_table){count, value, cdf};
}

/* Of points whose `log_density` holds a coordinate. */
static int compare_keys(const void *first, const void *second) {
  const gkl_node *a = first, *b = second;
  if (a->log_density != b->log_density) return a->log_density < b->log_density ? -1 : 1;
  return a->theta < b->theta ? -1 : 1;
}

/* Orders the points as the leaves of a k-d tree that halves the mass, so that runs are compact. The
 * last coordinate is split first: it is any noise, which matters most. */
static void order_points(gkl_node *points, size_t count, size_t d, size_t depth) {
  double mass = 0;
  for (size_t n = 0; n < count; n++) {
    points[n].log_density = points[n].theta[d - 1 - depth % d];
    mass += points[n].weight;
  }
  if (count < 2 || mass < 0.75 / NODES) return;
  qsort(points, count, sizeof *points, compare_keys);
  size_t half = 1;
  for (double below = points->weight; half + 1 < count && below < mass / 2; half++)
    below += points[half].weight;
  order_points(points, half, d, depth + 1);
  order_points(points + half, count - half, d, depth + 1);
}

/* The place within each stratum follows the golden ratio, so no side of them is favoured. */
static void thin(sampler *self, gkl_integral *integral) {
  order_points(self->points, self->count, self->integrand->count, 0);
  integral->nodes = gkl_alloc(self->integrand->context, NODES, sizeof *integral->nodes);
  double below = 0, lost = 0;
  for (size_t n = 0, stratum = 0; n < self->count; n++) {
    gkl_node node = {.theta = self->points[n].theta};
    below += NODES * self->points[n].weight;
    for (; stratum < NODES && (double)stratum + fmod(0.5 + 0.618034 * (double)stratum, 1) < below;
         stratum++)
      node.weight += 1.0 / NODES;
    if (node.weight == 0) continue;
    self->integrand->fit(self->data, &node, 1);
    lost += node.converged ? 0 : node.weight;
    integral->nodes[integral->count++] = node;
  }
  integral->converged = lost < 0.05;
}

gkl_integral gkl_sample_integral(const gkl_integrand *integrand, void *data, size_t count,
                                 const gkl_gp_proposal *proposals, size_t draws) {
  gkl_context *context = integrand->context;
  const size_t d = integrand->count;
  sampler self = {integrand, data, gkl_sobol_points(context, d, draws + 1) + d,
                  gkl_alloc(context, count + 2, sizeof(batch)),
                  .points = gkl_alloc(context, draws, sizeof(gkl_node))};
  draw_round(&self, proposals[0], draws / 8);
  for (size_t m = 1; m < count; m++) draw_round(&self, proposals[m], draws / 4 / (count - 1));
  draw_round(&self, moments(&self, proposals[1]), draws / 8);
  draw_round(&self, moments(&self, proposals[1]), draws / 2);
  if (!(weigh(&self) > LEAST_EFFECTIVE)) return (gkl_integral){0};
  gkl_integral integral = {.log_mass = self.log_mass,
                           .marginals = gkl_alloc(context, d, sizeof(gkl_cdf_table))};
  for (size_t k = 0; k < d; k++) integral.marginals[k] = marginal(&self, k);
  thin(&self, &integral);
  return integral;
}
