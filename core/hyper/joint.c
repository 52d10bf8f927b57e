/* The fits train a surrogate of the evidence, to whose posterior a copula is adapted. New fits go
 * where the surrogate knows least, until they no longer move the copula, which then places the
 * nodes of the mixture. The marginals and the evidence come from a large sample of the surrogate,
 * which costs no fits.
 *
 * The constants here, in surrogate.c and in copula.c were chosen on 14 models with 2 to 7 unknowns,
 * against importance sampling with 6,000 or more real fits. A model's worst interval end was off by
 * 0.06 sd on average, and by 0.18 at most. */
#include "hyper/joint.h"
#include "base/simd.h"
#include "hyper/copula.h"
#include "linalg/blas.h"

#include <string.h>

/* In sds: the nodes on each axis; and the move of a marginal that ends the exploration, or that
 * counts as a failure after the last. */
static const double AXIS_RADIUS = 2, SETTLED = 0.3, UNSETTLED = 1;
/* In nats: how far the surrogate may have been off at the nodes, and at the points that it knew
 * least, which lie in the tails. */
static const double NODE_ERROR = 0.3, TAIL_ERROR = 1;
/* In theta: the first fits lie one sd to one side, and two to the other, but no farther. */
static const double NEAR_STEP = 0.4, FAR_STEP = 1.2;
/* Over an sd this short the slope is straight to a few percent, so the first serves for both. */
static const double STRAIGHT_SD = 0.02;
/* Where the surrogate fails, a model may be fitted at every point of the sample if its unknowns
 * times its sites and coefficients are below this, for which that takes a few seconds. */
static const double SMALL_MODEL = 5000;
/* The work of a site that is not Gaussian beside group effects, and of one with several predictors.
 */
static const double CORRECTED_SITE = 5, JOINT_SITE = 100;
/* In theta. A tail that falls as exp(-|theta|) has 3e-4 of its mass beyond this, where the ratio of
 * two variances would soon be lost in rounding. */
static const double REACH = 8;
/* Each such fit runs to its limit, so after these many the sample is given up. */
enum { MOST_FAILURES = 200 };
enum { MOST_ROUNDS = 6, MOST_TRIES = 3, LEAST_NODES = 16, MOST_TRAINING = 1600 };

typedef struct {
  const gkl_joint_integrand *integrand;
  void *data;
  size_t d, count;
  const gkl_hyperparameter *hyper; /* within reach of the mode */
  gkl_evidence_at *fits;
  gkl_surrogate *surrogate;
  gkl_copula copula;
  size_t failures; /* fits that did not converge */
  double moved;    /* by the last fits, in sds */
} exploration;

static gkl_node fit_at(exploration *self, const double *theta, size_t stride, bool is_kept) {
  const gkl_hyperparameter *hyper = self->hyper;
  gkl_node node = {.theta = gkl_doubles(self->integrand->context, self->d, 1)};
  for (size_t k = 0; k < self->d; k++)
    node.theta[k] = gkl_max(hyper[k].least, gkl_min(theta[k * stride], hyper[k].most));
  self->integrand->fit(self->data, &node, is_kept);
  self->failures += !node.converged;
  return node;
}

static void note_fit(exploration *self) {
  self->fits[self->count++] = self->integrand->differentiate(self->data);
}

static void begin(exploration *self, const double *sd) {
  const gkl_evidence_at mode = *self->fits;
  gkl_context *context = self->integrand->context;
  const gkl_hyperparameter *hyper = self->hyper;
  const size_t d = self->d;
  double *theta = gkl_copy(context, mode.theta, d), *covariance = gkl_doubles(context, d, d);
  for (size_t n = 0; n < 2 * d; n++) {
    const size_t k = n < d ? n : n - d;
    if (n >= d && sd[k] < STRAIGHT_SD) {
      self->fits[self->count++] = self->fits[1 + k];
      continue;
    }
    const double inwards = hyper[k].power == 0 && theta[k] > 0 ? -1 : 1;
    theta[k] += inwards * (n < d ? gkl_min(sd[k], NEAR_STEP) : -gkl_min(2 * sd[k], FAR_STEP));
    fit_at(self, theta, 1, false);
    note_fit(self);
    theta[k] = mode.theta[k];
  }
  self->surrogate = gkl_new_surrogate(self->integrand->coordinates, hyper, self->fits, covariance);
  if (!self->surrogate)
    gkl_fail(context, GKL_NUMERIC, "y", "The likelihood of `y` is beyond double precision.");
  self->copula = gkl_new_copula(context, d, mode.theta, covariance);
  gkl_train_surrogate(self->surrogate, self->count, self->fits);
  gkl_adapt_copula(&self->copula, gkl_surrogate_density, self->surrogate);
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
    if (gkl_copula_sd(&self->copula, k) > GKL_NARROW_SD) return false;
  return (double)self->d <= AXIS_RADIUS * AXIS_RADIUS;
}

