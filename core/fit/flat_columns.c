/* A structured covariance cannot see that a posterior is improper: its variances stay finite along
 * a ridge. But only the coefficients with a flat prior can run away, so the full form checks them
 * on their own. */
#include "fit/proper.h"
#include "inference/ascent.h"
#include "linalg/sparse.h"

#include <string.h>

enum { MOST_FLAT_COLUMNS = 3000 };

static gkl_design flat_part(gkl_context *context, const gkl_design *design, const bool *is_flat,
                            size_t count) {
  if (count == design->cols) return *design;
  const size_t rows = design->rows, added = design->adds_intercept;
  double *centre = design->centre ? gkl_doubles(context, count, 1) : NULL;
  double *dense = design->dense ? gkl_doubles(context, rows, count) : NULL;
  int *place = gkl_alloc(context, design->cols, sizeof *place);
  for (size_t j = 0, k = 0; j < design->cols; j++) {
    place[j] = is_flat[j] ? (int)k : -1;
    if (!is_flat[j]) continue;
    if (centre) centre[k] = design->centre[j];
    for (size_t i = 0; dense && i < rows; i++)
      dense[i + k * rows] = j < added ? 1 : design->dense[i + (j - added) * rows];
    k++;
  }
  gkl_design part = {rows, count, .centre = centre, .dense = dense};
  if (!dense) gkl_select_columns(context, design, place, &part);
  return part;
}

static void find_collinearity(gkl_context *context, void *model) {
  gkl_ascent_start(gkl_new_ascent(gkl_new_full_form(context, model), false), false);
}

void gkl_check_flat_columns(gkl_context *context, const gkl_model *model) {
  size_t count = 0, block_count = 0;
  for (size_t j = 0; model->is_flat && j < model->size; j++) count += model->is_flat[j];
  if (count == 0) return;
  if (count > MOST_FLAT_COLUMNS)
    gkl_fail(context, GKL_TOO_LARGE, "prior",
             "With a structured `covariance`, at most %d coefficients may have a flat `prior`, not "
             "%zu: there is no telling whether the posterior is proper. Use a wide normal prior.",
             MOST_FLAT_COLUMNS, count);
  gkl_block *blocks = gkl_alloc(context, model->block_count, sizeof *blocks);
  for (; block_count < model->block_count && !model->blocks[block_count].is_prior; block_count++) {
    gkl_block *block = memcpy(&blocks[block_count], &model->blocks[block_count], sizeof *block);
    block->design = flat_part(context, &block->design, model->is_flat, count);
    block->gram = NULL;
    if (block->spread) block->likelihood.aux = 1;
  }
  const gkl_prior flat = gkl_new_prior(context, count);
  gkl_model *part = gkl_new_model(context, blocks, block_count, &flat);
  const gkl_status status = gkl_guard(context, find_collinearity, part);
  if (status == GKL_IMPROPER)
    gkl_fail(context, GKL_IMPROPER, "prior",
             "The posterior is improper: among the columns with a flat `prior`, some are zero or "
             "collinear, so the data do not identify them. Give them a proper prior, or drop one.");
  gkl_pass_on(context, status);
  gkl_require_proper(context, part, &flat, &(gkl_settings){.covariance = GKL_FULL});
}
