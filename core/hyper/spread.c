#include "hyper/spread.h"
#include "base/simd.h"
#include "hyper/integral.h"
#include "hyper/search.h"

#include <string.h>

/* One node may do below this sd of t = log(spread), which 3,500 normal rows reach. It ignores how
 * the mean drifts with t, in sds per sd, and the share of the rows that the coefficients use up. At
 * these limits the first leaves out 0.25% of a variance, and the second 0.5%. */
static const double ONE_NODE_SD = 0.012, MOST_DRIFT = 0.05, MOST_USED_SHARE = 0.005;
/* Of the search's fits, in posterior sds. An error of e sds moves a Gaussian's slope by e^2, which
 * is small beside the slope's own sd, sqrt(2 n). */
static const double SEARCH_TOLERANCE = 0.02, MANY_ROWS_TOLERANCE = 0.7;
/* The search ends within a quarter of an sd, since the nodes correct the rest; within 10 sds if one
 * node may do, since that step is below 0.12; and within 5% on a sample of the rows. */
static const double LAST_SDS = 0.25, NARROW_LAST_SDS = 10, SAMPLE_LAST_STEP = 0.05;
static const double LONGEST_STEP = 3, NEGLIGIBLE_WEIGHT = 1e-8;
enum { SEARCH_STEPS = 80, SAMPLE_STEPS = 10 };

typedef struct {
  gkl_loop *loop;
  gkl_form *form;
  gkl_control control;
  bool is_sample; /* of the rows */
} fitter;

typedef struct {
  double *mean;
  const gkl_factor *factor;
} gaussian;

double gkl_log_hyperprior(gkl_hyperprior prior, double theta) {
  return log(prior.rate) + theta - prior.rate * exp(theta);
}

static _Noreturn void refuse_exact_fit(const gkl_form *form) {
  gkl_fail(
      form->context, GKL_IMPROPER, "aux",
      "The model fits the data exactly, so the posterior of the %s is improper. Give its value "
      "in `aux`.",
      form->model->hyper->name);
}

static void set_spread(const fitter *self, double t) {
  if (t < self->form->model->hyper->least) refuse_exact_fit(self->form);
  gkl_set_hyperparameters(self->form->context, self->form->model, &t);
}

/* Always by KL, whose slope is exact, so that the search needs no evidence. The nodes then correct
 * the mode for the method in use. */
static gkl_evaluation evaluate(void *data, const double *t, double tolerance) {
  const fitter *self = data;
  set_spread(self, *t);
  tolerance = self->form->can_thin ? MANY_ROWS_TOLERANCE : SEARCH_TOLERANCE;
  if (self->is_sample)
    gkl_loop_sample(self->loop, GKL_METHOD_KL);
  else
    gkl_loop_run(self->loop, (gkl_control){GKL_METHOD_KL, tolerance, self->control.max_iterations});
  return (gkl_evaluation){.log_density = NAN};
}

/* The root of a slope of the form a + b exp(-2 t), as a Gaussian's is. */
static double newton_step(double slope, double curvature) {
  const double step = 2 * slope < curvature ? -0.5 * log1p(-2 * slope / curvature) : 1;
  return gkl_max(-LONGEST_STEP, gkl_min(step, LONGEST_STEP));
}

/* At fixed marginals. At the best Gaussian the slope is that of the bound, but the curvature is too
 * high, since the fit gives way as t moves. */
static void differentiate(void *data, gkl_derivatives *at) {
  const fitter *self = data;
  const gkl_hyperparameter *hyper = self->form->model->hyper;
  const gkl_pass pass = {GKL_RULE_SPREAD, .reuse_variances = true, .thinned = self->is_sample};
  const gkl_totals totals = gkl_loop_probe(self->loop, pass, NULL);
  const double prior_curvature = hyper->prior.rate * pow(*hyper->value, 1 / hyper->power);
  const double slope = *at->gradient = totals.spread_slopes[0] + 1 - prior_curvature;
  const double curvature = *at->information =
      gkl_max(prior_curvature - totals.spread_slopes[1], 1 / (GKL_WIDEST_SD * GKL_WIDEST_SD));
  *at->damping = slope == 0 ? 0 : slope / newton_step(slope, curvature) - curvature;
  *at->longest_step = LONGEST_STEP;
  const double sd = 1 / sqrt(curvature);
  const double sds = self->is_sample    ? SAMPLE_LAST_STEP / sd
                     : sd < ONE_NODE_SD ? NARROW_LAST_SDS
                                        : 0;
  at->sure_gain = 0.5 * sds * sds;
}

/* The mode includes the last, unchecked step. */
static gkl_mode climb_from(fitter self, double t, bool is_sample) {
  const gkl_hyperparameter *hyper = self.form->model->hyper;
  const gkl_objective objective = {self.form->context,
                                   1,
                                   hyper,
                                   evaluate,
                                   differentiate,
                                   .overstates_curvature = true,
                                   .most_steps = is_sample ? SAMPLE_STEPS : SEARCH_STEPS};
  gkl_mode mode = gkl_new_mode(&objective, &(double){gkl_max(t, hyper->least + 1)});
  self.is_sample = is_sample;
  gkl_climb(&objective, &self, &mode, 0.5 * LAST_SDS * LAST_SDS);
  if (!is_sample && *mode.theta <= hyper->least) refuse_exact_fit(self.form);
  *mode.theta += *mode.step;
  /* One node cannot correct the curvature, which on Gaussian sites falls as exp(-2 t). */
  if (gkl_spread_block(self.form->model)->likelihood.is_gaussian &&
      *mode.information * ONE_NODE_SD * ONE_NODE_SD > 1)
    *mode.information *= exp(-2 * *mode.step);
  return mode;
}

