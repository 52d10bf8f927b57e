#include "forms/gaussian_sums.h"
#include "linalg/blas.h"

#include <math.h>
#include <string.h>

/* The origin moves when the quadratic would lose more than this factor to cancellation. */
static const double MOST_CANCELLATION = 1e3;

gkl_gaussian_sums *gkl_new_gaussian_sums(gkl_context *context, const gkl_block *block,
                                         const gkl_pattern *pattern) {
  const size_t size = pattern ? pattern->size : block->design.cols;
  gkl_gaussian_sums *kept = gkl_alloc(context, 1, sizeof *kept);
  *kept = (gkl_gaussian_sums){
      .size = size,
      .pattern = pattern,
      .count = gkl_observations(block),
      .origin = gkl_doubles(context, size, 1),
      .gap = gkl_doubles(context, size, 1),
      .slope = gkl_doubles(context, size, 1),
      .at_origin = {.gradient = gkl_doubles(context, size, 1),
                    .gram = pattern ? gkl_zeros(context, gkl_entry_count(pattern), 1)
                                    : gkl_doubles(context, size, size)}};
  return kept;
}

static void move_origin(gkl_context *context, gkl_gaussian_sums *kept, const gkl_block *block,
                        const double *mean, const gkl_frame *frame) {
  const size_t size = block->design.cols;
  gkl_block unit_noise = *block;
  unit_noise.likelihood.aux = 1;
  const bool has_gram = block->gram && !frame->basis;
  const gkl_pass pass = {GKL_RULE_POINT, mean, .with_curvature = !kept->is_current && !has_gram};
  if (has_gram) memcpy(kept->at_origin.gram, block->gram, size * size * sizeof(double));
  kept->at_origin.totals = (gkl_totals){0};
  memset(kept->at_origin.gradient, 0, size * sizeof(double));
  if (pass.with_curvature) memset(kept->at_origin.gram, 0, size * size * sizeof(double));
  gkl_sum_rows(context, &unit_noise, &pass, frame, &kept->at_origin);
  gkl_symmetrise(size, kept->at_origin.gram);
  memcpy(kept->origin, mean, size * sizeof *mean);
  kept->is_current = true;
}

bool gkl_extrapolate_sums(gkl_gaussian_sums *kept, const double *mean) {
  const size_t size = kept->size;
  const gkl_sums *origin = &kept->at_origin;
  for (size_t j = 0; j < size; j++) kept->gap[j] = mean[j] - kept->origin[j];
  memcpy(kept->slope, origin->gradient, size * sizeof(double));
  if (kept->pattern)
    gkl_pattern_apply(kept->pattern, -1, origin->gram, kept->gap, kept->slope);
  else
    gkl_gemv('N', size, size, -1, origin->gram, size, kept->gap, 1, kept->slope);
  kept->value = origin->totals.value + 0.5 * (gkl_dot(size, kept->gap, origin->gradient) +
                                              gkl_dot(size, kept->gap, kept->slope));
  return !(origin->totals.value < MOST_CANCELLATION * kept->value);
}

void gkl_sum_gaussian_rows(gkl_context *context, gkl_gaussian_sums *kept, const gkl_block *block,
                           const gkl_pass *pass, const gkl_frame *frame, gkl_sums *sums) {
  const size_t size = block->design.cols;
  if (!kept->is_current || !gkl_extrapolate_sums(kept, pass->mean)) {
    move_origin(context, kept, block, pass->mean, frame);
    gkl_extrapolate_sums(kept, pass->mean);
  }
  double value = kept->value;
  if (pass->rule == GKL_RULE_EXPECTED || pass->rule == GKL_RULE_SPREAD)
    value -= 0.5 * gkl_dot(size * size, kept->at_origin.gram, frame->covariance);
  const double precision = 1 / (block->likelihood.aux * block->likelihood.aux);
  value *= precision;
  const gkl_totals term = {value, fabs(value) + precision * kept->at_origin.totals.magnitude,
                           .spread_slopes = {-2 * value - kept->count, 4 * value}};
  gkl_add_totals(&sums->totals, &term, 1);
  gkl_axpy(size, precision, kept->slope, sums->gradient);
  if (pass->with_curvature) gkl_axpy(size * size, precision, kept->at_origin.gram, sums->gram);
}
