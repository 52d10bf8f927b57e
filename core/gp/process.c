#include "gp/process.h"
#include "gp/distinct.h"
#include "record/record.h"

#include <math.h>
#include <string.h>

/* A trial of hyperparameters that needs more iterations than this is given up. */
enum { TRIAL_ITERATIONS = 150 };

static void read_points(gkl_process *self) {
  const gkl_design *x = &self->block.design;
  size_t *latent = gkl_alloc(self->context, x->rows, sizeof *latent);
  self->points = gkl_distinct_points(self->context, self->kernel, x, "x", latent);
  const size_t size = self->points.count;
  self->model = (gkl_model){size, .blocks = &self->block, .block_count = 1, .site_count = x->rows};
  gkl_init_dual(&self->dual, self->context, &self->model, size, latent);
}

/* A linear kernel gives functions that vanish at its centre. A learned mean is their value there,
 * which is best determined amid the data. */
static void centre_linear_terms(gkl_process *self, bool learns_mean) {
  const gkl_design *x = &self->block.design;
  double *means = gkl_zeros(self->context, x->cols, 2);
  if (learns_mean)
    gkl_column_moments(self->context, x, self->block.frequency, means, means + x->cols);
  for (size_t l = 0; l < self->kernel->leaf_count; l++) {
    gkl_term *term = self->kernel->leaves[l];
    if (term->kind != GKL_KERNEL_LINEAR || term->centre) continue;
    double *centre = gkl_doubles(self->context, term->input_count, 1);
    for (size_t d = 0; d < term->input_count; d++) centre[d] = means[term->inputs[d]];
    term->centre = centre;
  }
}

static void list_hyperparameters(gkl_process *self, double mean) {
  const gkl_likelihood *likelihood = &self->block.likelihood;
  self->mean_at = self->kernel->count;
  self->spread_at = self->mean_at + 1;
  self->count = self->spread_at + (likelihood->aux_name != NULL);
  self->theta = gkl_doubles(self->context, self->count, 1);
  self->least = gkl_doubles(self->context, self->count, 1);
  self->most = gkl_doubles(self->context, self->count, 1);
  self->is_free = gkl_alloc(self->context, self->count, sizeof(bool));
  for (size_t k = 0; k < self->mean_at; k++) self->theta[k] = log(self->kernel->values[k]);
  self->theta[self->mean_at] = mean;
  self->given_aux = likelihood->aux;
  self->given_spread = log(likelihood->aux) / likelihood->spread_power;
  if (likelihood->aux_name) self->theta[self->spread_at] = self->given_spread;
  for (size_t k = 0; k < self->count; k++) self->is_free[k] = isnan(self->theta[k]);
}

gkl_process *gkl_new_process(gkl_context *context, const gkl_value *arguments) {
  gkl_process *self = gkl_alloc(context, 1, sizeof *self);
  const gkl_value *x = gkl_read_matrix(context, arguments, "x", GKL_ANY_LENGTH, GKL_ANY_LENGTH,
                                       GKL_FINITE),
                  *y = gkl_required(context, arguments, "y");
  gkl_design design = {x->rows, x->cols, .dense = x->real};
  /* One input may come as a row. */
  if (x->rows == 1 && x->cols > 1 && (y->rows == x->cols || (y->rows == 1 && y->cols == x->cols)))
    design = (gkl_design){x->cols, 1, .dense = x->real};
  if (design.rows == 0 || design.cols == 0)
    gkl_fail(context, GKL_SHAPE, "x", "`x` has no %s.", design.rows ? "columns" : "rows");
  gkl_value *defaults = gkl_list(context), *se = gkl_list(context);
  gkl_set_string(context, se, "kernel", "se");
  gkl_set(context, defaults, "kernel", se);
  gkl_set_string(context, defaults, "family", "gaussian");
  for (size_t k = 0; k < arguments->rows; k++)
    if (arguments->items[k]->kind != GKL_NULL)
      gkl_set(context, defaults, arguments->names[k], arguments->items[k]);
  *self = (gkl_process){
      context,
      .block = gkl_read_block(context, arguments, design, gkl_read_likelihood(context, defaults)),
      .kernel = gkl_read_kernel(context, defaults, "kernel", design.cols)};
  gkl_control control = gkl_read_control(context, arguments);
  const double mean = gkl_read_number(context, arguments, "mean", GKL_FINITE, NAN);
  centre_linear_terms(self, isnan(mean));
  list_hyperparameters(self, mean);
  read_points(self);
  self->method = control.method;
  /* All the methods are exact for Gaussian sites, and Laplace's needs no variances. */
  if (self->block.likelihood.is_gaussian) control.method = GKL_METHOD_LAPLACE;
  self->loop = gkl_new_loop(&self->dual.form, control.method);
  self->control = control;
  return self;
}

