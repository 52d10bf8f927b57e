/* The divergence of the true posterior from the assumed one, N(lik_mean + shift, assumed_sd). */
#include "closed/pair.h"
#include "closed/posterior.h"

enum { PRIOR_MEAN, PRIOR_SD, LIK_MEAN, LIK_SD, SHIFT, ASSUMED_SD, LOWER, UPPER };

typedef struct {
  gkl_reals centre, correction, sd; /* the true posterior */
  gkl_reals gap, sd_gap; /* the assumed mean less the true one; the true sd less the assumed */
  gkl_reals prior_root, lik_root;
  const double *assumed_sd;
} comparison;

GKL_INLINE void compare_one(comparison *both, const gkl_batch *batch, size_t i) {
  const gkl_product_normal truth = gkl_multiply_normals(batch->in, i);
  both->centre[i] = truth.centre;
  both->correction[i] = truth.correction;
  both->sd[i] = truth.sd;
  both->gap[i] = ((batch->in[LIK_MEAN][i] - truth.centre) + batch->in[SHIFT][i]) - truth.correction;
  both->sd_gap[i] = (truth.sharp - both->assumed_sd[i]) - truth.loss;
  both->prior_root[i] = truth.prior_root;
  both->lik_root[i] = truth.lik_root;
}

GKL_CLONES static void compare(comparison *both, gkl_pair *pair, const gkl_batch *batch) {
  const double *const *in = batch->in;
  both->assumed_sd = in[ASSUMED_SD] ? in[ASSUMED_SD] : in[LIK_SD];
  GKL_EACH (i, batch->count) compare_one(both, batch, i);
  if (!batch->is_cut) return;
  GKL_EACH (i, batch->count) {
    const double lower = in[LOWER][i], upper = in[UPPER][i], assumed_sd = both->assumed_sd[i];
    const double excess = both->sd_gap[i] / assumed_sd;
    const double centre = both->centre[i], correction = both->correction[i];
    const double mean = in[LIK_MEAN][i], shift = in[SHIFT][i];
    gkl_place_cut(&pair->p, i, lower, upper, centre + correction, gkl_sum_error(centre, correction),
                  both->sd[i]);
    gkl_place_cut(&pair->q, i, lower, upper, mean + shift, gkl_sum_error(mean, shift), assumed_sd);
    pair->gap[i] = both->gap[i];
    pair->flattening[i] = -excess * (2 + excess);
  }
  gkl_compare_pair(pair, batch->count);
}

GKL_CLONES static void divergence(gkl_batch *batch) {
  comparison both;
  gkl_pair pair;
  compare(&both, &pair, batch);
  if (batch->is_cut) {
    gkl_cut_divergence(batch, &pair, batch->out[0], NULL, NULL);
    return;
  }
  GKL_EACH (i, batch->count)
    batch->out[0][i] =
        gkl_whole_divergence(both.gap[i], both.sd[i], both.assumed_sd[i], both.sd_gap[i]);
}

void gkl_kl_posterior(gkl_batch *batch) { divergence(batch); }

/* Derivatives for the true posterior's mean and sd, and for moving both normals together:
 * drift = d mean1 + d mean2, and stretch = (sd1 d sd1 + sd2 d sd2) / sd2. Under a nearly flat prior
 * those sums are far smaller than their terms, so they are found another way. */
typedef struct {
  gkl_reals mean1, sd1, drift, stretch;
} partials;

GKL_INLINE void whole_partials(partials *by, const comparison *both, const gkl_batch *batch,
                               size_t i) {
  const double gap = both->gap[i], assumed_sd = both->assumed_sd[i];
  const gkl_whole_slopes slopes = gkl_whole_gradient(gap, both->sd[i], assumed_sd, both->sd_gap[i]);
  by->mean1[i] = -slopes.mean2;
  by->sd1[i] = slopes.sd1;
  by->drift[i] = 0;
  by->stretch[i] = -gap / assumed_sd * slopes.mean2;
  batch->out[SHIFT][i] = slopes.mean2;
  batch->out[ASSUMED_SD][i] = slopes.sd2;
}

/* Moving or scaling both normals is the same as moving or scaling the range the other way. Of that
 * sum and the direct one, the one with the smaller terms is the more accurate. */
