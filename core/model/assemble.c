#include "model/assemble.h"
#include "base/simd.h"
#include "linalg/blas.h"
#include "linalg/row_products.h"
#include "linalg/sparse.h"
#include "model/scaled_term.h"

#include <math.h>
#include <string.h>

/* An unknown df has an exponential prior, which gives heavy and nearly normal tails about equal
 * weight. Next to none of the posterior lies beyond the bounds. */
static const double MEAN_DF = 30, START_DF = 8, LEAST_DF = 0.3, MOST_DF = 2000;

static bool is_site_prior(const gkl_prior *prior, size_t j) {
  return (prior->kind[j] == GKL_PRIOR_LAPLACE || prior->kind[j] == GKL_PRIOR_STUDENT) &&
         !gkl_has_unknown_scale(prior, j);
}

static size_t run_end(const gkl_prior *prior, size_t first) {
  size_t end = first + 1;
  while (end < prior->size && prior->kind[end] == prior->kind[first] &&
         prior->df[end] == prior->df[first] &&
         is_site_prior(prior, end) == is_site_prior(prior, first))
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
    from->sd[j] = gkl_is_fixed_normal(&from->prior, j) ? from->prior.scale[j] : INFINITY;
  model->prior_root = gkl_prior_root(context, &from->prior);
}

