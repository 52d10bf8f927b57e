#include "forms/model.h"
#include "forms/row_sums.h"

double gkl_observations(const gkl_block *block) {
  if (block->remote) return block->remote->count;
  if (!block->weights) return (double)block->design.rows;
  double count = 0;
  for (size_t i = 0; i < block->design.rows; i++) count += block->weights[i];
  return count;
}

double gkl_model_constant(const gkl_model *model) {
  double sum = model->log_scale;
  for (const gkl_block *block = model->blocks; block < model->blocks + model->block_count; block++)
    sum += block->remote
               ? block->remote->constant(block)
               : gkl_site_constant_sum(&block->likelihood, block->response, block->weights);
  return sum;
}

bool gkl_is_log_concave(const gkl_model *model) {
  for (size_t b = 0; b < model->block_count; b++)
    if (!model->blocks[b].likelihood.log_concave) return false;
  return true;
}

gkl_response gkl_response_rows(gkl_response all, size_t first, size_t count) {
  return (gkl_response){count, all.y + first, all.trials ? all.trials + first : NULL};
}