static bool restart_from_parabolas(gkl_process *self, double mean_change) {
  gkl_form *form = &self->dual.form;
  double *mean = gkl_loop_status_of(self->loop).state;
  if (!form->factor(form, mean + form->mean_size)) return false;
  gkl_dual_recombine(&self->dual, mean_change, mean);
  return true;
}

static void move_to(gkl_process *self, const double *theta) {
  gkl_likelihood *likelihood = &self->block.likelihood;
  const double mean_change = theta[self->mean_at] - self->theta[self->mean_at];
  const size_t kernel_bytes = self->mean_at * sizeof *theta;
  if (!self->is_fitted || memcmp(theta, self->theta, kernel_bytes) != 0) {
    for (size_t k = 0; k < self->mean_at; k++)
      if (self->is_free[k]) self->kernel->values[k] = exp(theta[k]);
    gkl_place_points(self->kernel, &self->points);
    gkl_kernel_matrix(self->kernel, &self->points, &self->points, self->dual.kernel);
    gkl_dual_renew(&self->dual);
  }
  memmove(self->theta, theta, self->count * sizeof *theta);
  for (size_t i = 0; i < self->dual.size; i++) self->dual.prior_mean[i] = theta[self->mean_at];
  if (likelihood->aux_name && theta[self->spread_at] == self->given_spread)
    likelihood->aux = self->given_aux;
  else if (likelihood->aux_name)
    likelihood->aux = exp(likelihood->spread_power * theta[self->spread_at]);
  if (!self->is_fitted || likelihood->is_gaussian || !restart_from_parabolas(self, mean_change))
    gkl_loop_forget(self->loop);
}

double gkl_process_fit(gkl_process *self, const double *theta, double tolerance) {
  if (!self->is_fitted || memcmp(theta, self->theta, self->count * sizeof *theta) != 0)
    move_to(self, theta);
  self->is_fitted = false;
  self->converged =
      gkl_loop_run(self->loop, gkl_with_tolerance(self->control, tolerance)) == GKL_CONVERGED;
  self->is_fitted = self->converged;
  return gkl_loop_evidence(self->loop);
}

typedef struct {
  gkl_process *process;
  const double *theta;
  double tolerance, evidence;
} trial;

static void run_trial(gkl_context *context, void *data) {
  trial *at = data;
  at->evidence = gkl_process_fit(at->process, at->theta, at->tolerance);
  (void)context;
}

double gkl_process_try(gkl_process *self, const double *theta, double tolerance) {
  trial at = {self, theta, tolerance, -INFINITY};
  size_t *limit = &self->control.max_iterations;
  const size_t asked = *limit;
  if (asked > TRIAL_ITERATIONS) *limit = TRIAL_ITERATIONS;
  const gkl_status status = gkl_guard(self->context, run_trial, &at);
  *limit = asked;
  if (status != GKL_NUMERIC) gkl_pass_on(self->context, status);
  return self->is_fitted && isfinite(at.evidence) ? at.evidence : -INFINITY;
}
