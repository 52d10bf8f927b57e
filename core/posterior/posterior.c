#include "posterior/posterior.h"
#include "linalg/blas.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <string.h>

double *gkl_square_root(gkl_context *context, const gkl_factor *factor) {
  const size_t size = factor->size;
  double *root = gkl_zeros(context, size, size);
  for (size_t j = 0; j < size; j++) root[j + j * size] = 1;
  factor->multiply(context, factor, size, root);
  return root;
}

/* A QR factorisation of F', with its columns in reverse, gives the root that is lower triangular.
 */
const gkl_factor *gkl_factor_from_square_root(gkl_context *context, size_t size,
                                              const double *root) {
  double *lower = gkl_zeros(context, size, size);
  const gkl_mark mark = gkl_mark_now(context);
  double *turned = gkl_doubles(context, size, size), *triangle = gkl_doubles(context, size, size);
  for (size_t j = 0; j < size; j++)
    for (size_t i = 0; i < size; i++) turned[j + (size - 1 - i) * size] = root[i + j * size];
  gkl_qr_triangle(context, size, size, turned, size, triangle);
  for (size_t j = 0; j < size; j++)
    for (size_t i = j; i < size; i++)
      lower[i + j * size] = triangle[size - 1 - j + (size - 1 - i) * size];
  gkl_release(context, mark);
  return gkl_new_full_factor(context, size, lower);
}

const gkl_posterior *gkl_population_marginal(gkl_context *context, const gkl_posterior *posterior) {
  const size_t size = gkl_population_size(posterior), nodes = posterior->count;
  if (!posterior->factor[0]->corner) return NULL;
  gkl_posterior *part = memcpy(gkl_alloc(context, 1, sizeof *part), posterior, sizeof *part);
  double *mean = gkl_doubles(context, size, nodes), *root = gkl_doubles(context, size, size);
  part->size = size, part->terms.size = 0, part->mean = mean;
  part->effect_variance = part->effect_skewness = NULL;
  part->factor = gkl_alloc(context, nodes, sizeof(const gkl_factor *));
  for (size_t k = 0; k < nodes; k++) {
    memcpy(mean + k * size, posterior->mean + k * posterior->size, size * sizeof *mean);
    posterior->factor[k]->corner(context, posterior->factor[k], size, root);
    if (!gkl_cholesky(size, root)) return NULL;
    part->factor[k] = gkl_factor_from_square_root(context, size, root);
  }
  return part;
}

static const gkl_hyper_posterior *find_hyper(const gkl_posterior *posterior, const char *group,
                                             const char *name) {
  for (size_t j = 0; name && j < posterior->hyper_count; j++) {
    const gkl_hyperparameter *about = &posterior->hyper[j].about;
    if (strcmp(about->group, group) == 0 && strcmp(about->name, name) == 0)
      return &posterior->hyper[j];
  }
  return NULL;
}

const gkl_hyper_posterior *gkl_unknown_aux(const gkl_posterior *posterior) {
  return find_hyper(posterior, "", posterior->aux_name);
}

const gkl_hyper_posterior *gkl_aux_of(const gkl_posterior *posterior, const gkl_block *block) {
  if (!block->spread && !isnan(block->likelihood.aux)) return NULL;
  return find_hyper(posterior, block->spread ? block->spread->group : "",
                    block->likelihood.aux_name);
}

const gkl_hyper_posterior *gkl_shape_of(const gkl_posterior *posterior, const gkl_block *block) {
  return isnan(block->likelihood.shape) ? find_hyper(posterior, "", block->likelihood.shape_name)
                                        : NULL;
}

const gkl_hyper_posterior *gkl_group_hyper(const gkl_posterior *posterior, size_t group) {
  const gkl_hyper_posterior *hyper = posterior->hyper + posterior->hyper_count;
  for (size_t g = group; g < posterior->terms.group_count; g++)
    hyper -= gkl_group_hyper_count(&posterior->terms.groups[g]);
  return hyper;
}

