/* Draws are made in coordinates in which the fit is N(0, I). An unknown spread is one more of them:
 * it maps to t = log(spread) through the fit's quantiles, and picks the node of the mixture whose
 * Gaussian then maps the others to coefficients. Other hyperparameters map likewise, but then
 * each draw gets a fit of its own. */
#include "audit/check_sample.h"
#include "audit/check_proposal.h"
#include "audit/check_refits.h"
#include "audit/check_target.h"
#include "base/simd.h"
#include "hyper/mixture.h"
#include "linalg/blas.h"
#include "posterior/marginal.h"
#include "posterior/rivals.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics_double.h>
#include <string.h>

/* t is linear between evenly spaced normal scores, and beyond the last. */
enum { KNOTS = 13, MOST_ADAPTATIONS = 8 };
static const double KNOT_SPACING = 0.5, FIRST_KNOT = -3;
/* Refits propose theta this much wider in all, so that the weights fall in its tails. That loses
 * about a tenth of the draws. */
static const double STRETCH = 0.35;
static const double FARTHEST_T = 50; /* from the median; draws beyond get no weight */
/* The proposal is left alone once this share of the draws is effective and the weights' variance is
 * finite, or once a round gains little. The shape of 1/2 is that bound; the others are round. */
static const double GOOD_SHARE = 0.5, GOOD_SHAPE = 0.5, USEFUL_GAIN = 1.2;

typedef struct {
  gkl_context *context;
  const gkl_posterior *posterior;
  const gkl_model *model;
  gkl_refitter *refitter; /* NULL if the nodes serve */
  double *knots;          /* of each hyperparameter in turn */
  double *node_ends;      /* the normal score at which each node's share ends */
  size_t count, *node;
  double *points, *log_weight, *log_proposal;
  gkl_proposal proposal;
  gkl_sample sample;
} sampler;

/* A correlation's quantiles stand in for those of the partial correlation behind its theta. */
static void tabulate(gkl_context *context, const gkl_hyper_posterior *hyper, gkl_hyperprior prior,
                     double *knots) {
  const double power = hyper->about.power;
  const bool is_correlation = prior.kind == GKL_PARTIAL_CORRELATION;
  for (size_t k = 0; k < KNOTS; k++) {
    const double score = FIRST_KNOT + KNOT_SPACING * (double)k;
    const double value = gkl_hyper_quantile(hyper, gsl_cdf_ugaussian_P(power < 0 ? -score : score));
    knots[k] = is_correlation ? atanh(value) : power == 0 ? value : log(value) / power;
    if (k > 0 && !(knots[k] > knots[k - 1]))
      gkl_fail(context, GKL_DOMAIN, "fit", "`fit` is damaged: a hyperparameter's cdf must rise.");
  }
}

static void share_among_nodes(sampler *self) {
  const gkl_posterior *posterior = self->posterior;
  self->node_ends = gkl_doubles(self->context, posterior->count, 1);
  double mass = 0;
  for (size_t k = 0; k < posterior->count; k++) {
    mass = gkl_min(mass + posterior->weight[k], 1);
    self->node_ends[k] = k + 1 < posterior->count ? gsl_cdf_ugaussian_Pinv(mass) : INFINITY;
  }
}

/* Writes the theta of a normal score, and returns the log prior density of that score. */
static double find_theta(const sampler *self, size_t h, double score, double *theta) {
  const double *knots = self->knots + h * KNOTS, place = (score - FIRST_KNOT) / KNOT_SPACING;
  const size_t k = (size_t)gkl_min(gkl_max(place, 0), KNOTS - 2);
  const double rise = knots[k + 1] - knots[k], t = knots[k] + rise * (place - (double)k);
  const bool is_near = fabs(t - knots[KNOTS / 2]) < FARTHEST_T;
  *theta = is_near ? t : knots[k];
  return is_near ? gkl_log_hyperprior(self->model->hyper[h].prior, t) + log(rise / KNOT_SPACING)
                 : -INFINITY;
}

/* Sets a draw's `aux` and node. */
static void place_spread(sampler *self, size_t draw) {
  const double score = self->points[(draw + 1) * self->proposal.dimension - 1];
  double theta;
  self->log_weight[draw] += find_theta(self, 0, score, &theta);
  self->sample.aux[draw] = exp(self->posterior->hyper->about.power * theta);
  while (score > self->node_ends[self->node[draw]]) self->node[draw]++;
}

/* Among the modes at a draw's spread, one is picked by its weight. */
static void pick_mode(sampler *self, size_t draw) {
  const double *weight = self->posterior->weight;
  const gkl_rivals rivals = gkl_rivals_of(self->posterior, self->node[draw]);
  size_t node = rivals.first;
  for (double left = rivals.weight * gsl_rng_uniform(gkl_random(self->context));
       node + 1 < rivals.end && left >= weight[node]; node++)
    left -= weight[node];
  self->node[draw] = node;
  self->log_weight[draw] -= log(weight[node] / rivals.weight);
}

