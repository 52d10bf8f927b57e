#include "model/assemble.h"
#include "linalg/row_products.h"
#include "linalg/sparse.h"

#include <math.h>
#include <string.h>

static bool is_site_prior(const gkl_prior *prior, size_t j) {
  return prior->kind[j] == GKL_PRIOR_LAPLACE || prior->kind[j] == GKL_PRIOR_STUDENT;
}

static size_t run_end(const gkl_prior *prior, size_t first) {
  size_t end = first + 1;
  while (end < prior->size && prior->kind[end] == prior->kind[first] &&
         prior->df[end] == prior->df[first])
    end++;
  return end;
}

static gkl_block prior_block(gkl_context *context, const gkl_prior *prior, size_t first,
                             size_t end) {
  const bool is_student = prior->kind[first] == GKL_PRIOR_STUDENT;
  const gkl_likelihood likelihood = gkl_named_likelihood(
      context, is_student ? "student" : "laplace", is_student ? prior->df[first] : 0.5, 1);
  return gkl_prior_sites(context, likelihood, prior->size, prior->location, prior->scale, first,
                         end);
}

gkl_model *gkl_new_model(gkl_context *context, const gkl_block *data, size_t data_count,
                         const gkl_prior *prior) {
  const size_t size = prior->size;
  size_t room = data_count;
  for (size_t j = 0; j < size; j = run_end(prior, j)) room += is_site_prior(prior, j);
  double *sd = gkl_doubles(context, size, 1);
  bool *is_flat = gkl_alloc(context, size, sizeof *is_flat);
  gkl_model *model = gkl_alloc(context, 1, sizeof *model);
  *model = (gkl_model){size,
                       prior->location,
                       sd,
                       gkl_prior_root(context, prior),
                       .blocks = gkl_alloc(context, room, sizeof *data),
                       .block_count = data_count};
  memcpy(model->blocks, data, data_count * sizeof *data);
  for (size_t j = 0; j < size; j++) {
    sd[j] = prior->kind[j] == GKL_PRIOR_NORMAL ? prior->scale[j] : INFINITY;
    is_flat[j] = prior->kind[j] == GKL_PRIOR_FLAT;
    if (is_flat[j]) model->is_flat = is_flat;
    if (is_site_prior(prior, j)) model->log_scale -= log(prior->scale[j]);
  }
  for (size_t j = 0; j < size; j = run_end(prior, j))
    if (is_site_prior(prior, j))
      model->blocks[model->block_count++] = prior_block(context, prior, j, run_end(prior, j));
  for (gkl_block *block = model->blocks; block < model->blocks + room; block++) {
    block->filled = NULL;
    if (gkl_pending_centre(&block->design)) {
      gkl_design *filled = gkl_alloc(context, 1, sizeof *filled);
      *filled = gkl_fill_full_columns(context, &block->design);
      block->filled = filled;
    }
    block->first_site = model->site_count;
    model->site_count += block->design.rows;
    block->spread = NULL;
    if (!block->likelihood.aux_name || !isnan(block->likelihood.aux)) continue;
    if (model->hyper_count > 0)
      gkl_fail(context, GKL_UNSUPPORTED, "aux",
               "Only one block of sites may leave `aux` unknown. Give it for the others.");
    model->hyper = block->spread = gkl_alloc(context, 1, sizeof *model->hyper);
    model->hyper[model->hyper_count++] =
        (gkl_hyperparameter){"", block->likelihood.aux_name, "", block->likelihood.spread_power,
                             .value = &block->likelihood.aux};
  }
  return model;
}
