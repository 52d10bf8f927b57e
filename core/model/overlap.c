#include "model/overlap.h"
#include "linalg/rank.h"

#include <string.h>

static bool is_scaled_penalty(const gkl_block *block) {
  return block->penalty && block->likelihood.scales.in_units_of_y;
}

/* The joint rank over the sum of the ranks, for all such penalties or those of unknown scale. */
static double joint_share(gkl_context *context, const gkl_block *blocks, size_t count,
                          bool only_unknown) {
  gkl_weighted_design *parts = gkl_alloc(context, count, sizeof *parts);
  size_t found = 0;
  double sum = 0;
  for (const gkl_block *block = blocks; block < blocks + count; block++) {
    if (!is_scaled_penalty(block) || (only_unknown && !gkl_has_unknown_spread(block))) continue;
    parts[found++] = (gkl_weighted_design){&block->design, block->frequency};
    sum += block->penalty->rank;
  }
  if (found < 2 || sum == 0) return 1;
  bool is_exact;
  return (double)gkl_rank(context, found, parts, &is_exact) / sum;
}

void gkl_share_ranks(gkl_context *context, gkl_block *blocks, size_t count) {
  if (joint_share(context, blocks, count, true) < 1)
    gkl_fail(context, GKL_UNSUPPORTED, "sites",
             "Penalties that confine the same combinations of the coefficients cannot each learn a "
             "scale. Stack their rows in one `h`, or give `aux` to all but one.");
  for (size_t b = 0; b < count; b++)
    if (is_scaled_penalty(&blocks[b]) && gkl_has_unknown_spread(&blocks[b])) return;
  const double share = joint_share(context, blocks, count, false);
  for (gkl_block *block = blocks; share < 1 && block < blocks + count; block++) {
    if (!is_scaled_penalty(block)) continue;
    gkl_penalty *own = memcpy(gkl_alloc(context, 1, sizeof *own), block->penalty, sizeof *own);
    own->rank *= share;
    block->penalty = own;
  }
}

void gkl_refuse_overlap(gkl_context *context, const gkl_block *blocks, size_t count,
                        const gkl_prior *prior) {
  for (const gkl_block *block = blocks; prior->unknown_scale && block < blocks + count; block++) {
    if (!is_scaled_penalty(block) || !gkl_has_unknown_spread(block)) continue;
    double *mean = gkl_doubles(context, prior->size, 2), *sd = mean + prior->size;
    gkl_column_moments(context, &block->design, NULL, mean, sd);
    for (size_t j = 0; j < prior->size; j++)
      if (gkl_has_unknown_scale(prior, j) && (mean[j] != 0 || sd[j] > 0))
        gkl_fail(context, GKL_UNSUPPORTED, "prior",
                 "Coefficient %zu is under both a `prior` and a penalty of unknown scale, which "
                 "cannot both be learned. Give one of them its scale.",
                 j + 1);
  }
}
