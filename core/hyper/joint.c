/* The fits train a surrogate of the evidence, to whose posterior a copula is adapted, and the
 * copula places the next fits. When those no longer move it, they are the nodes of the mixture. The
 * marginals and the evidence come from a large sample of the surrogate, which costs no fits. */
#include "hyper/joint.h"
#include "base/simd.h"
#include "hyper/copula.h"
#include "linalg/blas.h"

#include <string.h>

/* In sds: the fits that explore each axis, and the move of a marginal that ends the rounds, or that
 * counts as a failure after the last. */
static const double AXIS_RADIUS = 2, SETTLED = 0.3, UNSETTLED = 1;
/* Below this sd of every theta, the fits on the axes serve as nodes. */
static const double NARROW_SD = 0.35;
/* A fit this far below the mode says nothing of the posterior, and would bend the surrogate. */
static const double MOST_DROP = 25;
enum { MOST_ROUNDS = 5, LEAST_NODES = 16, MOST_TRAINING = 1600 };

typedef struct {
  const gkl_joint_integrand *integrand;
  void *data;
  size_t d, count;
  gkl_evidence_at *fits;
  gkl_surrogate *surrogate;
  gkl_copula copula;
} exploration;

static gkl_node fit_at(exploration *self, const double *theta, size_t stride, bool is_kept) {
  const gkl_hyperparameter *hyper = self->integrand->model->hyper;
  gkl_node node = {.theta = gkl_doubles(self->integrand->context, self->d, 1)};
  for (size_t k = 0; k < self->d; k++)
    node.theta[k] = gkl_max(hyper[k].least, gkl_min(theta[k * stride], hyper[k].most));
  self->fits[self->count++] = self->integrand->fit(self->data, &node, is_kept);
  return node;
}

static void begin(exploration *self, gkl_evidence_at mode, const double *sd) {
  gkl_context *context = self->integrand->context;
  const gkl_hyperparameter *hyper = self->integrand->model->hyper;
  const size_t d = self->d;
  double *theta = gkl_copy(context, mode.theta, d), *covariance = gkl_doubles(context, d, d);
  self->fits[self->count++] = mode;
  for (size_t k = 0; k < d; k++) {
    const double step = gkl_min(0.5 * sd[k], 0.25);
    theta[k] += theta[k] + step > hyper[k].most ? -step : step;
    fit_at(self, theta, 1, false);
    theta[k] = mode.theta[k];
  }
  self->surrogate = gkl_new_surrogate(context, d, hyper, self->fits, covariance);
  if (!self->surrogate)
    gkl_fail(context, GKL_NUMERIC, "y", "The likelihood of `y` is beyond double precision.");
  self->copula = gkl_new_copula(context, d, mode.theta, covariance);
  self->count = 1;
  gkl_train_surrogate(self->surrogate, 1, self->fits);
  gkl_adapt_copula(&self->copula, self->surrogate);
}

/* Two points on each axis, and the centre if they leave it any weight. */
static double *axial_design(gkl_context *context, size_t d, size_t *count, double *weight) {
  *weight = 0.5 / (AXIS_RADIUS * AXIS_RADIUS);
  *count = 2 * d + (2 * (double)d * *weight < 1);
  double *z = gkl_zeros(context, *count, d);
  for (size_t k = 0; k < d; k++) {
    z[k + k * *count] = AXIS_RADIUS;
    z[d + k + k * *count] = -AXIS_RADIUS;
  }
  return z;
}

static bool is_narrow(const exploration *self) {
  for (size_t k = 0; k < self->d; k++)
    if (gkl_copula_sd(&self->copula, k) > NARROW_SD) return false;
  return (double)self->d <= AXIS_RADIUS * AXIS_RADIUS;
}

static size_t node_count(size_t d) {
  return 3 * d > LEAST_NODES ? 2 * ((3 * d + 1) / 2) : LEAST_NODES;
}

/* On the newest fits that matter. */
static void train(const exploration *self) {
  gkl_evidence_at *kept = gkl_alloc(self->integrand->context, self->count, sizeof *kept);
  size_t count = 0;
  for (size_t n = self->count; n-- > 0 && count * (self->d + 1) < MOST_TRAINING;)
    if (self->fits[n].value > self->fits->value - MOST_DROP - (double)self->d)
      kept[count++] = self->fits[n];
  gkl_train_surrogate(self->surrogate, count, kept);
}

