#include "record/gp.h"
#include "record/correction.h"
#include "record/record.h"
#include "request/kernel.h"

#include <gsl/gsl_math.h>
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

static const double *read_columns(gkl_context *context, const gkl_value *list, const char *name,
                                  size_t rows, size_t cols, gkl_range range) {
  return cols == 1 ? gkl_read_vector(context, list, name, &rows, range)
                   : gkl_read_matrix(context, list, name, rows, cols, range)->real;
}

/* A lone node has the fit's own `kernel` and `aux`. */
static void read_nodes(gkl_context *context, const gkl_value *posterior, gkl_gp *gp) {
  const size_t size = gp->points.count, values = gp->kernel->count;
  size_t count = gkl_get(posterior, "nodes") ? GKL_ANY_LENGTH : 1;
  gkl_gp_node all = {.values = gkl_copy(context, gp->kernel->values, values)};
  const double *weight = NULL, *aux = NULL;
  if (count != 1) {
    const gkl_value *saved = gkl_read_kind(context, posterior, "nodes", GKL_LIST);
    weight = gkl_read_shares(context, saved, &count);
    if (gp->data.likelihood.aux_name)
      aux = read_columns(context, saved, "aux", count, 1, GKL_POSITIVE);
    all.values = read_columns(context, saved, "kernel", values, count, GKL_POSITIVE);
    all.mean = read_columns(context, saved, "mean", size, count, GKL_FINITE);
    all.sd = read_columns(context, saved, "sd", size, count, GKL_NON_NEGATIVE);
  }
  all.alpha = read_columns(context, posterior, "alpha", size, count, GKL_FINITE);
  all.curvature = read_columns(context, posterior, "curvature", size, count, GKL_FINITE);
  gkl_gp_node *nodes = gkl_alloc(context, count, sizeof *nodes);
  for (size_t k = 0; k < count; k++)
    nodes[k] =
        (gkl_gp_node){weight ? weight[k] : 1,           aux ? aux[k] : gp->data.likelihood.aux,
                      all.values + k * values,          all.alpha + k * size,
                      all.curvature + k * size,         weight ? all.mean + k * size : NULL,
                      weight ? all.sd + k * size : NULL};
  gp->nodes = nodes;
  gp->count = count;
}

static void read_gp(gkl_context *context, void *data) {
  gkl_gp *gp = &((reading *)data)->gp;
  const gkl_value *fit = ((reading *)data)->fit,
                  *posterior = gkl_read_kind(context, fit, "posterior", GKL_LIST);
  const size_t inputs = gkl_read_kind(context, fit, "names", GKL_TEXT)->rows;
  const gkl_value *x = gkl_read_matrix(context, posterior, "x", GKL_ANY_LENGTH, inputs, GKL_FINITE);
  size_t size = x->rows, one = 1;
  if (size == 0 || inputs == 0) gkl_fail(context, GKL_SHAPE, "", "`x` is empty.");
  gp->prior_mean = *gkl_read_vector(context, fit, "prior_mean", &one, GKL_FINITE);
  gp->kernel = gkl_read_kernel(context, fit, "kernel", inputs);
  check_complete(context, gp->kernel);
  if (gkl_get(posterior, "constant")) {
    const double *prior = gkl_read_vector(context, posterior, "constant", &(size_t){2}, GKL_FINITE);
    gp->prior_mean = prior[0];
    gp->kernel->constant = prior[1];
  }
  gp->points = gkl_new_points(context, gp->kernel, x->real, size, size);
  gp->method = gkl_read_control(context, gkl_get(posterior, "method") ? posterior : fit).method;
  gp->ep_power = gkl_read_number(context, fit, "ep_power", GKL_PROBABILITY, 1);

  gkl_likelihood likelihood = gkl_saved_likelihood(context, fit);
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
  read_nodes(context, posterior, gp);
}

