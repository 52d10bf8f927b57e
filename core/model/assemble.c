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

/* What a term of the user's prior reads, and where it writes. */
typedef struct {
  gkl_prior prior;
  double *sd;
  gkl_block *sites;
} source;

static void assemble_normals(gkl_context *context, gkl_prior_term *term, gkl_model *model) {
  const source *from = term->data;
  for (size_t j = term->first; j < term->end; j++)
    from->sd[j] = from->prior.kind[j] == GKL_PRIOR_NORMAL ? from->prior.scale[j] : INFINITY;
  model->prior_root = gkl_prior_root(context, &from->prior);
}

static void assemble_sites(gkl_context *context, gkl_prior_term *term, gkl_model *model) {
  const source *from = term->data;
  const gkl_prior *prior = &from->prior;
  const size_t first = term->first, first_site = from->sites->first_site;
  const bool is_student = prior->kind[first] == GKL_PRIOR_STUDENT;
  const gkl_likelihood likelihood = gkl_named_likelihood(
      context, is_student ? "student" : "laplace", is_student ? prior->df[first] : 0.5, 1);
  *from->sites = gkl_prior_sites(context, likelihood, model->size, prior->location, prior->scale,
                                 first, term->end);
  from->sites->first_site = first_site;
  term->log_scale = 0;
  for (size_t j = first; j < term->end; j++) term->log_scale -= log(prior->scale[j]);
}

/* One term for all the normals, independent or not, and one for each run of sites. */
static void list_terms(gkl_context *context, gkl_model *model, const gkl_prior *prior,
                       size_t runs) {
  source *from = gkl_alloc(context, 1 + runs, sizeof *from);
  *from = (source){*prior, gkl_doubles(context, prior->size, 1), NULL};
  model->prior_sd = from->sd;
  model->terms = gkl_alloc(context, 1 + runs, sizeof *model->terms);
  model->terms[model->term_count++] =
      (gkl_prior_term){0, prior->size, assemble_normals, .data = from};
  for (size_t j = 0; j < prior->size; j = run_end(prior, j)) {
    if (!is_site_prior(prior, j)) continue;
    *++from = (source){*prior, .sites = &model->blocks[model->block_count++]};
    from->sites->first_site = 0;
    model->terms[model->term_count++] =
        (gkl_prior_term){j, run_end(prior, j), assemble_sites, .data = from};
  }
}

gkl_model *gkl_new_model(gkl_context *context, const gkl_block *data, size_t data_count,
                         const gkl_prior *prior) {
  const size_t size = prior->size;
  size_t room = data_count;
  for (size_t j = 0; j < size; j = run_end(prior, j)) room += is_site_prior(prior, j);
  bool *is_flat = gkl_alloc(context, size, sizeof *is_flat);
  gkl_model *model = gkl_alloc(context, 1, sizeof *model);
  *model = (gkl_model){size, prior->location, .blocks = gkl_alloc(context, room, sizeof *data),
                       .block_count = data_count};
  memcpy(model->blocks, data, data_count * sizeof *data);
  for (size_t j = 0; j < size; j++) {
    is_flat[j] = prior->kind[j] == GKL_PRIOR_FLAT;
    if (is_flat[j]) model->is_flat = is_flat;
  }
  list_terms(context, model, prior, room - data_count);
  gkl_set_hyperparameters(context, model, NULL);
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
    model->hyper[model->hyper_count++] = gkl_new_hyperparameter(
        "", block->likelihood.aux_name, block->likelihood.spread_power, &block->likelihood.aux);
  }
  return model;
}