/* The less a node will weigh, the more loosely it may be fitted. */
static void fit_node(void *data, gkl_node *node, double share) {
  const fitter *self = data;
  gkl_form *form = self->form;
  const double asked = self->control.tolerance,
               tolerance = gkl_max(asked, gkl_min(asked / share, 1e-3));
  if (node->theta) set_spread(self, *node->theta);
  node->converged =
      gkl_loop_run(self->loop, gkl_with_tolerance(self->control, tolerance)) == GKL_CONVERGED;
  node->log_density = gkl_loop_evidence(self->loop);
  if (node->theta) node->log_density += gkl_log_hyperprior(form->model->hyper->prior, *node->theta);
  gaussian *fit = node->fit = gkl_alloc(form->context, 1, sizeof *fit);
  fit->mean = gkl_doubles(form->context, form->model->size, 1);
  fit->factor = form->result(form, gkl_loop_status_of(self->loop).state, fit->mean);
}

static bool one_node_is_enough(void *data, double mode, double sd) {
  const fitter *self = data;
  const double used_share = 2 * sd * sd * (double)self->form->model->size;
  if (sd > ONE_NODE_SD || used_share > MOST_USED_SHARE) return false;
  const bool is_point = self->control.method == GKL_METHOD_LAPLACE;
  const gkl_pass pass = {is_point ? GKL_RULE_POINT : GKL_RULE_EXPECTED, .reuse_variances = true};
  double drift;
  set_spread(self, mode + sd);
  gkl_loop_probe(self->loop, pass, &drift);
  return drift < MOST_DRIFT;
}

static gkl_integral integrate_spread(fitter *self) {
  const gkl_hyperparameter *hyper = self->form->model->hyper;
  const double start =
      self->form->can_thin ? *climb_from(*self, hyper->start, true).theta : hyper->start;
  const gkl_mode mode = climb_from(*self, start, false);
  const gkl_integrand integrand = {self->form->context, 1, hyper, fit_node, one_node_is_enough};
  /* Evidences under different fractions of EP cannot be weighed against each other. */
  for (;;) {
    const double power = gkl_loop_status_of(self->loop).ep_power;
    const gkl_integral integral = gkl_integrate(&integrand, self, mode.theta, mode.information);
    if (gkl_loop_status_of(self->loop).ep_power == power) return integral;
  }
}

static void keep_nodes(gkl_context *context, const gkl_model *model, const gkl_integral *integral,
                       gkl_posterior *posterior) {
  const size_t size = posterior->size, room = integral->count;
  double *weight = gkl_doubles(context, room, 1),
         *values = gkl_doubles(context, room, model->hyper_count);
  double *mean = gkl_doubles(context, size, room), total = 0;
  posterior->factor = gkl_alloc(context, room, sizeof(const gkl_factor *));
  size_t count = 0;
  for (const gkl_node *node = integral->nodes; node < integral->nodes + room; node++) {
    if (node->weight < NEGLIGIBLE_WEIGHT) continue;
    const gaussian *fit = node->fit;
    total += weight[count] = node->weight;
    for (size_t j = 0; j < model->hyper_count; j++)
      values[count + j * room] = gkl_hyper_value(&model->hyper[j], node->theta[j]);
    memcpy(mean + count * size, fit->mean, size * sizeof *mean);
    posterior->factor[count++] = fit->factor;
  }
  for (size_t k = 0; k < count; k++) weight[k] /= total;
  posterior->count = count;
  posterior->weight = weight;
  posterior->mean = mean;
  if (model->hyper_count == 0) return;
  gkl_hyper_posterior *hyper = gkl_alloc(context, model->hyper_count, sizeof *hyper);
  for (size_t j = 0; j < model->hyper_count; j++)
    hyper[j] = (gkl_hyper_posterior){model->hyper[j], values + j * room, integral->marginals[j]};
  posterior->hyper = hyper;
  posterior->hyper_count = model->hyper_count;
}

void gkl_fit_mixture(gkl_form *form, gkl_control control, gkl_posterior *posterior) {
  gkl_loop *loop = gkl_new_loop(form, control.method);
  fitter self = {loop, form, control, false};
  const bool is_known = form->model->hyper_count == 0;
  gkl_node only = {.weight = 1};
  if (is_known) fit_node(&self, &only, 1);
  const gkl_integral integral =
      is_known ? (gkl_integral){1, &only, only.log_density, only.converged, NULL}
               : integrate_spread(&self);
  if (!integral.converged) gkl_warn_unconverged(loop);
  keep_nodes(form->context, form->model, &integral, posterior);
  posterior->log_evidence = integral.log_mass;
  posterior->converged = integral.converged;
  posterior->iterations = gkl_loop_status_of(loop).iterations;
  posterior->ep_power = gkl_loop_status_of(loop).ep_power;
  if (is_known && control.method == GKL_METHOD_KL)
    posterior->trace = gkl_loop_trace(loop, &posterior->trace_length);
}