gkl_gp gkl_read_gp(gkl_context *context, const gkl_value *arguments) {
  reading self = {.fit = gkl_required(context, arguments, "fit")};
  gkl_check_fit_kind(context, self.fit, "gp", "gkl_gp");
  gkl_read_checked(context, "fit", read_gp, &self);
  return self.gp;
}

/* An integrated mean is given as its posterior mean at the mode of the others. */
static double point_mean(const gkl_process *process) {
  const double *alpha = gkl_loop_status_of(process->loop).state + process->dual.size;
  double mean = process->mean;
  for (size_t i = 0; process->kernel->constant > 0 && i < process->dual.size; i++)
    mean += process->kernel->constant * alpha[i];
  return mean;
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
  value[process->mean_at] = point_mean(process);
  if (process->kernel->constant > 0) learned->real[process->mean_at] = true;
  return table;
}

static void record_marginals(const gkl_process *process, const gkl_gp_mixture *mixture,
                             gkl_value *fit) {
  const size_t rows = process->model.site_count;
  const gkl_gp_node *first = mixture->nodes, *end = first + mixture->count;
  double *mean = gkl_set_vector(process->context, fit, "mean", rows);
  double *sd = gkl_set_vector(process->context, fit, "sd", rows);
  for (size_t n = 0; n < rows; n++) {
    const size_t i = process->dual.latent[n];
    double variance = mean[n] = 0;
    for (const gkl_gp_node *node = first; node < end; node++)
      mean[n] += node->weight * node->mean[i];
    for (const gkl_gp_node *node = first; node < end; node++)
      variance += node->weight * (gsl_pow_2(node->sd[i]) + gsl_pow_2(node->mean[i] - mean[n]));
    sd[n] = sqrt(variance);
  }
}

static void set_copy(gkl_context *context, gkl_value *list, const char *name, const double *source,
                     size_t rows, size_t cols) {
  memcpy(cols ? gkl_set_matrix(context, list, name, rows, cols)
              : gkl_set_vector(context, list, name, rows),
         source, rows * (cols ? cols : 1) * sizeof *source);
}

static void record_nodes(const gkl_process *process, const gkl_gp_mixture *mixture,
                         gkl_value *posterior) {
  gkl_context *context = process->context;
  const size_t size = process->dual.size, count = mixture->count, values = process->kernel->count;
  if (count == 1) {
    set_copy(context, posterior, "alpha", mixture->nodes->alpha, size, 0);
    set_copy(context, posterior, "curvature", mixture->nodes->curvature, size, 0);
    return;
  }
  gkl_value *nodes = gkl_list(context);
  double *alpha = gkl_set_matrix(context, posterior, "alpha", size, count);
  double *curvature = gkl_set_matrix(context, posterior, "curvature", size, count);
  double *weight = gkl_set_vector(context, nodes, "weight", count);
  double *kernel = gkl_set_matrix(context, nodes, "kernel", values, count);
  double *aux =
      process->block.likelihood.aux_name ? gkl_set_vector(context, nodes, "aux", count) : NULL;
  double *mean = gkl_set_matrix(context, nodes, "mean", size, count);
  double *sd = gkl_set_matrix(context, nodes, "sd", size, count);
  for (size_t k = 0; k < count; k++) {
    const gkl_gp_node *node = &mixture->nodes[k];
    weight[k] = node->weight;
    if (aux) aux[k] = node->aux;
    memcpy(kernel + k * values, node->values, values * sizeof *kernel);
    memcpy(alpha + k * size, node->alpha, size * sizeof *alpha);
    memcpy(curvature + k * size, node->curvature, size * sizeof *curvature);
    memcpy(mean + k * size, node->mean, size * sizeof *mean);
    memcpy(sd + k * size, node->sd, size * sizeof *sd);
  }
  gkl_set_number(context, nodes, "modes", (double)mixture->mode_count);
  gkl_set(context, posterior, "nodes", nodes);
}

