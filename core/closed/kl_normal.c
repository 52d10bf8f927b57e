/* The divergence of two normals, and its derivatives. */
#include "closed/pair.h"

enum { MEAN1, SD1, MEAN2, SD2, LOWER, UPPER };

GKL_INLINE void place_pair(gkl_pair *pair, const gkl_batch *batch, size_t i) {
  const double mean1 = batch->in[MEAN1][i], mean2 = batch->in[MEAN2][i];
  const double sd1 = batch->in[SD1][i], sd2 = batch->in[SD2][i], excess = (sd1 - sd2) / sd2;
  const double lower = batch->in[LOWER][i], upper = batch->in[UPPER][i];
  gkl_place_cut(&pair->p, i, lower, upper, mean1, 0, sd1);
  gkl_place_cut(&pair->q, i, lower, upper, mean2, 0, sd2);
  pair->gap[i] = mean2 - mean1;
  pair->flattening[i] = -excess * (2 + excess);
}

GKL_CLONES static void compare(gkl_pair *pair, const gkl_batch *batch) {
  GKL_EACH (i, batch->count) place_pair(pair, batch, i);
  gkl_compare_pair(pair, batch->count);
}

GKL_CLONES static void whole_divergence(const gkl_batch *batch) {
  const double *const *in = batch->in;
  GKL_EACH (i, batch->count)
    batch->out[0][i] = gkl_whole_divergence(in[MEAN2][i] - in[MEAN1][i], in[SD1][i], in[SD2][i],
                                            in[SD1][i] - in[SD2][i]);
}

void gkl_kl_normal(gkl_batch *batch) {
  if (!batch->is_cut) {
    whole_divergence(batch);
    return;
  }
  gkl_pair pair;
  compare(&pair, batch);
  gkl_cut_divergence(batch, &pair, batch->out[0], NULL, NULL);
}

GKL_INLINE void whole_slopes(const gkl_batch *batch, size_t i) {
  const double *const *in = batch->in;
  const gkl_whole_slopes slopes = gkl_whole_gradient(in[MEAN2][i] - in[MEAN1][i], in[SD1][i],
                                                     in[SD2][i], in[SD1][i] - in[SD2][i]);
  batch->out[MEAN1][i] = -slopes.mean2;
  batch->out[SD1][i] = slopes.sd1;
  batch->out[MEAN2][i] = slopes.mean2;
  batch->out[SD2][i] = slopes.sd2;
}

GKL_CLONES static void whole_gradient(const gkl_batch *batch) {
  GKL_EACH (i, batch->count) whole_slopes(batch, i);
}

void gkl_kl_normal_grad(gkl_batch *batch) {
  if (!batch->is_cut) {
    whole_gradient(batch);
    return;
  }
  gkl_pair pair;
  gkl_reals value;
  compare(&pair, batch);
  if (batch->wanted & (1U << MEAN1 | 1U << SD1))
    gkl_first_slopes(&pair, batch->count, batch->out[MEAN1], batch->out[SD1]);
  if (batch->wanted & (1U << MEAN2 | 1U << SD2))
    gkl_cut_divergence(batch, &pair, value, batch->out[MEAN2], batch->out[SD2]);
  gkl_note_overflow(batch);
}
