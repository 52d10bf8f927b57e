#include "fit/settings.h"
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

bool gkl_is_structured(const gkl_settings *settings, size_t size) {
  const size_t width = settings->covariance == GKL_DIAGONAL ? 1 : settings->width;
  return settings->covariance != GKL_FULL && width + (settings->covariance == GKL_CHEVRON) < size;
}

void gkl_require_form(gkl_context *context, const gkl_block *data, size_t count,
                      const gkl_settings *settings) {
  const double size = (double)data->design.cols;
  double rows = 0, observations = 0;
  bool has_spread = false;
  for (const gkl_block *block = data; block < data + count; block++) {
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
  } else if (rows >= size) { /* with fewer rows, the wide form may serve */
    const double nodes = !has_spread ? 1 : observations > size + FEW_NODES_AFTER ? 3 : 25;
    gkl_require_memory(context, (GKL_FULL_SQUARES + PRIOR_SQUARES + nodes) * size * size,
                       "covariance",
                       "Choose `covariance` = \"diagonal\", \"banded\" or \"chevron\".");
  }
}

static bool has_sparse_prior(const gkl_model *model) {
  for (size_t t = 0; t < model->term_count; t++)
    if (model->terms[t].precision.count > 0) return true;
  return false;
}

gkl_form *gkl_new_form(gkl_context *context, gkl_model *model, const gkl_settings *settings) {
  const bool is_chevron = settings->covariance == GKL_CHEVRON;
  const size_t width = settings->covariance == GKL_DIAGONAL ? 1 : settings->width;
  if (has_sparse_prior(model)) {
    if (settings->covariance != GKL_FULL)
      gkl_fail(context, GKL_UNSUPPORTED, "covariance",
               "Group terms, smooths and penalties have an exact sparse covariance of their own. "
               "Leave `covariance` out.");
    return gkl_new_sparse_form(context, model, INFINITY);
  }
  if (gkl_is_structured(settings, model->size))
    return gkl_new_structured_form(context, model, is_chevron ? 1 : width, is_chevron ? width : 0);
  gkl_form *wide = gkl_new_wide_form(context, model);
  return wide ? wide : gkl_new_full_form(context, model);
}
