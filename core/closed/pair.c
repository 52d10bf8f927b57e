#include "closed/pair.h"

/* q's mode less p's. */
GKL_INLINE double mode_gap(const gkl_pair *pair, size_t i, double mean2_from_mode) {
  return gkl_clamp(mean2_from_mode, gkl_cut_start(&pair->p, i), gkl_cut_end(&pair->p, i));
}

/* q's mean less p's mode. */
GKL_INLINE double second_mean(const gkl_pair *pair, size_t i) {
  const double below = pair->q.below[i], above = pair->q.above[i], gap = pair->gap[i];
  return pair->p.below[i] > 0 ? -below : pair->p.above[i] < 0 ? -above : gap;
}

GKL_INLINE void compare(gkl_pair *pair, size_t i) {
  const gkl_cut *p = &pair->p;
  const double per_sd = 1 / pair->q.sd[i], shrink = p->base[i] / p->reach[i];
  const double ratio = gkl_scale(shrink, p->base[i] * per_sd), flattening = pair->flattening[i];
  const double slope = -gkl_scale(ratio, second_mean(pair, i) * per_sd);
  const double own_slope = p->slope[i], own_curvature = p->ratio[i] * p->ratio[i];
  const double close = own_slope * flattening + gkl_scale(ratio, pair->gap[i] * per_sd);
  pair->q_slope[i] = slope;
  pair->q_ratio[i] = ratio;
  pair->tilt[i] = fabs(flattening) < 0.5 ? close : own_slope - slope;
  pair->curvature[i] =
      fabs(flattening) < 0.5 ? own_curvature * flattening : own_curvature - ratio * ratio;
}

GKL_CLONES static void compare_all(gkl_pair *pair, size_t count) {
  GKL_EACH (i, count) compare(pair, i);
}

void gkl_compare_pair(gkl_pair *pair, size_t count) {
  gkl_describe_cut(&pair->p, count);
  compare_all(pair, count);
}

/* The covariances of u and of u^2 / 2 with the log ratio. */
typedef struct {
  double linear, square;
} covariances;

/* `cut` describes (u - mode) / unit. */
GKL_INLINE covariances covary(const gkl_cut *cut, size_t i, double mode, double unit, double tilt,
                              double curvature) {
  const double square = unit * unit, mean = mode + unit * cut->mean[i];
  const double variance = square * cut->variance[i], third = square * unit * cut->third[i];
  const double spread = square * square * cut->fourth[i] - variance * variance;
  const double slope = tilt + gkl_scale(mean, curvature);
  const double linear = slope * variance + 0.5 * gkl_scale(third, curvature);
  return (covariances){linear, gkl_scale(mean, linear) + 0.5 * gkl_scale(third, slope) +
                                   0.25 * curvature * spread};
}

/* A parameter of p moves the divergence by minus the covariance of its score with the log ratio. */
GKL_INLINE void first_slopes(const gkl_pair *pair, size_t i, double *mean1, double *sd1) {
  const gkl_cut *p = &pair->p;
  const covariances with = covary(p, i, 0, 1, pair->tilt[i], pair->curvature[i]);
  const double per_sd = 1 / p->sd[i], ratio = p->ratio[i];
  mean1[i] = -gkl_scale(ratio, with.linear) * per_sd;
  sd1[i] =
      -2 * (gkl_scale(p->slope[i], with.linear) + gkl_scale(ratio * ratio, with.square)) * per_sd;
}

GKL_CLONES static void all_first_slopes(const gkl_pair *pair, size_t count, double *mean1,
                                        double *sd1) {
  GKL_EACH (i, count) first_slopes(pair, i, mean1, sd1);
}

void gkl_first_slopes(const gkl_pair *pair, size_t count, double *mean1, double *sd1) {
  all_first_slopes(pair, count, mean1, sd1);
}