static size_t node_count(size_t d) {
  return 3 * d > LEAST_NODES ? 2 * ((3 * d + 1) / 2) : LEAST_NODES;
}

/* On the newest fits, as far as the cube of their size allows. */
static void train(const exploration *self) {
  gkl_evidence_at *kept = gkl_alloc(self->integrand->context, self->count, sizeof *kept);
  size_t count = 0;
  for (size_t n = self->count; n-- > 0 && count * (self->d + 1) < MOST_TRAINING;)
    if (isfinite(self->fits[n].value)) kept[count++] = self->fits[n];
  gkl_train_surrogate(self->surrogate, count, kept);
}

/* Fits at the rows of `theta`, and learns from them. Each node's `log_density` is what the
 * surrogate gained there. Returns the root mean square of that. */
static double learn_at(exploration *self, size_t count, const double *theta, bool is_kept,
                       gkl_node *nodes) {
  double *before = gkl_doubles(self->integrand->context, count, 2), *after = before + count;
  double squares = 0;
  gkl_surrogate_density(self->surrogate, count, theta, before);
  for (size_t n = 0; n < count; n++) {
    nodes[n] = fit_at(self, theta + n, count, is_kept);
    note_fit(self);
  }
  train(self);
  gkl_surrogate_density(self->surrogate, count, theta, after);
  for (size_t n = 0; n < count; n++) {
    nodes[n].log_density = isfinite(before[n]) ? after[n] - before[n] : 0;
    squares += nodes[n].log_density * nodes[n].log_density;
  }
  self->moved = gkl_adapt_copula(&self->copula, gkl_surrogate_density, self->surrogate);
  if (self->moved > UNSETTLED)
    gkl_adapt_copula(&self->copula, gkl_surrogate_density, self->surrogate);
  return sqrt(squares / (double)count);
}

/* Returns whether it settled. */
static bool explore(exploration *self) {
  gkl_context *context = self->integrand->context;
  const size_t count = 2 * self->d;
  double *theta = gkl_doubles(context, count, self->d);
  gkl_node *nodes = gkl_alloc(context, count, sizeof *nodes);
  for (int round = 0; round < MOST_ROUNDS; round++) {
    gkl_least_known(self->surrogate, self->copula.count, self->copula.theta, self->copula.weight,
                    count, theta);
    if (learn_at(self, count, theta, false, nodes) < TAIL_ERROR && self->moved < SETTLED)
      return true;
  }
  return false;
}

/* The nodes are placed by the old surrogate, so their weights gain the ratio of the new one to it,
 * within the bounds where that is reliable. Returns as learn_at does. */
static double place_nodes(exploration *self, gkl_integral *integral) {
  gkl_context *context = self->integrand->context;
  const bool is_axial = is_narrow(self);
  size_t count = node_count(self->d);
  double weight = 1 / (double)count;
  double *theta = is_axial ? axial_design(context, self->d, &count, &weight)
                           : gkl_balanced_normals(context, self->d, count);
  gkl_apply_copula(&self->copula, count, theta);
  gkl_node *nodes = gkl_alloc(context, count, sizeof *nodes);
  const double error = learn_at(self, count, theta, true, nodes);
  *integral = (gkl_integral){count, nodes, .converged = self->moved < UNSETTLED};
  for (size_t n = 0; n < count; n++) {
    nodes[n].weight = is_axial && n == 2 * self->d ? 1 - (double)n * weight : weight;
    nodes[n].log_density = gkl_max(-1, gkl_min(nodes[n].log_density, 1));
    integral->converged = integral->converged && nodes[n].converged;
  }
  gkl_weigh_nodes(count, nodes);
  return error;
}

