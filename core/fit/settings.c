#include "fit/settings.h"
#include "fit/proper.h"
#include "forms/wide.h"

#include <math.h>

/* The bound of a structured covariance charges the noise a degree of freedom for every coefficient,
 * even where correlated columns share them. That overstates its sd by up to sqrt(n / (n - p)): by
 * 1.6 at this share p / n, and without limit at 1. */
static const double MOST_STRUCTURED_SHARE = 0.6;
/* A correlated prior is held in this many matrices like S, and each node of an unknown spread in
 * one. Gaussian noise takes three nodes once it has about 300 degrees of freedom, and up to 25
 * before. */
enum { PRIOR_SQUARES = 6, FEW_NODES_AFTER = 400 };
/* In nanoseconds, for each cube of a dense matrix's size, and each product of a dense row. These
 * are about a fifth of the true costs, since only the full form can change its coordinates. */
static const double PER_CUBE = 0.02, PER_PRODUCT = 0.01;

bool gkl_is_structured(const gkl_settings *settings, size_t size) {
  const size_t width = settings->covariance == GKL_DIAGONAL ? 1 : settings->width;
  return settings->covariance != GKL_FULL && width + (settings->covariance == GKL_CHEVRON) < size;
}

static void require_form(gkl_context *context, const gkl_block *data, size_t count,
                         const gkl_settings *settings, bool may_be_sparse) {
  const double size = (double)data->design.cols;
  double rows = 0, observations = 0;
  bool has_spread = false;
  for (const gkl_block *block = data; block < data + count && !block->is_prior; block++) {
    rows += block->remote ? size : (double)block->design.rows;
    observations += gkl_observations(block);
    has_spread = has_spread || (block->likelihood.aux_name && isnan(block->likelihood.aux));
  }
  if (gkl_is_structured(settings, data->design.cols)) {
    if (has_spread && size > MOST_STRUCTURED_SHARE * observations)
      gkl_fail(context, GKL_UNSUPPORTED, "covariance",
               "With %.0f columns and %.10g observations, a structured `covariance` can overstate "
               "an unknown spread many times over. Use the full `covariance`, or give `aux`.",
               size, observations);
  } else if (rows >= size && !may_be_sparse) { /* with fewer rows, the wide form may serve */
    const double nodes = !has_spread ? 1 : observations > size + FEW_NODES_AFTER ? 3 : 25;
    gkl_require_memory(context, (GKL_FULL_SQUARES + PRIOR_SQUARES + nodes) * size * size,
                       "covariance",
                       "Choose `covariance` = \"diagonal\", \"banded\" or \"chevron\".");
  }
}

void gkl_require_form(gkl_context *context, const gkl_block *data, size_t count,
                      const gkl_settings *settings) {
  require_form(context, data, count, settings, data->design.row_start != NULL);
}

static bool has_sparse_prior(const gkl_model *model) {
  for (size_t t = 0; t < model->term_count; t++)
    if (model->terms[t].precision.count > 0) return true;
  return false;
}

/* From a few rows: whether at most a quarter of the design's entries are there. */
static bool is_mostly_zeros(gkl_context *context, const gkl_design *design) {
  enum { SAMPLE_ROWS = 16 };
  const gkl_row_room room = gkl_new_row_room(context, design->cols);
  size_t count = 0;
  for (size_t k = 0; design->rows > 0 && k < SAMPLE_ROWS; k++)
    count += gkl_row_of(design, k * design->rows / SAMPLE_ROWS, room).count;
  return design->rows > 0 && 4 * count < SAMPLE_ROWS * design->cols;
}

/* At the curvatures that the fit will start from. */
static bool is_inflated(gkl_form *form, double limit) {
  gkl_context *context = form->context;
  gkl_block *const blocks = form->model->blocks;
  const size_t count = form->model->block_count;
  double *mean = gkl_doubles(context, form->mean_size, 2), *aux = gkl_doubles(context, count, 1);
  double *curvature = gkl_doubles(context, form->curvature_size, 1);
  for (size_t b = 0; b < count; b++) {
    aux[b] = blocks[b].likelihood.aux;
    if (blocks[b].spread && isnan(aux[b]))
      blocks[b].likelihood.aux = gkl_trial_aux(context, blocks + b);
  }
  form->begin(form, mean);
  form->pass(form, &(gkl_pass){GKL_RULE_START, mean, .with_curvature = true},
             mean + form->mean_size, curvature);
  const bool is_factored = form->factor(form, curvature);
  for (size_t b = 0; b < count; b++) blocks[b].likelihood.aux = aux[b];
  return !is_factored || form->inflation > limit;
}

/* The sparse form, if it is far cheaper than the full and the wide, and accurate; or NULL. */
static gkl_form *cheaper_sparse_form(gkl_context *context, gkl_model *model) {
  if (model->size <= GKL_FEW_COLUMNS || model->prior_root) return NULL;
  const gkl_mark mark = gkl_mark_now(context);
  const double size = (double)model->size, least = fmin(size, (double)model->site_count);
  double budget = PER_CUBE * least * least * least;
  bool is_sparse = true;
  for (const gkl_block *block = model->blocks; block < model->blocks + model->block_count;
       block++) {
    is_sparse = is_sparse && !block->remote && !block->predictors;
    if (block->design.dense) budget += PER_PRODUCT * (double)block->design.rows * size * least;
  }
  is_sparse = is_sparse && is_mostly_zeros(context, &model->blocks->design);
  gkl_form *form = is_sparse ? gkl_new_sparse_form(context, model, budget) : NULL;
  const double limit = gkl_most_inflation(model->size);
  if (form && !is_inflated(form, limit)) return form;
  model->site_variances = NULL;
  gkl_release(context, mark);
  return NULL;
}

static gkl_form *only_sparse_form(gkl_context *context, gkl_model *model,
                                  const gkl_settings *settings) {
  if (settings->covariance != GKL_FULL)
    gkl_fail(context, GKL_UNSUPPORTED, "covariance",
             "Group terms, smooths and penalties have an exact sparse covariance of their own. "
             "Leave `covariance` out.");
  gkl_form *form = gkl_new_sparse_form(context, model, INFINITY);
  if (model->is_flat && is_inflated(form, GKL_USELESS_INFLATION))
    gkl_check_flat_columns(context, model);
  return form;
}

gkl_form *gkl_new_form(gkl_context *context, gkl_model *model, const gkl_settings *settings) {
  const bool is_chevron = settings->covariance == GKL_CHEVRON;
  const size_t width = settings->covariance == GKL_DIAGONAL ? 1 : settings->width;
  if (has_sparse_prior(model)) return only_sparse_form(context, model, settings);
  if (gkl_is_structured(settings, model->size))
    return gkl_new_structured_form(context, model, is_chevron ? 1 : width, is_chevron ? width : 0);
  gkl_form *form = cheaper_sparse_form(context, model);
  if (!form) form = gkl_new_wide_form(context, model);
  if (form) return form;
  if (model->blocks->design.row_start)
    require_form(context, model->blocks, model->block_count, settings, false);
  return gkl_new_full_form(context, model);
}
