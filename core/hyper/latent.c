#include "hyper/latent.h"
#include "base/simd.h"
#include "hyper/joint.h"
#include "hyper/search.h"
#include "hyper/slopes.h"
#include "hyper/starts.h"
#include "linalg/blas.h"

/* In posterior sds, for the fits of the search and of the nodes. A slope's error is of first
 * order in these, and at 0.15 the nodes' slopes misled the surrogate. */
static const double SEARCH_TOLERANCE = 0.2, NODE_TOLERANCE = 0.04;
/* The search ends when a step promises less than this, which is a third of an sd. */
static const double LEAST_GAIN = 0.05;
static const double LONGEST_STEP = 1.5;
/* In nats, and as a share of the correction, whose slopes are right only to first order. */
static const double VALUE_ERROR = 0.02, CORRECTION_ERROR = 0.1;
enum { SEARCH_STEPS = 100 };

typedef struct {
  gkl_fitter fitter;
  gkl_effects *effects; /* NULL while there is to be no correction */
  gkl_effect_shapes shapes;
  gkl_warm_starts starts;
  bool is_gaussian, converged;
  size_t fits;
  gkl_evidence_at last;
  double *curvature;
} latent;

bool gkl_has_latent_unknowns(const gkl_model *model) {
  const gkl_block *spread = gkl_spread_block(model);
  return model->hyper_count > (spread && !spread->is_prior && !spread->penalty ? 1 : 0);
}

static double log_hyperpriors(const gkl_model *model, const double *theta) {
  double sum = 0;
  for (size_t k = 0; k < model->hyper_count; k++)
    sum += gkl_log_hyperprior(model->hyper[k].prior, theta[k]);
  return sum;
}

static void correct(latent *self) {
  self->shapes = gkl_correct_effects(self->effects, self->fitter.loop);
  self->converged = self->converged && !isnan(self->shapes.log_evidence);
  self->last.value += self->shapes.log_evidence;
  self->last.error += CORRECTION_ERROR * fabs(self->shapes.log_evidence);
}

static void fit_at(latent *self, const double *theta, double tolerance) {
  const gkl_fitter *fitter = &self->fitter;
  gkl_context *context = fitter->form->context;
  gkl_progress(context, "Fit %zu of the search and the integral over the unknown scales",
               ++self->fits);
  gkl_set_hyperparameters(context, fitter->form->model, theta);
  gkl_start_warm(&self->starts, theta);
  self->converged =
      gkl_loop_run(fitter->loop, gkl_with_tolerance(fitter->control, tolerance)) == GKL_CONVERGED;
  self->last = (gkl_evidence_at){gkl_copy(context, theta, fitter->form->model->hyper_count), NULL,
                                 gkl_loop_evidence(fitter->loop), VALUE_ERROR};
  /* One step fits Gaussian sites, and a form that changes its coordinates outdates its states. */
  if (self->converged && !self->is_gaussian && !fitter->form->recondition)
    gkl_note_state(&self->starts, self->last.theta);
  if (self->effects) correct(self);
}

/* Laplace's evidence is not stationary in its fit, so it is differenced whole. */
static void difference_fits(latent *self, double *slope) {
  const gkl_evidence_at here = self->last;
  const size_t d = self->fitter.form->model->hyper_count;
  double *theta = gkl_copy(self->fitter.form->context, here.theta, d);
  for (size_t k = 0; k < d; k++) {
    const double step = 0.1 / sqrt(gkl_max(self->curvature[k], 1));
    theta[k] += step;
    fit_at(self, theta, 1e-5);
    slope[k] = self->last.value / (2 * step);
    theta[k] -= 2 * step;
    fit_at(self, theta, 1e-5);
    slope[k] -= self->last.value / (2 * step);
    theta[k] = here.theta[k];
  }
  self->last = here;
}

static void find_slopes(latent *self) {
  gkl_form *form = self->fitter.form;
  double *slope = gkl_doubles(form->context, form->model->hyper_count, 1);
  gkl_evidence_slopes(form, self->fitter.loop, self->effects ? &self->shapes : NULL,
                      self->last.theta, slope, self->curvature);
  if (self->fitter.control.method == GKL_METHOD_LAPLACE) difference_fits(self, slope);
  self->last.slope = slope;
}

static double tolerance_for(const latent *self, double tolerance) {
  const gkl_control control = self->fitter.control;
  return control.method == GKL_METHOD_LAPLACE || self->is_gaussian ? control.tolerance : tolerance;
}

static gkl_evaluation evaluate(void *data, const double *theta, double tolerance) {
  latent *self = data;
  fit_at(self, theta, tolerance_for(self, tolerance > 0 ? SEARCH_TOLERANCE : NODE_TOLERANCE));
  const double density = self->last.value + log_hyperpriors(self->fitter.form->model, theta);
  return (gkl_evaluation){!isfinite(density) ? -INFINITY
                          : self->effects    ? NAN
                                             : density,
                          SEARCH_TOLERANCE * SEARCH_TOLERANCE,
                          gkl_loop_status_of(self->fitter.loop).ep_power};
}

