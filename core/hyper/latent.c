#include "hyper/latent.h"
#include "base/simd.h"
#include "hyper/frozen.h"
#include "hyper/joint.h"
#include "hyper/search.h"
#include "hyper/slopes.h"
#include "hyper/starts.h"
#include "linalg/blas.h"
#include "special/sobol.h"

#include <string.h>

/* In posterior sds. A slope's error is of first order in this, and at 0.15 the nodes' slopes misled
 * the surrogate. Far from the mode, a fit may be off by this share of the way there. */
static const double NODE_TOLERANCE = 0.04, SEARCH_SHARE = 0.03;
/* In nats for each coefficient. With more, the loop's steps shrink slowly and understate its error:
 * at 0.04, the usual tolerance left a group's sd 0.1 posterior sds low. */
static const double MILD_CORRECTION = 0.006;
/* From within so many sds one step may reach the mode, where a loose fit would be made again. */
static const double LAST_DISTANCE = 5;
/* A second start for the scale of a prior, in theta. A mode within so many nats is a rival. */
static const double SECOND_START = -4, RIVAL_NATS = 5;
/* The search ends when a step promises less than this, which is a third of an sd. */
static const double LEAST_GAIN = 0.05;
/* For each coefficient: the correction itself moves the mode by about so many nats. */
static const double APPROACH_GAIN = 0.002;
/* In theta. Below its mode an sd's curvature grows quickly, so a longer rise would overshoot. */
static const double LONGEST_STEP = 1.5, LONGEST_RISE = 0.8;
/* In theta: over a longer step a curvature changes by half. The guess was up to 2.5 times too high.
 */
static const double NEAR_STEP = 0.25, LEAST_SHARE = 0.25;
/* In nats, and as a share of the correction, whose slopes are right only to first order. */
static const double VALUE_ERROR = 0.02, CORRECTION_ERROR = 0.1;
enum { SEARCH_STEPS = 100, MOST_CLIMBS = 8 };

typedef struct {
  gkl_fitter fitter;
  gkl_effects *effects; /* NULL while there is to be no correction */
  gkl_effect_shapes shapes;
  gkl_warm_starts starts;
  gkl_frozen frozen;          /* without a mean unless it is in use */
  double distance, tolerance; /* to the mode, in sds; and of the last fit */
  bool is_gaussian, converged;
  size_t fits;
  gkl_evidence_at last;
  const double *first_theta;
  gkl_evidence_at before; /* the last that the search differentiated */
  double *curvature, curvature_share;
} latent;

bool gkl_has_latent_unknowns(const gkl_model *model) {
  const gkl_block *spread = gkl_spread_block(model);
  return model->hyper_count > (spread && !spread->is_prior && !spread->penalty ? 1 : 0);
}

static void correct(latent *self) {
  self->shapes = gkl_correct_effects(self->effects, self->fitter.loop);
  self->converged = self->converged && !isnan(self->shapes.log_evidence);
  self->last.value += self->shapes.log_evidence;
  self->last.error += CORRECTION_ERROR * fabs(self->shapes.log_evidence);
}

static void run_loop(gkl_context *context, void *data) {
  latent *self = data;
  self->converged =
      gkl_loop_run(self->fitter.loop, gkl_with_tolerance(self->fitter.control, self->tolerance)) ==
      GKL_CONVERGED;
  (void)context;
}

/* A theta that is beyond double precision has no evidence. The loop then goes back to the first, so
 * that it always holds a fit. */
static bool try_loop(latent *self) {
  gkl_context *context = self->fitter.form->context;
  const gkl_status status = gkl_guard(context, run_loop, self);
  if (status != GKL_NUMERIC || !self->first_theta) gkl_pass_on(context, status);
  if (!self->first_theta) self->first_theta = self->last.theta;
  if (status == GKL_OK) return true;
  gkl_set_hyperparameters(context, self->fitter.form->model, self->first_theta);
  gkl_loop_forget(self->fitter.loop);
  run_loop(context, self);
  self->converged = false;
  self->last.value = -INFINITY;
  return false;
}

