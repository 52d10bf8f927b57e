/* The divergence of a normal prior from the uniform one, and the expression published for it. */
#include "closed/pair.h"

enum { MEAN, SD, LOWER, UPPER };

/* The uniform is a second normal with no slope and no curvature. */
GKL_CLONES static void compare_with_flat(gkl_pair *pair, const gkl_batch *batch) {
  const double *const *in = batch->in;
  gkl_cut *p = &pair->p;
  GKL_EACH(i, batch->count)
  gkl_place_cut(p, i, in[LOWER][i], in[UPPER][i], in[MEAN][i], 0, in[SD][i]);
  gkl_describe_cut(p, batch->count);
  GKL_EACH(i, batch->count) {
    pair->q_slope[i] = pair->q_ratio[i] = 0;
    pair->tilt[i] = p->slope[i];
    pair->bend[i] = p->ratio[i] * p->ratio[i];
  }
}

/* The bounds as z values. */
GKL_INLINE double bound_z(const gkl_batch *batch, size_t i, int bound) {
  return gkl_clamp((batch->in[bound][i] - batch->in[MEAN][i]) / batch->in[SD][i], -100, 100);
}

/* -log(sd sqrt(2 pi)) - 1/2 + Z log(upper - lower), where Z is the prior's mass on the range. */
GKL_INLINE double published_value(const gkl_batch *batch, size_t i) {
  const double sd = batch->in[SD][i], width = batch->in[UPPER][i] - batch->in[LOWER][i];
  const double mass = gkl_area_between(gkl_normal_edge(bound_z(batch, i, LOWER)),
                                       gkl_normal_edge(bound_z(batch, i, UPPER)), width / sd, 1, 1);
  const double peak = sd > DBL_MAX ? -INFINITY : gkl_log_quotient(GKL_INV_SQRT_2PI, sd);
  return peak - 0.5 + mass * gkl_log_quotient(width, 1);
}

GKL_INLINE void published_slopes(const gkl_batch *batch, size_t i) {
  const double per_sd = 1 / batch->in[SD][i], width = batch->in[UPPER][i] - batch->in[LOWER][i];
  const double from = bound_z(batch, i, LOWER), to = bound_z(batch, i, UPPER);
  const double left = gkl_normal_pdf(from), right = gkl_normal_pdf(to);
  const double fall = -0.5 * width * per_sd * (from + to), log_width = gkl_log_quotient(width, 1);
  const double change = fabs(fall) < 0.25 ? left * (fall + gkl_exp_excess(fall)) : right - left;
  batch->out[MEAN][i] = -change * log_width * per_sd;
  batch->out[SD][i] = (-1 + (from * left - to * right) * log_width) * per_sd;
}

GKL_CLONES static void divergence(gkl_batch *batch) {
  double *value = batch->out[0];
  if (batch->flags & GKL_PUBLISHED) {
    GKL_EACH(i, batch->count) value[i] = published_value(batch, i);
    return;
  }
  gkl_pair pair;
  const gkl_cut *p = &pair.p;
  compare_with_flat(&pair, batch);
  if (batch->is_careful) {
    gkl_close_divergence(&pair, batch->count, value, NULL, NULL);
    return;
  }
  GKL_EACH(i, batch->count)
  value[i] = gkl_cut_log_peak(p, i, p->width[i]) + gkl_cut_mean_exponent(p, i);
  gkl_doubt_small(batch, value);
}

void gkl_kl_prior(gkl_batch *batch) { divergence(batch); }

GKL_CLONES static void gradient(const gkl_batch *batch) {
  if (batch->flags & GKL_PUBLISHED) {
    GKL_EACH(i, batch->count) published_slopes(batch, i);
    return;
  }
  gkl_pair pair;
  compare_with_flat(&pair, batch);
  gkl_first_slopes(&pair, batch->count, batch->out[MEAN], batch->out[SD]);
}

void gkl_kl_prior_grad(gkl_batch *batch) { gradient(batch); }