static void differentiate(void *data, gkl_derivatives *at) {
  latent *self = data;
  const gkl_model *model = self->fitter.form->model;
  find_slopes(self);
  for (size_t k = 0; k < model->hyper_count; k++) {
    double curvature;
    const double slope = at->gradient[k] =
        self->last.slope[k] +
        gkl_hyperprior_slope(model->hyper[k].prior, self->last.theta[k], &curvature);
    curvature = gkl_max(curvature + self->curvature[k], 1 / (GKL_WIDEST_SD * GKL_WIDEST_SD));
    at->information[k * (model->hyper_count + 1)] = curvature;
    const double step =
        model->hyper[k].power == 0 ? slope / curvature : gkl_step_to_root(slope, curvature);
    const double kept = gkl_max(-LONGEST_STEP, gkl_min(step, LONGEST_STEP));
    at->damping[k] = kept == 0 ? 0 : slope / kept - curvature;
    at->longest_step[k] = LONGEST_STEP;
  }
}

static gkl_mode climb(latent *self, const double *start) {
  const gkl_form *form = self->fitter.form;
  const gkl_objective objective = {form->context,      form->model->hyper_count,
                                   form->model->hyper, evaluate,
                                   differentiate,      .most_steps = SEARCH_STEPS};
  gkl_mode mode = gkl_new_mode(&objective, start);
  gkl_climb(&objective, self, &mode, LEAST_GAIN);
  return mode;
}

static gkl_node_fit *keep_fit(const latent *self) {
  gkl_form *form = self->fitter.form;
  const size_t size = form->model->size;
  gkl_node_fit *fit = gkl_alloc(form->context, 1, sizeof *fit);
  *fit = (gkl_node_fit){.mean = gkl_doubles(form->context, size, 1)};
  fit->factor = form->result(form, gkl_loop_status_of(self->fitter.loop).state, fit->mean);
  if (!self->effects) return fit;
  const gkl_effect_shapes *shapes = &self->shapes;
  double *variance = fit->variance = gkl_doubles(form->context, size, 2);
  fit->skewness = variance + size;
  fit->factor->diagonal(fit->factor, variance);
  gkl_axpy(size, 1, shapes->shift, fit->mean);
  for (size_t j = 0; j < size; j++) {
    const double loading = shapes->loading[j];
    variance[j] = loading == 0 ? NAN : variance[j] + shapes->excess[j] * loading * loading;
    const double share = loading == 0 ? 0 : loading / sqrt(variance[j]);
    fit->skewness[j] = shapes->cumulant[j] * share * share * share;
  }
  return fit;
}

static void fit_node(void *data, gkl_node *node, double share) {
  latent *self = data;
  fit_at(self, node->theta, tolerance_for(self, NODE_TOLERANCE));
  node->converged = self->converged;
  node->log_density = self->last.value + log_hyperpriors(self->fitter.form->model, node->theta);
  if (share > 0) node->fit = keep_fit(self);
}

static gkl_evidence_at fit_with_slopes(void *data, gkl_node *node, bool is_kept) {
  latent *self = data;
  fit_node(self, node, is_kept);
  find_slopes(self);
  return self->last;
}

static gkl_integral integrate_about(latent *self, const gkl_mode *mode) {
  gkl_context *context = self->fitter.form->context;
  const gkl_model *model = self->fitter.form->model;
  const size_t d = model->hyper_count;
  if (d == 1 && *mode->information * GKL_NARROW_SD * GKL_NARROW_SD < 1)
    return gkl_integrate(&(gkl_integrand){context, 1, model->hyper, fit_node, NULL}, self,
                         &(double){*mode->theta + *mode->step}, mode->information);
  double *sd = gkl_doubles(context, d, 1);
  for (size_t k = 0; k < d; k++) sd[k] = 1 / sqrt(mode->information[k + k * d]);
  double *theta = gkl_copy(context, mode->theta, d);
  gkl_axpy(d, 1, mode->step, theta);
  if (!self->is_gaussian || !mode->converged)
    fit_with_slopes(self, &(gkl_node){.theta = theta}, false);
  return gkl_integrate_jointly(&(gkl_joint_integrand){context, model, fit_with_slopes}, self,
                               self->last, sd);
}

gkl_integral gkl_integrate_latent(const gkl_fitter *fitter, gkl_correction *correction) {
  gkl_context *context = fitter->form->context;
  const gkl_model *model = fitter->form->model;
  const size_t d = model->hyper_count;
  latent self = {*fitter, .curvature = gkl_doubles(context, d, 1)};
  self.is_gaussian = gkl_is_gaussian(model);
  self.starts = (gkl_warm_starts){context, fitter->loop, .d = d};
  self.fitter.control.is_checked = !self.is_gaussian;
  double *start = gkl_doubles(context, d, 1);
  for (size_t k = 0; k < d; k++) start[k] = model->hyper[k].start;
  if (fitter->control.is_auto && fitter->control.method == GKL_METHOD_KL)
    self.effects = gkl_new_effects(fitter->form);
  if (self.effects) correction->remedy = GKL_FACTORISED;
  const gkl_mode mode = climb(&self, start);
  return integrate_about(&self, &mode);
}
