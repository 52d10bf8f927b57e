/* The divergence of two normals, and its derivatives. */
#include "closed/pair.h"

enum { MEAN1, SD1, MEAN2, SD2, LOWER, UPPER };

GKL_INLINE void place_pair(gkl_pair *pair, const gkl_block *block, size_t i) {
  const double mean1 = block->in[MEAN1][i], mean2 = block->in[MEAN2][i];
  const double sd1 = block->in[SD1][i], sd2 = block->in[SD2][i], excess = (sd1 - sd2) / sd2;
  const double lower = block->in[LOWER][i], upper = block->in[UPPER][i];
  gkl_place_cut(&pair->p, i, lower, upper, mean1, 0, sd1);
  gkl_place_cut(&pair->q, i, lower, upper, mean2, 0, sd2);
  pair->gap[i] = mean2 - mean1;
  pair->flattening[i] = -excess * (2 + excess);
}

GKL_CLONES static void compare(gkl_pair *pair, const gkl_block *block) {
  GKL_EACH(i, block->count) place_pair(pair, block, i);
  gkl_compare_pair(pair, block->count);
}

GKL_CLONES static void whole_divergence(const gkl_block *block) {
  const double *const *in = block->in;
  GKL_EACH(i, block->count)
  block->out[0][i] = gkl_whole_divergence(in[MEAN2][i] - in[MEAN1][i], in[SD1][i], in[SD2][i],
                                          in[SD1][i] - in[SD2][i]);
}

void gkl_kl_normal(gkl_block *block) {
  if (!block->is_cut) {
    whole_divergence(block);
    return;
  }
  gkl_pair pair;
  compare(&pair, block);
  gkl_cut_divergence(block, &pair, block->out[0], NULL, NULL);
}

GKL_INLINE void whole_slopes(const gkl_block *block, size_t i) {
  const double *const *in = block->in;
  const gkl_whole_slopes slopes = gkl_whole_gradient(in[MEAN2][i] - in[MEAN1][i], in[SD1][i],
                                                     in[SD2][i], in[SD1][i] - in[SD2][i]);
  block->out[MEAN1][i] = -slopes.mean2;
  block->out[SD1][i] = slopes.sd1;
  block->out[MEAN2][i] = slopes.mean2;
  block->out[SD2][i] = slopes.sd2;
}

GKL_CLONES static void whole_gradient(const gkl_block *block) {
  GKL_EACH(i, block->count) whole_slopes(block, i);
}

void gkl_kl_normal_grad(gkl_block *block) {
  if (!block->is_cut) {
    whole_gradient(block);
    return;
  }
  gkl_pair pair;
  gkl_lanes value;
  compare(&pair, block);
  if (block->wanted & (1U << MEAN1 | 1U << SD1))
    gkl_first_slopes(&pair, block->count, block->out[MEAN1], block->out[SD1]);
  if (block->wanted & (1U << MEAN2 | 1U << SD2))
    gkl_cut_divergence(block, &pair, value, block->out[MEAN2], block->out[SD2]);
}