/* Returns how far the new fits moved the copula. The nodes were placed by the old surrogate, so
 * their weights gain the ratio of the new one to it, within the bounds where that is reliable. */
static double run_round(exploration *self, bool is_axial, bool is_kept, gkl_integral *integral) {
  gkl_context *context = self->integrand->context;
  size_t count = node_count(self->d);
  double weight = 1 / (double)count, mean = 0;
  double *theta = is_axial ? axial_design(context, self->d, &count, &weight)
                           : gkl_balanced_normals(context, self->d, count);
  double *before = gkl_doubles(context, count, 2), *after = before + count;
  gkl_apply_copula(&self->copula, count, theta);
  gkl_surrogate_density(self->surrogate, count, theta, before);
  *integral = (gkl_integral){count, gkl_alloc(context, count, sizeof(gkl_node)), .converged = true};
  for (size_t n = 0; n < count; n++) {
    integral->nodes[n] = fit_at(self, theta + n, count, is_kept);
    integral->nodes[n].weight = is_axial && n == 2 * self->d ? 1 - (double)n * weight : weight;
    integral->converged = integral->converged && integral->nodes[n].converged;
  }
  train(self);
  gkl_surrogate_density(self->surrogate, count, theta, after);
  for (size_t n = 0; n < count; n++) {
    after[n] = isfinite(before[n]) ? after[n] - before[n] : 0;
    mean += integral->nodes[n].weight * after[n];
  }
  for (size_t n = 0; n < count; n++)
    integral->nodes[n].log_density = gkl_max(-1, gkl_min(after[n] - mean, 1));
  gkl_weigh_nodes(count, integral->nodes);
  return gkl_adapt_copula(&self->copula, self->surrogate);
}

/* Each value is tabulated on the scale of its theta. */
static gkl_cdf_table *find_marginals(const exploration *self) {
  gkl_context *context = self->integrand->context;
  const gkl_model *model = self->integrand->model;
  const size_t d = self->d, count = self->copula.count;
  double *x = gkl_copy(context, self->copula.theta, count * d), *theta = gkl_doubles(context, d, 2);
  for (const gkl_prior_term *term = model->terms; term < model->terms + model->term_count; term++)
    for (size_t n = 0; term->constrain && n < count; n++) {
      double *row = x + n + term->first_hyper * count;
      for (size_t k = 0; k < term->hyper_count; k++) theta[d + k] = theta[k] = row[k * count];
      term->constrain(term, theta, theta + d);
      for (size_t k = 0; k < term->hyper_count; k++)
        if (model->hyper[term->first_hyper + k].power == 0) row[k * count] = atanh(theta[d + k]);
    }
  gkl_cdf_table *tables = gkl_alloc(context, d, sizeof *tables);
  for (size_t k = 0; k < d; k++) {
    const gkl_hyperparameter *hyper = &model->hyper[k];
    double *value = gkl_doubles(context, GKL_EDGES, 2), *cdf = value + GKL_EDGES;
    double *column = x + k * count;
    for (size_t n = 0; hyper->power != 0 && n < count; n++) column[n] *= hyper->power;
    gkl_tabulate_sample(&self->copula, column, value, cdf);
    for (size_t m = 0; m < GKL_EDGES; m++)
      value[m] = hyper->power == 0 ? tanh(value[m]) : exp(value[m]);
    tables[k] = (gkl_cdf_table){GKL_EDGES, value, cdf};
  }
  return tables;
}

gkl_integral gkl_integrate_jointly(const gkl_joint_integrand *integrand, void *data,
                                   gkl_evidence_at mode, const double *sd) {
  const size_t d = integrand->model->hyper_count, room = 1 + d + MOST_ROUNDS * node_count(d);
  exploration self = {integrand, data, d,
                      .fits = gkl_alloc(integrand->context, room, sizeof(gkl_evidence_at))};
  begin(&self, mode, sd);
  gkl_integral integral;
  double moved = INFINITY;
  for (int round = 0; round < MOST_ROUNDS; round++) {
    const bool has_axial_nodes = is_narrow(&self), is_kept = round > 0 || has_axial_nodes;
    moved = run_round(&self, round == 0 || has_axial_nodes, is_kept, &integral);
    if (moved < SETTLED && is_kept) break;
    if (moved > UNSETTLED) gkl_adapt_copula(&self.copula, self.surrogate);
  }
  integral.converged = integral.converged && moved < UNSETTLED;
  integral.log_mass = self.copula.log_mass;
  integral.marginals = find_marginals(&self);
  return integral;
}
