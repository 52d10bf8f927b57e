/* The divergence of a normal prior from the uniform one, and the expression published for it. */
#include "closed/pair.h"

enum { MEAN, SD, LOWER, UPPER };

GKL_CLONES static void describe_prior(gkl_cut *prior, const gkl_batch *batch) {
  const double *const *in = batch->in;
  GKL_EACH (i, batch->count)
    gkl_place_cut(prior, i, in[LOWER][i], in[UPPER][i], in[MEAN][i], 0, in[SD][i]);
  gkl_describe_cut(prior, batch->count);
}

/* With the range scaled to [-1, 1], the prior is exp(g) for g = -tilt y - curvature (y^2 - 1/3) /
 * 2, which has mean 0 under the uniform. The divergence is close to half of g's variance. */
GKL_INLINE void find_shape(const gkl_batch *batch, size_t i, double *tilt, double *curvature,
                           double *doubt) {
  const double lower = batch->in[LOWER][i], upper = batch->in[UPPER][i], mean = batch->in[MEAN][i];
  const double per_sd = 1 / batch->in[SD][i], half = 0.5 * (upper - lower) * per_sd;
  tilt[i] = ((0.5 * lower + 0.5 * upper) - mean) * per_sd * half;
  curvature[i] = half * half;
  const double estimate = tilt[i] * tilt[i] * (1.0 / 6) + curvature[i] * curvature[i] * (1.0 / 90);
  doubt[i] = estimate < GKL_SMALL_DIVERGENCE ? 1 : 0;
}

/* KL = E[g e^g] / E[e^g] - log E[e^g] under the uniform, by eight Gauss-Legendre nodes. Leaving out
 * the terms of mean 0 leaves sums of positive terms. */
GKL_INLINE double small_divergence(double tilt, double curvature) {
  static const double node[] = {0.18343464249564980, 0.52553240991632899, 0.79666647741362674,
                                0.96028985649753623};
  static const double weight[] = {0.18134189168918099, 0.15685332293894364, 0.11119051722668724,
                                  0.050614268145188130};
  double excess = 0, moment = 0;
  GKL_UNROLL
  for (int k = 0; k < 8; k++) {
    const double y = k % 2 ? -node[k / 2] : node[k / 2];
    const double g = -tilt * y - curvature * (0.5 * (y * y - 1.0 / 3)), rest = gkl_exp_excess(g);
    excess += weight[k / 2] * rest;
    moment += weight[k / 2] * g * (g + rest);
  }
  return moment / (1 + excess) - gkl_log1p(excess);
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
    GKL_EACH (i, batch->count) value[i] = published_value(batch, i);
    return;
  }
  const size_t count = batch->count;
  double *doubt = batch->state;
  gkl_reals tilt, curvature;
  GKL_EACH (i, count) find_shape(batch, i, tilt, curvature, doubt);
  if (gkl_count_between(doubt, count, 1, 1) == count) {
    GKL_EACH (i, count) value[i] = small_divergence(tilt[i], curvature[i]);
    return;
  }
  gkl_cut prior;
  describe_prior(&prior, batch);
  GKL_EACH (i, count)
    value[i] = gkl_cut_log_peak(&prior, i, prior.width[i]) + gkl_cut_mean_exponent(&prior, i);
  batch->doubt = doubt;
}

void gkl_kl_prior(gkl_batch *batch) { divergence(batch); }

GKL_CLONES static void gradient(const gkl_batch *batch) {
  if (batch->flags & GKL_PUBLISHED) {
    GKL_EACH (i, batch->count) published_slopes(batch, i);
    return;
  }
  gkl_pair pair;
  describe_prior(&pair.p, batch);
  GKL_EACH (i, batch->count) { /* the log ratio is minus the prior's own exponent */
    pair.tilt[i] = pair.p.slope[i];
    pair.curvature[i] = pair.p.ratio[i] * pair.p.ratio[i];
  }
  gkl_first_slopes(&pair, batch->count, batch->out[MEAN], batch->out[SD]);
}

void gkl_kl_prior_grad(gkl_batch *batch) { gradient(batch); }