void gkl_node_group_root(const gkl_posterior *posterior, size_t group, size_t node, double *root) {
  const gkl_group *term = &posterior->terms.groups[group];
  const gkl_hyper_posterior *hyper = gkl_group_hyper(posterior, group);
  double values[GKL_MOST_GROUP_WIDTH * (GKL_MOST_GROUP_WIDTH + 1) / 2];
  for (size_t j = 0; j < gkl_group_hyper_count(term); j++) values[j] = hyper[j].at_nodes[node];
  gkl_group_root(term->layout.width, values, root);
}

const bool *gkl_outer_nodes(gkl_context *context, const gkl_posterior *posterior) {
  const size_t count = posterior->count;
  bool *is_outer = gkl_cleared(context, count, sizeof(bool));
  for (size_t j = 0; j < posterior->hyper_count; j++) {
    const double *value = posterior->hyper[j].at_nodes;
    double least, most;
    gsl_stats_minmax(&least, &most, value, 1, count);
    for (size_t k = 0; k < count; k++)
      is_outer[k] = is_outer[k] || value[k] == least || value[k] == most;
  }
  return is_outer;
}

void gkl_move_to_node(const gkl_posterior *posterior, size_t node, gkl_model *model) {
  gkl_context *context = model->blocks->likelihood.context;
  double *values = gkl_doubles(context, model->hyper_count, 1);
  for (size_t j = 0; j < model->hyper_count; j++) values[j] = posterior->hyper[j].at_nodes[node];
  gkl_set_hyper_values(context, model, values);
}

double *gkl_mixture_mean(gkl_context *context, const gkl_posterior *posterior) {
  double *mean = gkl_zeros(context, posterior->size, 1);
  for (size_t k = 0; k < posterior->count; k++)
    gkl_axpy(posterior->size, posterior->weight[k], posterior->mean + k * posterior->size, mean);
  return mean;
}

void gkl_node_moments(gkl_context *context, const gkl_posterior *posterior, size_t node,
                      double *mean, double *variance) {
  const size_t size = posterior->size;
  const gkl_factor *factor = posterior->factor[node];
  gkl_uncentre(posterior, 1, memcpy(mean, posterior->mean + node * size, size * sizeof *mean));
  factor->diagonal(factor, variance);
  for (size_t j = 0; posterior->effect_variance && j < size; j++)
    if (!isnan(posterior->effect_variance[j + node * size]))
      variance[j] = posterior->effect_variance[j + node * size];
  gkl_intercept_variances(context, posterior, factor, variance);
}

void gkl_find_overall_moments(gkl_context *context, gkl_posterior *posterior) {
  const size_t size = gkl_population_size(posterior);
  double *mean = gkl_zeros(context, size, 2), *sd = mean + size;
  posterior->overall_mean = mean;
  posterior->overall_sd = sd;
  /* Each node's population-level means overwrite the effects of the one before. */
  double *means = gkl_doubles(context, size * posterior->count + posterior->terms.size, 1);
  double *variance = gkl_doubles(context, posterior->size, 1);
  for (size_t k = 0; k < posterior->count; k++) {
    gkl_node_moments(context, posterior, k, means + k * size, variance);
    for (size_t j = 0; j < size; j++) {
      mean[j] += posterior->weight[k] * means[j + k * size];
      sd[j] += posterior->weight[k] * variance[j];
    }
  }
  for (size_t j = 0; j < size; j++) {
    for (size_t k = 0; k < posterior->count; k++)
      sd[j] += posterior->weight[k] * pow(means[j + k * size] - mean[j], 2);
    sd[j] = sqrt(sd[j]);
    if (!isfinite(mean[j] + sd[j]) || sd[j] == 0)
      gkl_fail(context, GKL_NUMERIC, "x",
               "Coefficient %zu is beyond double precision. Rescale its column of `x`.", j + 1);
  }
}