/* What only the method "auto" has. */
static void record_integral(const gkl_process *process, const gkl_gp_mixture *mixture,
                            gkl_value *posterior) {
  gkl_context *context = process->context;
  gkl_set_string(context, posterior, "method",
                 gkl_word_at(context, GKL_METHOD_NAMES, process->control.method));
  if (process->kernel->constant > 0)
    set_copy(context, posterior, "constant", (double[]){process->mean, process->kernel->constant},
             2, 0);
  if (!mixture->marginals) return;
  gkl_value *marginals = gkl_list(context);
  for (size_t k = 0; k < process->count; k++)
    if (mixture->marginals[k].count > 0)
      gkl_set(context, marginals, NULL, gkl_write_cdf_table(context, mixture->marginals[k]));
  gkl_set(context, posterior, "marginals", marginals);
}

static void record_posterior(const gkl_process *process, const gkl_gp_mixture *mixture,
                             const gkl_value *arguments, gkl_value *fit) {
  gkl_context *context = process->context;
  const gkl_design *x = &process->block.design;
  const size_t size = process->dual.size;
  gkl_value *posterior = gkl_list(context), *data = gkl_row_record(context, arguments);
  set_copy(context, posterior, "x", process->points.x, size, x->cols);
  record_nodes(process, mixture, posterior);
  if (process->asked.is_auto) record_integral(process, mixture, posterior);
  gkl_set(context, fit, "posterior", posterior);
  set_copy(context, data, "x", x->dense, x->rows, x->cols);
  gkl_set(context, fit, "data", data);
}

const gkl_value *gkl_write_gp(const gkl_process *process, const gkl_gp_mixture *mixture,
                              const gkl_value *names, const gkl_value *arguments) {
  gkl_context *context = process->context;
  const gkl_block *block = &process->block;
  const gkl_loop *loop = process->loop;
  gkl_value *fit = gkl_list(context);
  gkl_set_string(context, fit, "kind", "gp");
  gkl_set_number(context, fit, "format", GKL_FORMAT);
  gkl_set(context, fit, "names", names);
  record_marginals(process, mixture, fit);
  gkl_set_number(context, fit, "log_evidence", mixture->log_evidence);
  gkl_set(context, fit, "converged", gkl_flag(context, process->converged));
  gkl_set_number(context, fit, "iterations", (double)gkl_loop_status_of(loop).iterations);
  gkl_set_string(context, fit, "method", gkl_method_name(context, process->asked));
  if (process->control.method == GKL_METHOD_EP && gkl_loop_status_of(loop).ep_power < 1)
    gkl_set_number(context, fit, "ep_power", gkl_loop_status_of(loop).ep_power);
  gkl_set(context, fit, "control", gkl_control_record(context, process->control));
  gkl_set(context, fit, "kernel", gkl_kernel_record(context, process->kernel));
  gkl_set_number(context, fit, "prior_mean", point_mean(process));
  gkl_set(context, fit, "likelihood", gkl_likelihood_record(context, &block->likelihood));
  if (block->likelihood.aux_name) {
    gkl_set_string(context, fit, "aux_name", block->likelihood.aux_name);
    gkl_set_number(context, fit, "aux", block->likelihood.aux);
  }
  gkl_set(context, fit, "hyperparameters", hyperparameter_table(process, names));
  gkl_set_number(context, fit, "edf", mixture->edf);
  gkl_set_number(context, fit, "jitter", process->dual.system.jitter);
  gkl_set_number(context, fit, "nobs", gkl_observations(block));
  gkl_record_row_inputs(context, block->offset, block->response.weights, fit);
  record_posterior(process, mixture, arguments, fit);
  return fit;
}

bool gkl_is_process(const gkl_value *fit) {
  const gkl_value *kind = gkl_get(fit, "kind");
  return kind && kind->kind == GKL_TEXT && kind->rows == 1 && strcmp(kind->text[0], "gp") == 0;
}
