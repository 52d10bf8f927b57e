#include "model/penalty.h"

#include <math.h>

static void assemble(gkl_context *context, gkl_prior_term *term, gkl_model *model) {
  const gkl_block *block = term->data;
  const gkl_likelihood *likelihood = &block->likelihood;
  const double zero = 0;
  const gkl_response row = {1, .y = &zero};
  double value, constant;
  if (isnan(likelihood->aux) || (likelihood->shape_name && isnan(likelihood->shape))) return;
  gkl_site_at(likelihood, row, &zero, (gkl_site_terms){.value = &value});
  gkl_site_constants(likelihood, row, &constant);
  term->log_scale = (block->penalty->rank - gkl_observations(block)) * (value + constant);
  (void)context, (void)model;
}

void gkl_add_penalty(gkl_model *model, gkl_block *block, size_t first) {
  if (!block->likelihood.scales.in_units_of_y) return;
  model->terms[model->term_count++] = (gkl_prior_term){
      0, 0, assemble, block, .first_hyper = first, .hyper_count = model->hyper_count - first};
}
