/* The divergence of a normal prior from the uniform one, and the expression published for it. */
#include "closed/pair.h"

enum { MEAN, SD, LOWER, UPPER };

/* The uniform is a second normal with no slope and no curvature. */
GKL_CLONES static void compare_with_flat(gkl_pair *pair, const gkl_block *block) {
  const double *const *in = block->in;
  gkl_cut *p = &pair->p;
  GKL_EACH(i, block->count) gkl_place_cut(p, i, in[LOWER][i], in[UPPER][i], in[MEAN][i], 0, in[SD][i]);
  gkl_describe_cut(p, block->count);
  GKL_EACH(i, block->count) {
    pair->q_slope[i] = pair->q_ratio[i] = 0;
    pair->tilt[i] = p->slope[i];
    pair->bend[i] = p->ratio[i] * p->ratio[i];
  }
}

/* The bounds as z values. */
GKL_INLINE double bound_z(const gkl_block *block, size_t i, int bound) {
  return gkl_clamp((block->in[bound][i] - block->in[MEAN][i]) / block->in[SD][i], -100, 100);
}

/* -log(sd sqrt(2 pi)) - 1/2 + Z log(upper - lower), where Z is the prior's mass on the range. */
GKL_INLINE double published_value(const gkl_block *block, size_t i) {
  const double sd = block->in[SD][i], width = block->in[UPPER][i] - block->in[LOWER][i];
  const double mass = gkl_area_between(gkl_normal_edge(bound_z(block, i, LOWER)),
                                       gkl_normal_edge(bound_z(block, i, UPPER)), width / sd, 1, 1);
  const double peak = sd > DBL_MAX ? -INFINITY : gkl_log_ratio(GKL_INV_SQRT_2PI, sd);
  return peak - 0.5 + mass * gkl_log_ratio(width, 1);
}

GKL_INLINE void published_slopes(const gkl_block *block, size_t i) {
  const double per_sd = 1 / block->in[SD][i], width = block->in[UPPER][i] - block->in[LOWER][i];
  const double from = bound_z(block, i, LOWER), to = bound_z(block, i, UPPER);
  const double left = gkl_normal_pdf(from), right = gkl_normal_pdf(to);
  const double fall = -0.5 * width * per_sd * (from + to), log_width = gkl_log_ratio(width, 1);
  const double change = fabs(fall) < 0.25 ? left * (fall + gkl_exp_excess(fall)) : right - left;
  block->out[MEAN][i] = -change * log_width * per_sd;
  block->out[SD][i] = (-1 + (from * left - to * right) * log_width) * per_sd;
}

GKL_CLONES static void divergence(gkl_block *block) {
  double *value = block->out[0];
  if (block->flags & GKL_PUBLISHED) {
    GKL_EACH(i, block->count) value[i] = published_value(block, i);
    return;
  }
  gkl_pair pair;
  const gkl_cut *p = &pair.p;
  compare_with_flat(&pair, block);
  if (block->is_careful) {
    gkl_close_divergence(&pair, block->count, value, NULL, NULL);
    return;
  }
  GKL_EACH(i, block->count)
  value[i] = gkl_cut_log_peak(p, i, p->width[i]) + gkl_cut_mean_exponent(p, i);
  gkl_doubt_small(block, value);
}

void gkl_kl_prior(gkl_block *block) { divergence(block); }

GKL_CLONES static void gradient(const gkl_block *block) {
  if (block->flags & GKL_PUBLISHED) {
    GKL_EACH(i, block->count) published_slopes(block, i);
    return;
  }
  gkl_pair pair;
  compare_with_flat(&pair, block);
  gkl_first_slopes(&pair, block->count, block->out[MEAN], block->out[SD]);
}

void gkl_kl_prior_grad(gkl_block *block) { gradient(block); }