/* Under p: the mean of x from q's mode, in q's sds, and the mean of q's exponent. */
GKL_INLINE void cross_means(const gkl_pair *pair, size_t i, double *z, double *exponent) {
  const gkl_cut *p = &pair->p, *q = &pair->q;
  const double apart = -mode_gap(pair, i, second_mean(pair, i)), ratio = pair->q_ratio[i];
  const double bases = p->base[i] / q->base[i];
  const double units = gkl_scale(bases, gkl_scale(bases, q->reach[i] / p->reach[i]));
  const double u = gkl_cut_units(q, i, apart) + gkl_scale(p->mean[i], units);
  const double mean = apart / q->sd[i] + gkl_scale(p->mean[i], ratio);
  z[i] = mean;
  exponent[i] = -gkl_scale(q->slope[i], u) - 0.5 * (mean * mean + ratio * ratio * p->variance[i]);
}

GKL_CLONES static void distant(const gkl_pair *pair, size_t count, double *value, double *mean2,
                               double *sd2) {
  const gkl_cut *p = &pair->p, *q = &pair->q;
  gkl_reals z, exponent;
  GKL_EACH (i, count) cross_means(pair, i, z, exponent);
  GKL_EACH (i, count) {
    const double peaks =
        gkl_cut_log_peak(p, i, q->base[i] * q->mass[i]) - gkl_log_quotient(q->reach[i], q->base[i]);
    const double sum = peaks + gkl_cut_mean_exponent(p, i) - exponent[i];
    value[i] = sum == sum ? sum : INFINITY; /* only terms that overflow can clash */
  }
  if (!mean2) return;
  /* A parameter of q moves the divergence by the mean of its score under q, less that under p. */
  GKL_EACH (i, count) {
    const double per_sd = 1 / q->sd[i];
    mean2[i] = (q->ratio[i] * q->mean[i] - z[i]) * per_sd;
    sd2[i] = 2 * (exponent[i] - gkl_cut_mean_exponent(q, i)) * per_sd;
  }
}

/* The cut normals p^(1 - t) q^t lead from p to q. With r = log(q / p), and T any statistic,
 *
 *     KL = integral of (1 - t) Var_t(r),      E_q T - E_p T = integral of Cov_t(T, r),
 *
 * and neither has a difference in it. On so short a path a few Gauss-Legendre nodes are enough. */
enum { NODES = 5 };
static const double NODE[NODES] = {0.046910077030668004, 0.23076534494715845, 0.5,
                                   0.76923465505284155, 0.95308992296933200};
static const double WEIGHT[NODES] = {0.11846344252809454, 0.23931433524968323, 0.28444444444444444,
                                     0.23931433524968323, 0.11846344252809454};

typedef struct {
  gkl_cut cut; /* in p's units */
  gkl_reals start, end, mode, linear, square;
} path;

/* A curvature of 1e-100 stands for none. */
GKL_INLINE void place_node(path *along, const gkl_pair *pair, size_t i, double t) {
  const double own = pair->p.ratio[i], other = pair->q_ratio[i];
  const double variance = 1 / gkl_max((1 - t) * own * own + t * other * other, 1e-100);
  const double mean = -((1 - t) * pair->p.slope[i] + t * pair->q_slope[i]) * variance;
  along->cut.below[i] = along->start[i] - mean;
  along->cut.above[i] = along->end[i] - mean;
  along->cut.sd[i] = sqrt(variance);
  along->mode[i] = gkl_clamp(mean, along->start[i], along->end[i]);
}

GKL_INLINE void add_node(path *along, const gkl_pair *pair, size_t i, int k, double *value) {
  const double tilt = pair->tilt[i], curvature = pair->curvature[i];
  const covariances with =
      covary(&along->cut, i, along->mode[i], along->cut.unit[i], tilt, curvature);
  value[i] += WEIGHT[k] * (1 - NODE[k]) * gkl_max(0, tilt * with.linear + curvature * with.square);
  along->linear[i] += WEIGHT[k] * with.linear;
  along->square[i] += WEIGHT[k] * with.square;
}