static void fit_at(latent *self, const double *theta, double tolerance) {
  const gkl_fitter *fitter = &self->fitter;
  gkl_context *context = fitter->form->context;
  gkl_progress(context, "Fit %zu of the search and the integral over the unknown scales",
               ++self->fits);
  gkl_set_hyperparameters(context, fitter->form->model, theta);
  self->last = (gkl_evidence_at){gkl_copy(context, theta, fitter->form->model->hyper_count),
                                 .error = VALUE_ERROR};
  self->tolerance = self->frozen.mean ? 0 : tolerance;
  if (self->frozen.mean) {
    self->last.value = gkl_refit_frozen(fitter, &self->frozen);
    return;
  }
  gkl_start_warm(&self->starts, theta);
  if (!try_loop(self)) return;
  self->last.value = gkl_loop_evidence(fitter->loop);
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
  if (control.method == GKL_METHOD_LAPLACE || self->is_gaussian) return control.tolerance;
  const double skew = fabs(self->shapes.log_evidence) / (double)self->fitter.form->model->size;
  return tolerance / gkl_min(gkl_max(skew / MILD_CORRECTION, 1), 10);
}

static gkl_evaluation evaluate(void *data, const double *theta, double tolerance) {
  latent *self = data;
  const double loose =
      tolerance > 0 && self->distance > LAST_DISTANCE ? SEARCH_SHARE * self->distance : 0;
  fit_at(self, theta, tolerance_for(self, gkl_max(loose, NODE_TOLERANCE)));
  const double density = self->last.value + gkl_log_hyperpriors(self->fitter.form->model, theta);
  return (gkl_evaluation){!isfinite(density) ? -INFINITY
                          : self->effects    ? NAN
                                             : density,
                          gkl_max(self->tolerance * self->tolerance, 1e-6),
                          gkl_loop_status_of(self->fitter.loop).ep_power};
}

/* A lone unknown's curvature is that between the search's last two points, if they are near and
 * were both corrected or both not. Otherwise the last such share of the guess still holds. */
static void refine_curvature(latent *self) {
  const gkl_evidence_at before = self->before, here = self->before = self->last;
  if (self->fitter.form->model->hyper_count > 1) return;
  const double step = before.theta ? *here.theta - *before.theta : 0;
  const double rise = step * step * *self->curvature;
  if (fabs(step) < NEAR_STEP && rise > 1)
    self->curvature_share =
        gkl_max(gkl_min((*before.slope - *here.slope) * step / rise, 1), LEAST_SHARE);
  *self->curvature *= self->curvature_share;
}

static void differentiate(void *data, gkl_derivatives *at) {
  latent *self = data;
  const gkl_model *model = self->fitter.form->model;
  find_slopes(self);
  refine_curvature(self);
  self->distance = 0;
  for (size_t k = 0; k < model->hyper_count; k++) {
    double curvature;
    const double slope = at->gradient[k] =
        self->last.slope[k] +
        gkl_hyperprior_slope(model->hyper[k].prior, self->last.theta[k], &curvature);
    curvature = gkl_max(curvature + self->curvature[k], 1 / (GKL_WIDEST_SD * GKL_WIDEST_SD));
    at->information[k * (model->hyper_count + 1)] = curvature;
    const double step =
        model->hyper[k].power == 0 ? slope / curvature : gkl_step_to_root(slope, curvature);
    const double kept = gkl_max(-LONGEST_STEP, gkl_min(step, LONGEST_RISE));
    at->damping[k] = kept == 0 ? 0 : slope / kept - curvature;
    at->longest_step[k] = LONGEST_STEP;
    self->distance = hypot(self->distance, slope / sqrt(curvature));
  }
}

static gkl_objective objective_of(const gkl_form *form) {
  return (gkl_objective){form->context, form->model->hyper_count,  form->model->hyper, evaluate,
                         differentiate, .most_steps = SEARCH_STEPS};
}