static void true_density(void *data, size_t count, const double *theta, double *log_density) {
  exploration *self = data;
  for (size_t n = 0; n < count; n++) {
    log_density[n] = -INFINITY;
    if (self->failures > MOST_FAILURES) continue;
    const gkl_node node = fit_at(self, theta + n, count, false);
    log_density[n] = isnan(node.log_density) ? -INFINITY : node.log_density;
    for (size_t k = 0; k < self->d; k++)
      if (node.theta[k] != theta[n + k * count]) log_density[n] = -INFINITY;
  }
}

/* With no surrogate, from a normal that covers the mode and one other point. */
static gkl_integral sample_fits(exploration *self, const double *sd, const double *other) {
  gkl_context *context = self->integrand->context;
  const size_t d = self->d, count = 2 * node_count(d);
  double *middle = gkl_zeros(context, d, d + 1), *covariance = middle + d;
  for (size_t k = 0; k < d; k++) {
    middle[k] = 0.5 * (self->fits->theta[k] + other[k]);
    covariance[k + k * d] = 4 * sd[k] * sd[k] + (other[k] - middle[k]) * (other[k] - middle[k]);
  }
  self->copula = gkl_new_copula(context, d, middle, covariance);
  self->moved = INFINITY;
  for (int round = 0;
       round < MOST_ROUNDS && self->moved > 2 * SETTLED && self->failures <= MOST_FAILURES; round++)
    self->moved = gkl_adapt_copula(&self->copula, true_density, self);
  double *theta = gkl_balanced_normals(context, d, count);
  gkl_apply_copula(&self->copula, count, theta);
  gkl_integral integral = {count, gkl_alloc(context, count, sizeof(gkl_node)),
                           .converged = self->moved < UNSETTLED && self->failures <= MOST_FAILURES};
  for (size_t n = 0; n < count; n++) {
    integral.nodes[n] = fit_at(self, theta + n, count, true);
    integral.nodes[n].weight = 1 / (double)count;
    integral.converged = integral.converged && integral.nodes[n].converged;
  }
  return integral;
}

/* Returns whether it settled. */
static bool use_surrogate(exploration *self, const double *sd, gkl_integral *integral) {
  begin(self, sd);
  if (is_narrow(self) && place_nodes(self, integral) < NODE_ERROR && self->moved < SETTLED)
    return true;
  for (int tries = 0; tries < MOST_TRIES; tries++) {
    const bool is_explored = explore(self);
    if (place_nodes(self, integral) < TAIL_ERROR && is_explored && self->moved < 2 * SETTLED)
      return true;
  }
  return false;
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

static bool is_small_model(const gkl_model *model) {
  const double work = model->blocks->predictors                           ? JOINT_SITE
                      : model->group_count > 0 && !gkl_is_gaussian(model) ? CORRECTED_SITE
                                                                          : 1;
  return (double)model->hyper_count * (work * (double)model->site_count + (double)model->size) <
         SMALL_MODEL;
}

static const gkl_hyperparameter *within_reach(const gkl_joint_integrand *integrand,
                                              const double *mode) {
  const size_t d = integrand->model->hyper_count;
  gkl_hyperparameter *hyper = gkl_alloc(integrand->context, d, sizeof *hyper);
  for (size_t k = 0; k < d; k++) {
    hyper[k] = integrand->model->hyper[k];
    hyper[k].least = gkl_max(hyper[k].least, mode[k] - REACH);
    hyper[k].most = gkl_min(hyper[k].most, mode[k] + REACH);
  }
  return hyper;
}

gkl_integral gkl_integrate_jointly(const gkl_joint_integrand *integrand, void *data,
                                   gkl_evidence_at mode, const double *sd, const double *rival) {
  const size_t d = integrand->model->hyper_count,
               room = 1 + 2 * d + (MOST_TRIES * (MOST_ROUNDS + 1) + 1) * node_count(d);
  exploration self = {integrand, data, d,
                      .fits = gkl_alloc(integrand->context, room, sizeof(gkl_evidence_at))};
  self.hyper = within_reach(integrand, mode.theta);
  self.fits[self.count++] = mode;
  const bool is_small = is_small_model(integrand->model);
  gkl_integral integral;
  const bool is_settled = !(rival && is_small) && use_surrogate(&self, sd, &integral);
  if (!is_settled && is_small) integral = sample_fits(&self, sd, rival ? rival : mode.theta);
  integral.converged = integral.converged && (is_small || !rival);
  integral.log_mass = self.copula.log_mass;
  integral.marginals = find_marginals(&self);
  return integral;
}