GKL_CLONES static void follow_path(const gkl_pair *pair, size_t count, double *value, double *mean2,
                                   double *sd2) {
  path along;
  GKL_EACH (i, count) {
    along.start[i] = gkl_max(gkl_cut_units(&pair->p, i, gkl_cut_start(&pair->p, i)), -1e100);
    along.end[i] = gkl_min(gkl_cut_units(&pair->p, i, gkl_cut_end(&pair->p, i)), 1e100);
    along.cut.width[i] = along.end[i] - along.start[i];
    value[i] = along.linear[i] = along.square[i] = 0;
  }
  for (int k = 0; k < NODES; k++) {
    GKL_EACH (i, count) place_node(&along, pair, i, NODE[k]);
    gkl_describe_cut(&along.cut, count);
    GKL_EACH (i, count) add_node(&along, pair, i, k, value);
  }
  if (!mean2) return;
  GKL_EACH (i, count) {
    const double per_sd = 1 / pair->q.sd[i], ratio = pair->q_ratio[i];
    mean2[i] = ratio * along.linear[i] * per_sd;
    sd2[i] = 2 * (pair->q_slope[i] * along.linear[i] + ratio * ratio * along.square[i]) * per_sd;
  }
}

GKL_INLINE double density_at(const gkl_cut *cut, size_t i, double u) {
  return gkl_cut_units(cut, i, gkl_exp_subnormal(gkl_cut_exponent(cut, i, u)) / cut->mass[i]);
}

/* Moving a bound outwards adds q - p - p (log(q / p) + KL), taken at that bound. */
GKL_INLINE void bound_slope(gkl_bound_slopes *bounds, int end, const gkl_pair *pair, size_t i,
                            double value) {
  const gkl_cut *p = &pair->p, *q = &pair->q;
  const double u = gkl_cut_units(p, i, end ? gkl_cut_end(p, i) : gkl_cut_start(p, i));
  const double q_u = gkl_cut_units(q, i, end ? gkl_cut_end(q, i) : gkl_cut_start(q, i));
  const double y = u - p->mean[i], curvature = pair->curvature[i];
  const double centred =
      y * (pair->tilt[i] + curvature * p->mean[i]) + 0.5 * curvature * (y * y - p->variance[i]);
  const double log_ratio = centred - value, height = density_at(p, i, u);
  const bool is_close = fabs(log_ratio) < 0.25;
  const double gained = is_close ? height * gkl_exp_excess(log_ratio) : density_at(q, i, q_u);
  const double lost = gkl_scale(height, is_close ? value : 1 + centred);
  bounds->slope[end][i] = gained - lost;
  bounds->size[end][i] = gained + fabs(lost);
}

GKL_CLONES static void both_bound_slopes(gkl_bound_slopes *bounds, const gkl_pair *pair,
                                         size_t count, const double *value) {
  GKL_EACH (i, count) bound_slope(bounds, 0, pair, i, value[i]);
  GKL_EACH (i, count) bound_slope(bounds, 1, pair, i, value[i]);
}

void gkl_find_bound_slopes(gkl_bound_slopes *bounds, const gkl_pair *pair, size_t count,
                           const double *value) {
  both_bound_slopes(bounds, pair, count, value);
}

GKL_CLONES static void mark_small(double *doubt, const double *value, size_t count) {
  GKL_EACH (i, count) doubt[i] = GKL_SMALL_DIVERGENCE - value[i];
}

void gkl_cut_divergence(gkl_batch *batch, gkl_pair *pair, double *value, double *mean2,
                        double *sd2) {
  if (batch->is_careful) {
    follow_path(pair, batch->count, value, mean2, sd2);
    return;
  }
  gkl_describe_cut(&pair->q, batch->count);
  distant(pair, batch->count, value, mean2, sd2);
  mark_small(batch->state, value, batch->count);
  batch->doubt = batch->state;
}