/* Far from the mode, a correction costs more than its fit and changes nothing. */
static void approach(latent *self, double *theta) {
  const gkl_objective objective = objective_of(self->fitter.form);
  gkl_mode mode = gkl_new_mode(&objective, theta);
  gkl_climb(&objective, self, &mode, APPROACH_GAIN * (double)self->fitter.form->model->size);
  self->distance = 0;
  self->before.theta = NULL;
  for (size_t k = 0; k < objective.count; k++)
    theta[k] = gkl_max(objective.hyper[k].least,
                       gkl_min(mode.theta[k] + mode.step[k], objective.hyper[k].most));
}

static gkl_mode climb(latent *self, const double *start) {
  const gkl_objective objective = objective_of(self->fitter.form);
  gkl_mode mode = gkl_new_mode(&objective, start);
  for (int climbs = 0; climbs < MOST_CLIMBS; climbs++) {
    gkl_climb(&objective, self, &mode, LEAST_GAIN);
    if (self->tolerance <= NODE_TOLERANCE) break;
    gkl_axpy(objective.count, 1, mode.step, mode.theta);
    self->distance = 0;
  }
  if (!mode.converged) {
    fit_at(self, mode.theta, tolerance_for(self, NODE_TOLERANCE));
    find_slopes(self);
  }
  return mode;
}

static void keep_shapes(const latent *self, gkl_node_fit *fit) {
  const gkl_model *model = self->fitter.form->model;
  double *variance = fit->variance = gkl_zeros(self->fitter.form->context, model->size, 2);
  fit->skewness = variance + model->size;
  fit->factor->diagonal(fit->factor, variance);
  for (size_t j = 0; j < model->groups->first; j++) variance[j] = NAN;
  for (size_t t = 0; t < model->term_count; t++) {
    const gkl_entries *entries = &model->terms[t].precision;
    for (size_t e = 0; self->shapes.excess[t] && e < entries->count; e++) {
      const size_t j = entries->row[e];
      if (j != entries->column[e]) continue;
      variance[j] += self->shapes.excess[t][e];
      fit->skewness[j] = self->shapes.cumulant[j] / (variance[j] * sqrt(variance[j]));
    }
  }
}

static gkl_node_fit *keep_fit(const latent *self) {
  gkl_form *form = self->fitter.form;
  const size_t size = form->model->size;
  gkl_node_fit *fit = gkl_alloc(form->context, 1, sizeof *fit);
  *fit = (gkl_node_fit){.mean = gkl_doubles(form->context, size, 1)};
  fit->factor = form->result(form, gkl_loop_status_of(self->fitter.loop).state, fit->mean);
  if (!self->effects) return fit;
  gkl_axpy(size, 1, self->shapes.shift, fit->mean);
  keep_shapes(self, fit);
  return fit;
}

static void fit_node(void *data, gkl_node *node, double share) {
  latent *self = data;
  fit_at(self, node->theta, tolerance_for(self, NODE_TOLERANCE));
  node->converged = self->converged;
  node->log_density = self->last.value + gkl_log_hyperpriors(self->fitter.form->model, node->theta);
  if (share > 0) node->fit = keep_fit(self);
}

static gkl_evidence_at slopes_of(void *data) {
  latent *self = data;
  find_slopes(self);
  return self->last;
}

/* Climbs with the parabolas frozen, and refits, until a refit needs no step. Leaves them frozen if
 * it can; in any case `theta` is then a start. */
static void try_freezing(latent *self, double *theta) {
  const size_t d = self->fitter.form->model->hyper_count;
  double tolerance = gkl_max(SEARCH_SHARE * self->distance, 1);
  for (int climbs = 0; climbs < MOST_CLIMBS; climbs++, tolerance = NODE_TOLERANCE) {
    const size_t before = gkl_loop_status_of(self->fitter.loop).iterations;
    self->frozen.mean = NULL;
    self->starts.count = 0;
    fit_at(self, theta, tolerance);
    if (!self->converged || !gkl_can_freeze(&self->fitter)) return;
    self->frozen = gkl_freeze(&self->fitter);
    if (climbs > 0 && gkl_loop_status_of(self->fitter.loop).iterations <= before + 2) return;
    memcpy(theta, climb(self, theta).theta, d * sizeof *theta);
  }
}

