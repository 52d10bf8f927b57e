#include "record/gp.h"
#include "record/record.h"
#include "request/kernel.h"

#include <math.h>
#include <string.h>

static void check_complete(gkl_context *context, const gkl_kernel *kernel) {
  bool is_complete = true;
  for (size_t k = 0; k < kernel->count; k++) is_complete = is_complete && kernel->values[k] > 0;
  for (size_t l = 0; l < kernel->leaf_count; l++)
    if (kernel->leaves[l]->kind == GKL_KERNEL_LINEAR && !kernel->leaves[l]->centre)
      is_complete = false;
  if (!is_complete) gkl_fail(context, GKL_ARGUMENT, "", "`kernel` lacks a hyperparameter.");
}

typedef struct {
  const gkl_value *fit;
  gkl_gp gp;
} reading;

static void read_gp(gkl_context *context, void *data) {
  gkl_gp *gp = &((reading *)data)->gp;
  const gkl_value *fit = ((reading *)data)->fit,
                  *posterior = gkl_read_kind(context, fit, "posterior", GKL_LIST);
  const size_t inputs = gkl_read_kind(context, fit, "names", GKL_TEXT)->rows;
  const gkl_value *x = gkl_read_matrix(context, posterior, "x", GKL_ANY_LENGTH, inputs, GKL_FINITE);
  size_t size = x->rows, one = 1;
  if (size == 0 || inputs == 0) gkl_fail(context, GKL_SHAPE, "", "`x` is empty.");
  gp->alpha = gkl_read_vector(context, posterior, "alpha", &size, GKL_FINITE);
  gp->curvature = gkl_read_vector(context, posterior, "curvature", &size, GKL_FINITE);
  gp->prior_mean = *gkl_read_vector(context, fit, "prior_mean", &one, GKL_FINITE);
  gp->kernel = gkl_read_kernel(context, fit, "kernel", inputs);
  check_complete(context, gp->kernel);
  gp->points = gkl_new_points(context, gp->kernel, x->real, size, size);
  gp->method = gkl_read_control(context, fit).method;
  gp->ep_power = gkl_read_number(context, fit, "ep_power", GKL_PROBABILITY, 1);

  gkl_value *family = gkl_list(context);
  gkl_set(context, family, "family", gkl_required(context, fit, "likelihood"));
  gkl_likelihood likelihood = gkl_read_likelihood(context, family);
  if (likelihood.aux_name)
    likelihood.aux = *gkl_read_vector(context, fit, "aux", &one, GKL_POSITIVE);
  const gkl_value *rows = gkl_read_kind(context, fit, "data", GKL_LIST);
  x = gkl_read_matrix(context, rows, "x", GKL_ANY_LENGTH, inputs, GKL_FINITE);
  size_t count = x->rows;
  if (count < size) gkl_fail(context, GKL_SHAPE, "", "`data` has too few rows.");
  gp->data =
      gkl_read_block(context, rows, (gkl_design){count, inputs, .dense = x->real}, likelihood);
  gp->mean = gkl_read_vector(context, fit, "mean", &count, GKL_FINITE);
  gp->sd = gkl_read_vector(context, fit, "sd", &count, GKL_NON_NEGATIVE);
}

gkl_gp gkl_read_gp(gkl_context *context, const gkl_value *arguments) {
  reading self = {.fit = gkl_required(context, arguments, "fit")};
  gkl_check_fit_kind(context, self.fit, "gp", "gkl_gp");
  gkl_read_checked(context, "fit", read_gp, &self);
  return self.gp;
}

static const gkl_value *hyperparameter_table(const gkl_process *process, const gkl_value *names) {
  gkl_context *context = process->context;
  const size_t count = process->count;
  gkl_value *table = gkl_list(context), *labels = gkl_strings(context, count);
  gkl_value *learned = gkl_vector(context, count), *at_limit = gkl_vector(context, count);
  learned->kind = at_limit->kind = GKL_LOGICAL;
  gkl_set(context, table, "name", labels);
  double *value = gkl_set_vector(context, table, "value", count);
  gkl_set(context, table, "learned", learned);
  gkl_set(context, table, "at_limit", at_limit);
  gkl_kernel_labels(context, process->kernel, names->text, labels->text);
  labels->text[process->mean_at] = "mean";
  const gkl_likelihood *likelihood = &process->block.likelihood;
  if (likelihood->aux_name) {
    const bool is_noise = likelihood->scales.in_units_of_y;
    labels->text[process->spread_at] =
        gkl_format(context, "%s%s", is_noise ? "noise " : "", likelihood->aux_name);
  }
  for (size_t k = 0; k < count; k++) {
    const gkl_hyperparameter *hyper = &process->model.hyper[k];
    value[k] = *hyper->value;
    learned->real[k] = hyper->is_free;
    at_limit->real[k] =
        hyper->is_free && (process->theta[k] <= hyper->least || process->theta[k] >= hyper->most);
  }
  return table;
}