static void place_coefficients(sampler *self, size_t node) {
  const size_t size = self->posterior->size, bytes = size * sizeof(double);
  const gkl_factor *factor = self->posterior->factor[node];
  size_t taken = 0;
  for (size_t s = 0; s < self->count; s++) taken += self->node[s] == node;
  if (taken == 0) return;
  const gkl_mark mark = gkl_mark_now(self->context);
  double *all = self->sample.coefficients;
  double *own = taken == self->count ? all : gkl_doubles(self->context, size, taken);
  for (size_t s = 0, k = 0; s < self->count; s++)
    if (self->node[s] == node)
      memcpy(own + size * k++, self->points + s * self->proposal.dimension, bytes);
  factor->multiply(self->context, factor, taken, own);
  for (size_t k = 0; k < taken; k++)
    gkl_axpy(size, 1, self->posterior->mean + node * size, own + size * k);
  const double *share = gkl_log_responsibilities(self->context, self->posterior, node, taken, own);
  for (size_t s = 0, k = 0; s < self->count; s++) {
    if (self->node[s] != node) continue;
    if (own != all) memcpy(all + s * size, own + size * k, bytes);
    self->log_weight[s] += 0.5 * factor->log_determinant + share[k++];
  }
  gkl_release(self->context, mark);
}

static void draw_from_nodes(sampler *self) {
  gkl_sample *sample = &self->sample;
  for (size_t s = 0; s < self->count; s++) {
    self->node[s] = 0;
    if (sample->aux) place_spread(self, s);
    if (self->posterior->mode) pick_mode(self, s);
  }
  for (size_t k = 0; k < self->posterior->count; k++) place_coefficients(self, k);
  gkl_add_log_joint(self->context, self->model, self->count, sample->coefficients, sample->aux,
                    self->log_weight);
}

/* These draws are not the fit's own, so they give no expectations under it. */
static void draw_from_refits(sampler *self) {
  const size_t size = self->posterior->size, hypers = self->posterior->hyper_count;
  const double stretch = 1 + STRETCH / sqrt((double)hypers);
  double *theta = gkl_doubles(self->context, hypers, 2), *values = theta + hypers;
  for (size_t s = 0; s < self->count; s++) {
    const double *point = self->points + s * self->proposal.dimension;
    double *w = memcpy(self->sample.coefficients + s * size, point, size * sizeof *w);
    for (size_t h = 0; h < hypers; h++)
      self->log_weight[s] +=
          find_theta(self, h, stretch * point[size + h], theta + h) + log(stretch);
    self->log_weight[s] += gkl_draw_at(self->refitter, theta, w, values);
    for (size_t h = 0; h < hypers; h++) self->sample.aux[s + h * self->count] = values[h];
    self->sample.log_fit_ratio[s] = -INFINITY;
  }
}

static void draw(sampler *self) {
  gkl_sample *sample = &self->sample;
  const size_t count = self->count;
  gkl_propose(self->context, &self->proposal, count, self->points, sample->log_fit_ratio,
              self->log_proposal);
  for (size_t s = 0; s < count; s++) {
    sample->log_fit_ratio[s] -= self->log_proposal[s];
    self->log_weight[s] = -self->log_proposal[s];
  }
  (self->refitter ? draw_from_refits : draw_from_nodes)(self);
  for (size_t s = 0; s < count; s++)
    if (!isfinite(self->log_weight[s])) self->log_weight[s] = -INFINITY;
  if (gsl_stats_max(self->log_weight, 1, count) == -INFINITY)
    gkl_fail(self->context, GKL_NUMERIC, "fit",
             "The likelihood is 0 at every draw from `fit`, so there is nothing to weigh.");
  sample->weighing.smoothed = gkl_pareto_smooth(self->context, count, self->log_weight);
}

/* Only the last round is kept: picking the best would favour one that missed the large weights. */
static void draw_and_adapt(sampler *self) {
  const gkl_smoothed *smoothed = &self->sample.weighing.smoothed;
  draw(self);
  for (double before = 0; self->sample.adaptations < MOST_ADAPTATIONS; draw(self)) {
    const bool is_stalled = smoothed->effective < USEFUL_GAIN * before;
    const bool is_ample = smoothed->effective > GOOD_SHARE * (double)self->count;
    if (smoothed->shape < GOOD_SHAPE && (is_ample || is_stalled)) return;
    if (is_stalled && smoothed->shape < gkl_pareto_limit(self->count)) return;
    if (!gkl_adapt_proposal(self->context, &self->proposal, self->count, self->points,
                            self->log_weight))
      return;
    before = smoothed->effective;
    self->sample.adaptations++;
  }
}

gkl_sample gkl_sample_posterior(gkl_context *context, const gkl_posterior *posterior,
                                gkl_model *model, size_t count) {
  const size_t dimension = posterior->size + posterior->hyper_count;
  sampler self = {context,
                  posterior,
                  model,
                  .count = count,
                  .node = gkl_alloc(context, count, sizeof(size_t)),
                  .points = gkl_doubles(context, dimension, count),
                  .log_weight = gkl_doubles(context, count, 1),
                  .log_proposal = gkl_doubles(context, count, 1),
                  .proposal = {.dimension = dimension},
                  .sample = {.log_fit_ratio = gkl_doubles(context, count, 1),
                             .coefficients = gkl_doubles(context, posterior->size, count)}};
  if (posterior->hyper_count) self.sample.aux = gkl_doubles(context, count, posterior->hyper_count);
  self.knots = gkl_doubles(context, KNOTS, posterior->hyper_count);
  for (size_t h = 0; h < posterior->hyper_count; h++)
    tabulate(context, posterior->hyper + h, model->hyper[h].prior, self.knots + h * KNOTS);
  if (gkl_needs_refits(posterior, model))
    self.refitter = gkl_new_refitter(context, posterior, model);
  else
    share_among_nodes(&self);
  draw_and_adapt(&self);
  double *ratio = gkl_doubles(context, count, 1);
  for (size_t s = 0; s < count; s++) ratio[s] = exp(self.sample.log_fit_ratio[s]);
  self.sample.weighing =
      (gkl_weighing){count, self.log_weight, ratio, self.sample.weighing.smoothed};
  return self.sample;
}
