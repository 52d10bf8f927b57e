#include "model/assemble.h"
#include "api/operations.h"
#include "linalg/row_products.h"
#include "linalg/sparse.h"

#include <math.h>
#include <string.h>

gkl_block gkl_read_block(gkl_context *context, const gkl_value *data, gkl_design design,
                         gkl_likelihood likelihood) {
  gkl_block block = {design, likelihood, .is_prior = false};
  block.response =
      gkl_read_response(context, &block.likelihood, data, design.rows, &block.frequency);
  block.offset = gkl_read_recycled(context, data, "offset", design.rows, GKL_FINITE);
  return block;
}

gkl_value *gkl_row_record(gkl_context *context, const gkl_value *arguments) {
  static const char *const fields[] = {"y", "weights", "frequency", "se", "offset"};
  gkl_value *record = gkl_list(context);
  for (size_t k = 0; k < sizeof fields / sizeof *fields; k++)
    gkl_set(context, record, fields[k], gkl_get(arguments, fields[k]));
  return record;
}

void gkl_record_row_inputs(gkl_context *context, bool has_offset, bool has_weights,
                           gkl_value *fit) {
  gkl_set(context, fit, "has_offset", gkl_flag(context, has_offset));
  gkl_set(context, fit, "has_weights", gkl_flag(context, has_weights));
}

/* In a site, one `y` serves all the rows. */
static gkl_block read_site(gkl_context *context, const gkl_value *site, size_t cols) {
  const gkl_design design = gkl_read_design(context, site, "h", cols, false);
  const gkl_value *y = gkl_required(context, site, "y");
  if (y->rows * y->cols == 1)
    y = gkl_view(context, gkl_read_recycled(context, site, "y", design.rows, GKL_FINITE),
                 design.rows, 1);
  gkl_value *data = gkl_row_record(context, site);
  gkl_set(context, data, "y", y);
  return gkl_read_block(context, data, design, gkl_read_likelihood(context, site));
}

/* Checks a block of sites, and returns it under the names that gkl_read_sites expects. */
const gkl_value *gkl_op_site(gkl_context *context, const gkl_value *arguments) {
  read_site(context, arguments, GKL_ANY_LENGTH);
  gkl_value *site = gkl_row_record(context, arguments);
  gkl_set(context, site, "h", gkl_get(arguments, "h"));
  gkl_set(context, site, "aux", gkl_get(arguments, "aux"));
  const gkl_likelihood likelihood = gkl_read_likelihood(context, arguments);
  gkl_set(context, site, "family", gkl_likelihood_record(context, &likelihood));
  return site;
}

gkl_block *gkl_read_sites(gkl_context *context, const gkl_value *arguments, size_t *count) {
  const gkl_value *sites = gkl_read_kind(context, arguments, "sites", GKL_LIST);
  const gkl_value *alone = gkl_get(sites, "h");
  const bool is_one_site = alone && alone->kind != GKL_LIST;
  *count = is_one_site ? 1 : sites->rows;
  if (*count == 0) gkl_fail(context, GKL_SHAPE, "sites", "`sites` must not be empty.");
  gkl_block *blocks = gkl_alloc(context, *count, sizeof *blocks);
  for (size_t b = 0; b < *count; b++) {
    const gkl_value *site = is_one_site ? sites : sites->items[b], *h = gkl_get(site, "h");
    if (!h)
      gkl_fail(context, GKL_TYPE, "sites", "Item %zu of `sites` must come from gkl_site.", b + 1);
    if (b > 0 && h->cols != blocks->design.cols)
      gkl_fail(context, GKL_SHAPE, "sites",
               "Item %zu of `sites` has %zu columns in `h`, but the first has %zu.", b + 1, h->cols,
               blocks->design.cols);
    blocks[b] = read_site(context, site, GKL_ANY_LENGTH);
  }
  return blocks;
}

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
    if (!block->likelihood.aux_name || !isnan(block->likelihood.aux)) continue;
    if (model->spread_block)
      gkl_fail(context, GKL_UNSUPPORTED, "aux",
               "Only one block of sites may leave `aux` unknown. Give it for the others.");
    model->spread_block = block;
  }
  return model;
}