static void record_marginals(gkl_process *process, gkl_value *fit) {
  gkl_context *context = process->context;
  const size_t rows = process->model.site_count;
  const double *f = gkl_loop_status_of(process->loop).state,
               *variance = gkl_dual_marginals(&process->dual);
  double *mean = gkl_set_vector(context, fit, "mean", rows);
  double *sd = gkl_set_vector(context, fit, "sd", rows);
  for (size_t n = 0; n < rows; n++) {
    const size_t i = process->dual.latent[n];
    mean[n] = process->dual.prior_mean[i] + f[i];
    sd[n] = sqrt(variance[i]);
  }
}

static void set_copy(gkl_context *context, gkl_value *list, const char *name, const double *source,
                     size_t rows, size_t cols) {
  memcpy(cols ? gkl_set_matrix(context, list, name, rows, cols)
              : gkl_set_vector(context, list, name, rows),
         source, rows * (cols ? cols : 1) * sizeof *source);
}

static void record_posterior(const gkl_process *process, const gkl_value *arguments,
                             gkl_value *fit) {
  gkl_context *context = process->context;
  const gkl_design *x = &process->block.design;
  const size_t size = process->dual.size;
  gkl_value *posterior = gkl_list(context), *data = gkl_row_record(context, arguments);
  set_copy(context, posterior, "x", process->points.x, size, x->cols);
  set_copy(context, posterior, "alpha", gkl_loop_status_of(process->loop).state + size, size, 0);
  set_copy(context, posterior, "curvature", process->dual.curvature, size, 0);
  gkl_set(context, fit, "posterior", posterior);
  set_copy(context, data, "x", x->dense, x->rows, x->cols);
  gkl_set(context, fit, "data", data);
}

const gkl_value *gkl_write_gp(gkl_process *process, const gkl_value *names,
                              const gkl_value *arguments) {
  gkl_context *context = process->context;
  const gkl_block *block = &process->block;
  const gkl_loop *loop = process->loop;
  gkl_value *fit = gkl_list(context);
  gkl_set_string(context, fit, "kind", "gp");
  gkl_set_number(context, fit, "format", GKL_FORMAT);
  gkl_set(context, fit, "names", names);
  record_marginals(process, fit);
  gkl_set_number(context, fit, "log_evidence", gkl_loop_evidence(loop));
  gkl_set(context, fit, "converged", gkl_flag(context, process->converged));
  gkl_set_number(context, fit, "iterations", (double)gkl_loop_status_of(loop).iterations);
  gkl_set_string(context, fit, "method", gkl_word_at(context, GKL_METHOD_NAMES, process->method));
  if (gkl_loop_status_of(loop).ep_power < 1)
    gkl_set_number(context, fit, "ep_power", gkl_loop_status_of(loop).ep_power);
  gkl_set(context, fit, "control", gkl_control_record(context, process->control));
  gkl_set(context, fit, "kernel", gkl_kernel_record(context, process->kernel));
  gkl_set_number(context, fit, "prior_mean", process->theta[process->mean_at]);
  gkl_set(context, fit, "likelihood", gkl_likelihood_record(context, &block->likelihood));
  if (block->likelihood.aux_name) {
    gkl_set_string(context, fit, "aux_name", block->likelihood.aux_name);
    gkl_set_number(context, fit, "aux", block->likelihood.aux);
  }
  gkl_set(context, fit, "hyperparameters", hyperparameter_table(process, names));
  gkl_set_number(context, fit, "edf", 2 * process->dual.form.trace_term);
  gkl_set_number(context, fit, "jitter", process->dual.system.jitter);
  gkl_set_number(context, fit, "nobs", gkl_observations(block));
  gkl_record_row_inputs(context, block->offset, block->response.weights, fit);
  record_posterior(process, arguments, fit);
  return fit;
}
