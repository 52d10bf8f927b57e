#include "model/model.h"
#include "base/simd.h"
#include "linalg/blas.h"

void gkl_hyper_values(const gkl_model *model, const double *theta, double *values) {
  for (size_t k = 0; k < model->hyper_count; k++)
    values[k] = gkl_hyper_value(&model->hyper[k], theta[k]);
  for (const gkl_prior_term *term = model->terms; term < model->terms + model->term_count; term++)
    if (term->constrain)
      term->constrain(term, theta + term->first_hyper, values + term->first_hyper);
}

double gkl_prior_distance(const gkl_model *model, const double *w, double *room) {
  const size_t size = model->size;
  for (size_t j = 0; j < size; j++)
    room[j] = (w[j] - model->prior_mean[j]) / (model->prior_root ? 1 : model->prior_sd[j]);
  if (model->prior_root) gkl_trmm('L', 'N', size, 1, model->prior_root, size, room, size);
  return gkl_dot(size, room, room);
}

double gkl_log_hyperpriors(const gkl_model *model, const double *theta) {
  double sum = 0;
  for (size_t k = 0; k < model->hyper_count; k++)
    sum += gkl_log_hyperprior(model->hyper[k].prior, theta[k]);
  return sum;
}

void gkl_set_hyper_values(gkl_context *context, gkl_model *model, const double *values) {
  gkl_prior_term *const end = model->terms + model->term_count;
  for (size_t k = 0; values && k < model->hyper_count; k++) {
    if (values[k] == *model->hyper[k].value) continue;
    *model->hyper[k].value = values[k];
    for (gkl_prior_term *term = model->terms; term < end; term++)
      if (k >= term->first_hyper && k < term->first_hyper + term->hyper_count)
        term->is_assembled = false;
  }
  model->log_scale = 0;
  for (gkl_prior_term *term = model->terms; term < end; term++) {
    if (!term->is_assembled) term->assemble(context, term, model);
    term->is_assembled = true;
    model->log_scale += term->log_scale;
  }
}

void gkl_set_hyperparameters(gkl_context *context, gkl_model *model, const double *theta) {
  double *values = theta ? gkl_doubles(context, model->hyper_count, 1) : NULL;
  if (theta) gkl_hyper_values(model, theta, values);
  gkl_set_hyper_values(context, model, values);
}

gkl_block *gkl_spread_block(const gkl_model *model) {
  for (gkl_block *block = model->blocks; block < model->blocks + model->block_count; block++)
    if (block->spread) return block;
  return NULL;
}

double gkl_observations(const gkl_block *block) {
  if (block->remote) return block->remote->count;
  if (!block->frequency) return (double)block->design.rows;
  double count = 0;
  for (size_t i = 0; i < block->design.rows; i++) count += block->frequency[i];
  return count;
}

double gkl_mean_precision(const gkl_block *block) {
  if (!block->likelihood.has_precisions || !block->response.weights) return 1;
  double count = 0, total = 0;
  for (size_t i = 0; i < block->response.count; i++) {
    const double frequency = block->frequency ? block->frequency[i] : 1;
    count += frequency;
    total += frequency * block->response.weights[i];
  }
  return count > 0 ? total / count : 1;
}

double gkl_prior_volume(const gkl_model *model) {
  double volume = 0;
  for (size_t j = 0; j < model->size; j++)
    volume += !isfinite(model->prior_sd[j]) ? GKL_LOG_SQRT_2PI
              : model->prior_root           ? log(model->prior_root[j + j * model->size])
                                            : -log(model->prior_sd[j]);
  return volume;
}

double gkl_model_constant(const gkl_model *model) {
  double sum = model->log_scale;
  for (const gkl_block *block = model->blocks; block < model->blocks + model->block_count; block++)
    /* The values of sites with several predictors have their constants. */
    sum += block->predictors ? 0
           : block->remote
               ? block->remote->constant(block)
               : gkl_site_constant_sum(&block->likelihood, block->response, block->frequency);
  return sum;
}

bool gkl_is_gaussian(const gkl_model *model) {
  for (size_t b = 0; b < model->block_count; b++)
    if (!model->blocks[b].likelihood.is_gaussian) return false;
  return true;
}

bool gkl_is_log_concave(const gkl_model *model) {
  for (size_t b = 0; b < model->block_count; b++)
    if (!model->blocks[b].likelihood.log_concave) return false;
  return true;
}

bool gkl_is_smooth(const gkl_model *model) {
  for (size_t b = 0; b < model->block_count; b++)
    if (model->blocks[b].likelihood.has_kink) return false;
  return gkl_is_log_concave(model);
}

gkl_block gkl_prior_sites(gkl_context *context, gkl_likelihood likelihood, size_t size,
                          const double *location, const double *scale, size_t first, size_t end) {
  const size_t count = end - first;
  size_t *row_start = gkl_alloc(context, count + 1, sizeof *row_start);
  int *col_index = gkl_alloc(context, count, sizeof *col_index);
  double *nonzero = gkl_doubles(context, count, 1), *offset = gkl_doubles(context, count, 1);
  for (size_t k = 0; k <= count; k++) row_start[k] = k;
  for (size_t k = 0; k < count; k++) {
    col_index[k] = (int)(first + k);
    nonzero[k] = 1 / scale[first + k];
    offset[k] = -location[first + k] * nonzero[k];
  }
  return (gkl_block){
      {count, size, .row_start = row_start, .col_index = col_index, .nonzero = nonzero},
      likelihood,
      {count, gkl_zeros(context, count, 1), NULL, NULL},
      .offset = offset,
      .is_prior = true};
}

gkl_response gkl_response_rows(gkl_response all, size_t first, size_t count) {
  return (gkl_response){count, all.y ? all.y + first : NULL,
                        all.weights ? all.weights + first : NULL,
                        all.censoring ? all.censoring + first : NULL};
}