/* Correlated normals as a sparse precision. They have no hyperparameters, so this runs once. */
static void assemble_precision(gkl_context *context, gkl_prior_term *term, gkl_model *model) {
  const source *from = term->data;
  const size_t size = term->end;
  double *root = gkl_prior_root(context, &from->prior), *value;
  for (size_t j = 0; j < size; j++) {
    from->sd[j] = INFINITY;
    if (gkl_is_fixed_normal(&from->prior, j))
      term->log_scale += log(root[j + j * size]) - GKL_LOG_SQRT_2PI;
  }
  gkl_triangle_square(size, root);
  term->precision = gkl_block_entries(context, 0, 1, size);
  value = term->precision.value;
  for (size_t j = 0; j < size; j++)
    for (size_t i = j; i < size; i++) *value++ = root[i + j * size];
  (void)model;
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
static void add_prior(gkl_context *context, gkl_model *model, const gkl_prior *prior, size_t runs) {
  source *from = gkl_alloc(context, 1 + runs, sizeof *from);
  *from = (source){*prior, gkl_doubles(context, model->size, 1), NULL};
  for (size_t j = prior->size; j < model->size; j++) from->sd[j] = INFINITY;
  model->prior_mean = gkl_padded(context, prior->location, prior->size, model->size, 0);
  model->prior_sd = from->sd;
  bool *is_flat = gkl_alloc(context, model->size, sizeof *is_flat);
  for (size_t j = 0; j < model->size; j++) {
    is_flat[j] = j < prior->size && prior->kind[j] == GKL_PRIOR_FLAT;
    if (is_flat[j]) model->is_flat = is_flat;
  }
  const bool is_sparse = prior->cov && model->size > prior->size;
  model->terms[model->term_count++] = (gkl_prior_term){
      0, prior->size, is_sparse ? assemble_precision : assemble_normals, .data = from};
  for (size_t j = 0; j < prior->size; j = run_end(prior, j)) {
    if (!is_site_prior(prior, j)) continue;
    *++from = (source){*prior, .sites = &model->blocks[model->block_count++]};
    from->sites->first_site = 0;
    model->terms[model->term_count++] =
        (gkl_prior_term){j, run_end(prior, j), assemble_sites, .data = from};
  }
}

static void add_unknown_scale(gkl_context *context, gkl_model *model, const gkl_prior *prior,
                              size_t number) {
  double *location = gkl_doubles(context, prior->size, 2), *ones = location + prior->size;
  int *columns = gkl_alloc(context, prior->size, sizeof *columns);
  size_t count = 0;
  for (size_t j = 0; j < prior->size; j++) {
    if (prior->unknown_scale[j] != (double)number) continue;
    location[count] = prior->location[j], ones[count] = 1;
    columns[count++] = (int)j;
  }
  if (count == 0) return;
  const bool is_normal = prior->kind[*columns] == GKL_PRIOR_NORMAL;
  gkl_likelihood likelihood =
      gkl_named_likelihood(context, is_normal ? "gaussian" : "laplace", 0.5, NAN);
  likelihood.aux_name = is_normal ? "sd" : "scale";
  gkl_block *block = &model->blocks[model->block_count++];
  *block = gkl_prior_sites(context, likelihood, model->size, location, ones, 0, count);
  block->design.col_index = columns;
  block->name = number == 1 ? "prior" : gkl_format(context, "prior %zu", number);
}

/* The first unknown `aux` of the sites is the fit's own. The others go by their blocks' names. */
static void add_spread(gkl_model *model, gkl_block *block) {
  const bool is_first = !block->is_prior && !gkl_spread_block(model);
  block->spread = &model->hyper[model->hyper_count++];
  *block->spread = gkl_new_hyperparameter(is_first ? "" : block->name, block->likelihood.aux_name,
                                          block->likelihood.spread_power, &block->likelihood.aux);
}

static void add_df(gkl_context *context, gkl_model *model, gkl_block *block) {
  for (size_t j = 0; j < model->hyper_count; j++)
    if (strcmp(model->hyper[j].name, block->likelihood.shape_name) == 0)
      gkl_fail(context, GKL_UNSUPPORTED, "df",
               "Only one block of sites may leave `df` unknown. Give it for the others.");
  gkl_hyperparameter *df = &model->hyper[model->hyper_count++];
  *df = gkl_new_hyperparameter("", block->likelihood.shape_name, 1, &block->likelihood.shape);
  df->prior = (gkl_hyperprior){.rate = 1 / MEAN_DF};
  df->start = log(START_DF), df->least = log(LEAST_DF), df->most = log(MOST_DF);
}

static void finish_block(gkl_context *context, gkl_model *model, gkl_block *block) {
  block->filled = NULL;
  if (gkl_pending_centre(&block->design)) {
    gkl_design *filled = gkl_alloc(context, 1, sizeof *filled);
    *filled = gkl_fill_full_columns(context, &block->design);
    block->filled = filled;
  }
  block->first_site = model->site_count;
  model->site_count += block->design.rows;
  const size_t first = model->hyper_count;
  if (gkl_has_unknown_spread(block)) add_spread(model, block);
  if (block->likelihood.shape_name && isnan(block->likelihood.shape)) add_df(context, model, block);
  if (block->penalty) gkl_add_penalty(model, block, first);
}

static void add_terms(gkl_context *context, gkl_model *model, const gkl_terms *terms) {
  gkl_group_layout *layouts = gkl_alloc(context, terms->group_count, sizeof *layouts);
  model->groups = layouts;
  for (size_t s = 0; s < terms->smooth_count; s++)
    gkl_add_smooth(context, model, &terms->smooths[s]);
  for (size_t g = 0; g < terms->group_count; g++) {
    gkl_add_group(context, model, &terms->groups[g]);
    layouts[model->group_count++] = terms->groups[g].layout;
  }
}

gkl_model *gkl_new_model_with_terms(gkl_context *context, const gkl_block *data, size_t data_count,
                                    const gkl_prior *prior, const gkl_terms *terms) {
  size_t runs = 0;
  for (size_t j = 0; j < prior->size; j = run_end(prior, j)) runs += is_site_prior(prior, j);
  const size_t blocks = data_count + runs + gkl_unknown_scale_count(prior);
  gkl_model *model = gkl_alloc(context, 1, sizeof *model);
  *model = (gkl_model){
      prior->size + terms->size, .blocks = gkl_alloc(context, blocks, sizeof *data),
      .block_count = data_count,
      .hyper = gkl_alloc(context, 2 * blocks + gkl_terms_hyper_count(terms), sizeof *model->hyper),
      .terms = gkl_alloc(context, 1 + blocks + terms->smooth_count + terms->group_count,
                         sizeof *model->terms)};
  memcpy(model->blocks, data, data_count * sizeof *data);
  for (size_t b = 0; b < data_count; b++) model->blocks[b].spread = NULL;
  add_prior(context, model, prior, runs);
  for (size_t k = 1; k <= gkl_unknown_scale_count(prior); k++)
    add_unknown_scale(context, model, prior, k);
  gkl_set_hyper_values(context, model, NULL);
  for (size_t b = 0; b < model->block_count; b++) finish_block(context, model, &model->blocks[b]);
  add_terms(context, model, terms);
  gkl_set_hyper_values(context, model, NULL);
  return model;
}

gkl_model *gkl_new_model(gkl_context *context, const gkl_block *data, size_t data_count,
                         const gkl_prior *prior) {
  return gkl_new_model_with_terms(context, data, data_count, prior, &(gkl_terms){0});
}