GKL_INLINE void cut_sums(partials *by, const gkl_pair *pair, const gkl_bound_slopes *bounds,
                         const gkl_batch *batch, size_t i) {
  const double mean2 = batch->out[SHIFT][i], sd2 = batch->out[ASSUMED_SD][i];
  const double lower = bounds->slope[0][i], lower_size = bounds->size[0][i];
  const double upper = bounds->slope[1][i], upper_size = bounds->size[1][i];
  const double per_sd = 1 / pair->q.sd[i], direct = by->mean1[i] + mean2;
  by->drift[i] = lower_size + upper_size < fabs(mean2) ? lower - upper : direct;

  const double below = pair->p.below[i] * per_sd, above = pair->p.above[i] * per_sd;
  const double apart = pair->gap[i] * per_sd * mean2;
  const double size = gkl_scale(lower_size, fabs(below)) + gkl_scale(upper_size, fabs(above));
  const double moved = gkl_scale(lower, below) - gkl_scale(upper, above) - apart;
  const double sum = pair->p.sd[i] * per_sd * by->sd1[i] + sd2;
  by->stretch[i] = size + fabs(apart) < fabs(sd2) ? moved : sum;
}

GKL_CLONES static void cut_partials(partials *by, gkl_pair *pair, gkl_batch *batch) {
  const size_t count = batch->count;
  gkl_reals value;
  gkl_bound_slopes bounds;
  gkl_first_slopes(pair, count, by->mean1, by->sd1);
  if (!(batch->wanted & ~(1U << PRIOR_MEAN | 1U << PRIOR_SD))) return;
  gkl_cut_divergence(batch, pair, value, batch->out[SHIFT], batch->out[ASSUMED_SD]);
  if (!(batch->wanted & (1U << LIK_MEAN | 1U << LIK_SD))) return;
  if (batch->is_careful) gkl_describe_cut(&pair->q, count);
  gkl_find_bound_slopes(&bounds, pair, count, value);
  GKL_EACH (i, count) cut_sums(by, pair, &bounds, batch, i);
}

/* weight * slope, for weight = root^2, which may underflow though the product does not. */
GKL_INLINE double weigh(double root, double slope) { return gkl_scale(root, slope) * root; }

/* What an sd does through the posterior's mean, which it pushes towards the other mean:
 * 2 w_prior w_lik (prior_mean - lik_mean) d mean1 / sd. */
GKL_INLINE double through_mean(const comparison *both, const gkl_batch *batch, size_t i,
                               double mean1, double sd) {
  const double root = both->prior_root[i] * both->lik_root[i];
  const double apart = batch->in[PRIOR_MEAN][i] - batch->in[LIK_MEAN][i];
  return 2 * gkl_scale(gkl_scale(root, apart / sd), gkl_scale(root, mean1));
}

GKL_INLINE double lik_sd_slope(const comparison *both, const partials *by, const gkl_batch *batch,
                               size_t i, double follows) {
  const double prior = both->prior_root[i], lik = both->lik_root[i];
  const double sd1 = gkl_scale(lik, by->sd1[i]);
  const double direct = weigh(lik, sd1) + gkl_scale(follows, batch->out[ASSUMED_SD][i]);
  const double together = by->stretch[i] - weigh(prior, sd1);
  return through_mean(both, batch, i, by->mean1[i], batch->in[LIK_SD][i]) +
         (prior < follows * lik ? together : direct);
}

GKL_CLONES static void gradient(gkl_batch *batch) {
  const size_t count = batch->count;
  double *const *out = batch->out;
  comparison both;
  gkl_pair pair;
  partials by;
  compare(&both, &pair, batch);
  if (batch->is_cut) {
    cut_partials(&by, &pair, batch);
  } else {
    GKL_EACH (i, count) whole_partials(&by, &both, batch, i);
  }
  if (batch->wanted & 1U << PRIOR_MEAN)
    GKL_EACH (i, count) out[PRIOR_MEAN][i] = weigh(both.prior_root[i], by.mean1[i]);
  if (batch->wanted & 1U << PRIOR_SD)
    GKL_EACH (i, count) {
      const double root = both.prior_root[i];
      out[PRIOR_SD][i] = weigh(root, gkl_scale(root, by.sd1[i])) -
                         through_mean(&both, batch, i, by.mean1[i], batch->in[PRIOR_SD][i]);
    }
  if (batch->wanted & 1U << LIK_MEAN)
    GKL_EACH (i, count) {
      const double prior = both.prior_root[i], lik = both.lik_root[i];
      const double direct = weigh(lik, by.mean1[i]) + out[SHIFT][i];
      const double together = by.drift[i] - weigh(prior, by.mean1[i]);
      out[LIK_MEAN][i] = prior < lik ? together : direct;
    }
  const double follows = batch->in[ASSUMED_SD] ? 0 : 1;
  if (batch->wanted & 1U << LIK_SD)
    GKL_EACH (i, count) out[LIK_SD][i] = lik_sd_slope(&both, &by, batch, i, follows);
}

void gkl_kl_posterior_grad(gkl_batch *batch) {
  gradient(batch);
  gkl_note_overflow(batch);
}