/* Columns in different units can give the one scale of a ridge or a lasso a mode for each. Leaves
 * the loop at the higher, and returns the other if it matters. */
static const double *seek_rival(latent *self, gkl_mode *mode) {
  const gkl_model *model = self->fitter.form->model;
  double *start = gkl_copy(self->fitter.form->context, mode->theta, model->hyper_count);
  const gkl_block *block = model->blocks + model->block_count - 1;
  while (block > model->blocks && !(block->is_prior && block->spread)) block--;
  if (!block->is_prior || !block->spread || self->effects) return NULL;
  const size_t k = (size_t)(block->spread - model->hyper);
  const bool is_low = start[k] < block->spread->start + SECOND_START / 2;
  start[k] = block->spread->start + (is_low ? 1 : SECOND_START);
  const gkl_mode first = *mode, second = climb(self, start);
  const bool is_higher = second.log_density > first.log_density;
  *mode = is_higher ? second : climb(self, first.theta);
  const double gap = first.theta[k] - second.theta[k];
  const bool is_rival = fabs(second.log_density - first.log_density) < RIVAL_NATS &&
                        gap * gap * mode->information[k * (model->hyper_count + 1)] > 4;
  return !is_rival ? NULL : is_higher ? first.theta : second.theta;
}

static gkl_integral integrate_about(latent *self, const gkl_mode *mode, const double *rival) {
  gkl_context *context = self->fitter.form->context;
  const gkl_model *model = self->fitter.form->model;
  const size_t d = model->hyper_count;
  if (d == 1 && !rival && *mode->information * GKL_NARROW_SD * GKL_NARROW_SD < 1)
    return gkl_integrate(&(gkl_integrand){context, 1, model->hyper, fit_node, NULL}, self,
                         &(double){*mode->theta + *mode->step}, mode->information);
  double *sd = gkl_doubles(context, d, 1);
  for (size_t k = 0; k < d; k++) sd[k] = 1 / sqrt(mode->information[k + k * d]);
  const gkl_evidence_at peak = self->last.slope ? self->last : slopes_of(self);
  const gkl_joint_integrand integrand = {context, model,
                                         gkl_new_hyper_coordinates(self->fitter.form, peak.theta),
                                         fit_node, slopes_of};
  return gkl_integrate_jointly(&integrand, self, peak, sd, rival);
}

gkl_integral gkl_integrate_latent(const gkl_fitter *fitter, gkl_correction *correction) {
  gkl_context *context = fitter->form->context;
  const gkl_model *model = fitter->form->model;
  const size_t d = model->hyper_count;
  latent self = {*fitter,
                 .starts = {context, fitter->loop, .d = d},
                 .distance = sqrt((double)model->size),
                 .is_gaussian = gkl_is_gaussian(model),
                 .curvature = gkl_doubles(context, d, 1),
                 .curvature_share = 1};
  self.fitter.control.is_checked = !self.is_gaussian;
  double *start = gkl_doubles(context, d, 1);
  for (size_t k = 0; k < d; k++) start[k] = model->hyper[k].start;
  if (!self.is_gaussian) try_freezing(&self, start);
  gkl_effects *effects = NULL;
  /* With several predictors, a model whose every direction can be sampled is left to that. */
  const bool is_sampled = model->blocks->predictors && model->size < GKL_SOBOL_DIMENSIONS;
  if (fitter->control.is_auto && fitter->control.method == GKL_METHOD_KL && !self.frozen.mean &&
      !is_sampled)
    effects = gkl_new_effects(fitter->form);
  if (effects) {
    approach(&self, start);
    self.effects = effects;
    correction->remedy = GKL_FACTORISED;
  }
  gkl_mode mode = climb(&self, start);
  const double *rival = seek_rival(&self, &mode);
  return integrate_about(&self, &mode, rival);
}
