#include "gp/process.h"
#include "gp/distinct.h"

#include <math.h>
#include <string.h>

/* A trial of hyperparameters that needs more iterations than this is given up. */
enum { TRIAL_ITERATIONS = 150 };

/* A linear kernel gives functions that vanish at its centre. A learned mean is their value there,
 * which is best determined amid the data. */
static void centre_linear_terms(gkl_process *self, bool learns_mean) {
  const gkl_design *x = &self->block.design;
  double *means = gkl_zeros(self->context, x->cols, 2);
  if (learns_mean)
    gkl_column_moments(self->context, x, self->block.frequency, means, means + x->cols);
  for (size_t l = 0; l < self->kernel->leaf_count; l++) {
    gkl_kernel_term *term = self->kernel->leaves[l];
    if (term->kind != GKL_KERNEL_LINEAR || term->centre) continue;
    double *centre = gkl_doubles(self->context, term->input_count, 1);
    for (size_t d = 0; d < term->input_count; d++) centre[d] = means[term->inputs[d]];
    term->centre = centre;
  }
}

static void assemble_kernel(gkl_context *context, gkl_prior_term *term, gkl_model *model) {
  gkl_process *self = term->data;
  gkl_place_points(self->kernel, &self->points);
  gkl_kernel_matrix(self->kernel, &self->points, &self->points, self->dual.kernel);
  gkl_dual_renew(&self->dual);
  (void)context, (void)model;
}

static void assemble_mean(gkl_context *context, gkl_prior_term *term, gkl_model *model) {
  gkl_process *self = term->data;
  for (size_t i = 0; i < model->size; i++) self->dual.prior_mean[i] = self->mean;
  (void)context;
}

static void list_hyperparameters(gkl_process *self) {
  gkl_likelihood *likelihood = &self->block.likelihood;
  self->mean_at = self->kernel->count;
  self->spread_at = self->mean_at + 1;
  self->count = self->model.hyper_count = self->spread_at + (likelihood->aux_name != NULL);
  gkl_hyperparameter *hyper = self->model.hyper =
      gkl_alloc(self->context, self->count, sizeof *hyper);
  for (size_t k = 0; k < self->mean_at; k++)
    hyper[k] = gkl_new_hyperparameter("process", "kernel", 1, &self->kernel->values[k]);
  hyper[self->mean_at] = gkl_new_hyperparameter("process", "mean", 0, &self->mean);
  if (likelihood->aux_name)
    hyper[self->spread_at] = gkl_new_hyperparameter("", likelihood->aux_name,
                                                    likelihood->spread_power, &likelihood->aux);
  self->theta = gkl_doubles(self->context, self->count, 1);
  for (size_t k = 0; k < self->count; k++) {
    self->theta[k] = gkl_given_theta(&hyper[k]);
    hyper[k].prior.kind = GKL_LOG_NORMAL; /* of rate 0: flat, until priors are set */
  }
  const size_t size = self->model.size;
  self->terms[0] = (gkl_prior_term){0, size, assemble_kernel, self, .hyper_count = self->mean_at};
  self->terms[1] = (gkl_prior_term){
      0, size, assemble_mean, self, .first_hyper = self->mean_at, .hyper_count = 1};
}

gkl_process *gkl_new_process(gkl_context *context, gkl_block block, gkl_kernel *kernel, double mean,
                             gkl_control control) {
  gkl_process *self = gkl_alloc(context, 1, sizeof *self);
  *self = (gkl_process){context,      .block = block,   .kernel = kernel,
                        .mean = mean, .asked = control, .control = control};
  centre_linear_terms(self, isnan(mean));
  size_t *latent = gkl_alloc(context, block.design.rows, sizeof *latent);
  self->points = gkl_distinct_points(context, kernel, &block.design, "x", latent);
  self->model = (gkl_model){self->points.count,   .blocks = &self->block,
                            .block_count = 1,     .site_count = block.design.rows,
                            .terms = self->terms, .term_count = 2};
  list_hyperparameters(self);
  gkl_init_dual(&self->dual, context, &self->model, self->points.count, latent);
  /* All the methods are exact for Gaussian sites, and Laplace's needs no variances. */
  if (block.likelihood.is_gaussian) self->control.method = GKL_METHOD_LAPLACE;
  if (control.is_auto && block.likelihood.has_step_sites) self->control.method = GKL_METHOD_EP;
  self->kernel_slopes = gkl_zeros(context, self->points.count, kernel->count);
  self->loop = gkl_new_loop(&self->dual.form, self->control.method);
  return self;
}

bool gkl_process_has_free(const gkl_process *process) {
  for (size_t k = 0; k < process->count; k++)
    if (process->model.hyper[k].is_free) return true;
  return false;
}

double gkl_process_work(const gkl_process *process) {
  const double size = (double)process->dual.size;
  const double work =
      size * size * (size + 30 * (double)process->count) + 1000 * (double)process->model.site_count;
  return work * (process->block.likelihood.is_gaussian ? 1 : 5);
}

static bool restart_from_parabolas(gkl_process *self, double mean_change) {
  gkl_form *form = &self->dual.form;
  double *mean = gkl_loop_status_of(self->loop).state;
  if (!form->factor(form, mean + form->mean_size)) return false;
  gkl_dual_recombine(&self->dual, mean_change, mean);
  return true;
}

void gkl_process_fit(gkl_process *self, const double *theta, gkl_control control) {
  const size_t bytes = self->count * sizeof *theta;
  const bool is_warm = self->is_fitted;
  self->is_fitted = false;
  if (!is_warm || memcmp(theta, self->theta, bytes) != 0) {
    const double mean_change = theta[self->mean_at] - self->mean;
    gkl_set_hyperparameters(self->context, &self->model, memmove(self->theta, theta, bytes));
    if (!is_warm || self->block.likelihood.is_gaussian ||
        !restart_from_parabolas(self, mean_change))
      gkl_loop_forget(self->loop);
  }
  self->is_fitted = gkl_loop_run(self->loop, control) == GKL_CONVERGED;
}

typedef struct {
  gkl_process *process;
  const double *theta;
  gkl_control control;
} trial;

static void run_trial(gkl_context *context, void *data) {
  const trial *at = data;
  gkl_process_fit(at->process, at->theta, at->control);
  (void)context;
}

double gkl_process_try(gkl_process *self, const double *theta, gkl_method method,
                       double tolerance) {
  const size_t asked = self->control.max_iterations;
  trial at = {
      self,
      theta,
      {method, tolerance, .max_iterations = asked < TRIAL_ITERATIONS ? asked : TRIAL_ITERATIONS}};
  const gkl_status status = gkl_guard(self->context, run_trial, &at);
  if (status != GKL_NUMERIC) gkl_pass_on(self->context, status);
  const double evidence = self->is_fitted ? gkl_loop_evidence(self->loop) : NAN;
  return isfinite(evidence) ? evidence : -INFINITY;
}
