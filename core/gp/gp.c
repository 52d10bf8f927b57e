/* Fitting a Gaussian process, and writing its record. */
#include "api/operations.h"
#include "gp/process.h"
#include "record/record.h"

#include <math.h>
#include <string.h>

static bool has_free(const gkl_process *process) {
  return memchr(process->is_free, true, process->count) != NULL;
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
  memcpy(value, process->kernel->values, process->mean_at * sizeof *value);
  labels->text[process->mean_at] = "mean";
  value[process->mean_at] = process->theta[process->mean_at];
  const gkl_likelihood *likelihood = &process->block.likelihood;
  if (likelihood->aux_name) {
    const bool is_noise = likelihood->link_kind == GKL_LINK_IDENTITY;
    labels->text[process->spread_at] =
        gkl_format(context, "%s%s", is_noise ? "noise " : "", likelihood->aux_name);
    value[process->spread_at] = likelihood->aux;
  }
  for (size_t k = 0; k < count; k++) {
    const double theta = process->theta[k];
    learned->real[k] = process->is_free[k];
    at_limit->real[k] =
        process->is_free[k] && (theta <= process->least[k] || theta >= process->most[k]);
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

/* Returns whether the hyperparameters converged. */
static bool fit_process(gkl_process *process) {
  bool is_learned = true;
  if (has_free(process))
    is_learned = gkl_process_learn(process);
  else
    gkl_process_fit(process, process->theta, process->control.tolerance);
  if (!isfinite(gkl_loop_evidence(process->loop)))
    gkl_fail(process->context, GKL_NUMERIC, "y",
             "The likelihood of `y` is beyond double precision.");
  if (!process->converged) gkl_warn_unconverged(process->loop);
  if (!is_learned)
    gkl_warn(process->context, "convergence",
             "The search for the hyperparameters did not converge, so the fit is not to be "
             "trusted. Fix some of them, or use a simpler `kernel`%s.",
             process->method == GKL_METHOD_KL ? "" : " or `method` = \"kl\"");
  return is_learned;
}

const gkl_value *gkl_op_gp(gkl_context *context, const gkl_value *arguments) {
  gkl_process *process = gkl_new_process(context, arguments);
  const gkl_block *block = &process->block;
  const gkl_value *names = gkl_read_names(context, arguments, block->design.cols, false);
  const bool converged = fit_process(process) && process->converged;
  const gkl_loop *loop = process->loop;

  gkl_value *fit = gkl_list(context);
  gkl_set_string(context, fit, "kind", "gp");
  gkl_set_number(context, fit, "format", GKL_FORMAT);
  gkl_set(context, fit, "names", names);
  record_marginals(process, fit);
  gkl_set_number(context, fit, "log_evidence", gkl_loop_evidence(loop));
  gkl_set(context, fit, "converged", gkl_flag(context, converged));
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

/* The log evidence and its gradient, in the order and on the scales of gkl_process. */
const gkl_value *gkl_op_gp_gradient(gkl_context *context, const gkl_value *arguments) {
  gkl_process *process = gkl_new_process(context, arguments);
  fit_process(process);
  gkl_value *result = gkl_list(context);
  gkl_set_number(context, result, "log_evidence", gkl_loop_evidence(process->loop));
  gkl_process_gradient(process, gkl_set_vector(context, result, "gradient", process->count),
                       gkl_doubles(context, process->count, process->count));
  return result;
}
