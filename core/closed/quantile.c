/* The posterior's quantiles. Each is found from its smaller tail.
 *
 * In a cut range, the tail's area plus that of the uncut curve beyond the bound is a tail of the
 * uncut curve, which gkl_deviate inverts. That loses digits close to a bound and far from the mean,
 * so it is done in logarithms and polished by a Newton step. */
#include "closed/posterior.h"

enum { P, PRIOR_MEAN, PRIOR_SD, LIK_MEAN, LIK_SD, LOWER, UPPER };

#define LOG_2_REMAINDER 2.3190468138462995584e-17

typedef struct {
  gkl_conjugate posterior;
  gkl_reals sd, distance; /* the sd in units, and the mode's z */
} quantile_state;
_Static_assert(sizeof(quantile_state) <= GKL_STATE_ARRAYS * sizeof(gkl_reals), "state too large");

/* The smaller tail lies to the right if side is 1. Its probability is exp(-depth) / 2. */
typedef struct {
  gkl_reals side, depth;
} target;

GKL_CLONES static void find_target(target *aim, const gkl_batch *batch) {
  const double asked = batch->flags & GKL_LOWER_TAIL ? -1 : 1, *p = batch->in[P];
  const size_t count = batch->count;
  if (batch->flags & GKL_LOG) {
    /* With t = log(2 p), the other tail has 2 (1 - p) = 1 - expm1(t), which is exact near 1/2.
     * Near 1 it is -2 expm1(log p), taken from half that argument. */
    GKL_EACH (i, count) {
      const double t = (p[i] + GKL_LOG_2) + LOG_2_REMAINDER, half = 0.5 * p[i];
      const double root = half + gkl_exp_excess(half), near_one = -2 * root * (2 + root);
      const double excess = t + gkl_exp_excess(t), other = t < 0.25 ? 1 - excess : near_one;
      const double rounding = t < 0.25 ? (1 - other) - excess : 0;
      const double depth =
          other > 0 ? -log(gkl_min(t, other) > 0 ? other : 1) - rounding : INFINITY;
      aim->side[i] = t > 0 ? -asked : asked;
      aim->depth[i] = t > 0 ? depth : -t;
    }
    return;
  }
  GKL_EACH (i, count) {
    aim->side[i] = p[i] > 0.5 ? -asked : asked;
    const double twice = 2 * gkl_min(p[i], 1 - p[i]), depth = -log(twice > 0 ? twice : 1);
    aim->depth[i] = twice > 0 ? depth : INFINITY;
  }
}

GKL_CLONES static void find_deviates(double *z, const double *depth, size_t count) {
  GKL_EACH (i, count) z[i] = gkl_deviate(gkl_min(depth[i], GKL_DEVIATE_LIMIT));
  if (!gkl_any_above(depth, count, GKL_DEVIATE_LIMIT)) return;
  GKL_EACH (i, count) {
    const double near = z[i],
                 far = gkl_far_deviate(gkl_clamp(depth[i], GKL_DEVIATE_LIMIT, DBL_MAX));
    z[i] = depth[i] > DBL_MAX ? INFINITY : depth[i] > GKL_DEVIATE_LIMIT ? far : near;
  }
}

/* The bound on one side, in units from the mode, mirrored to the right. */
GKL_INLINE double end_of(const gkl_conjugate *posterior, size_t i, double side) {
  const double start = gkl_cut_start(&posterior->cut, i), end = gkl_cut_end(&posterior->cut, i);
  return gkl_conjugate_units(posterior, i, side > 0 ? end : -start);
}

GKL_INLINE double slope_at(const gkl_cut *cut, size_t i, double side, double u) {
  return side * cut->slope[i] + gkl_scale(cut->ratio[i] * cut->ratio[i], u);
}

/* The area past a bound where the curve has that height. If the curve rises there, this is minus
 * the area on the other side. */
GKL_INLINE double area_past(const quantile_state *state, size_t i, double side, double height) {
  const double slope = slope_at(&state->posterior.cut, i, side, end_of(&state->posterior, i, side));
  const double area = gkl_cut_edge(slope, height, state->sd[i]).tail;
  return slope < 0 ? -area : area;
}

GKL_INLINE double end_exponent(const gkl_conjugate *posterior, size_t i, double side) {
  return gkl_cut_exponent(&posterior->cut, i, side * end_of(posterior, i, side));
}

GKL_CLONES static void prepare_cut(quantile_state *state, size_t count) {
  const gkl_conjugate *posterior = &state->posterior;
  GKL_EACH (i, count) {
    state->sd[i] = gkl_sd_in_units(posterior->cut.ratio[i]);
    state->distance[i] = posterior->cut.slope[i] * state->sd[i];
  }
}

/* The mirrored u beyond which the uncut curve has area `area` exp(`scale`), signed as in area_past.
 */
GKL_CLONES static void invert_areas(double *u, const quantile_state *state, const double *side,
                                    const double *area, const double *scale, size_t count) {
  gkl_reals depth, direction;
  GKL_EACH (i, count) {
    const double half = 0.5 * GKL_SQRT_2PI * state->sd[i], distance = state->distance[i];
    const double tail = gkl_min(fabs(area[i]), 2 * half - area[i]);
    direction[i] = gkl_min(area[i], half - area[i]) < 0 ? -1 : 1;
    depth[i] =
        0.5 * distance * distance + gkl_log_quotient(half, gkl_max(tail, DBL_MIN)) - scale[i];
  }
  find_deviates(u, depth, count);
  GKL_EACH (i, count) u[i] = (direction[i] * u[i] - side[i] * state->distance[i]) * state->sd[i];
}

GKL_INLINE double point_at(const gkl_conjugate *posterior, size_t i, double u) {
  return posterior->origin[i] + (posterior->correction[i] + u * posterior->cut.unit[i]);
}

/* A first guess, as both u and its distance from the bound, `span`. */
GKL_INLINE void guess(const quantile_state *state, size_t i, double side, double log_area,
                      double log_total, double *u, double *span) {
  const gkl_conjugate *posterior = &state->posterior;
  const double ratio = posterior->cut.ratio[i], curvature = ratio * ratio;
  const double end = end_of(posterior, i, side), slope = slope_at(&posterior->cut, i, side, end);

  /* Far from the mean: log_total = -d - curvature (d^2 / 2 + d + 1), d units into the range. */
  const double fall = gkl_max(-log_total - curvature, 0), linear = 1 + curvature;
  const double into = fall / (0.5 * linear + sqrt(0.25 * linear * linear + 0.5 * curvature * fall));
  const double inverted = u[i], general = ratio < 1e-4 ? (slope < 0 ? -into : into) : inverted;

  /* Close to the bound, the curve is an exponential. */
  const double log_flat = log_area - end_exponent(posterior, i, side);
  const double flat = gkl_exp_subnormal(gkl_min(log_flat, 40));
  const double growth = gkl_clamp(slope * flat, -0.99, 1e200);
  const double close = flat * (growth == 0 ? 1 : gkl_log1p(growth) / growth);
  const bool is_close = gkl_max(ratio * close * 5e3, log_flat / 40) < 1;
  u[i] = is_close ? end - close : general;
  span[i] = is_close ? close : gkl_max(end - general, 0);
}

GKL_INLINE void polish(const gkl_batch *batch, const gkl_conjugate *posterior, size_t i,
                       double side, double log_area, double u, double span) {
  const gkl_cut *cut = &posterior->cut;
  const double lower = batch->in[LOWER][i], upper = batch->in[UPPER][i];
  const double beyond = gkl_area_beyond(cut, i, side * u, side, span);
  const double miss = gkl_cut_exponent(cut, i, side * u) + log(gkl_max(beyond, DBL_MIN)) - log_area;
  const double step = fabs(miss) < 0.1 ? miss * beyond : 0, bound = side > 0 ? upper : lower;
  const double from_bound = bound - side * (span - step) * cut->unit[i];
  const double x = span < 1 ? from_bound : point_at(posterior, i, side * (u + step));
  batch->out[0][i] = log_area < -DBL_MAX ? bound : gkl_clamp(x, lower, upper);
}

GKL_CLONES static void cut_quantiles(const gkl_batch *batch, const quantile_state *state,
                                     const target *aim) {
  const gkl_conjugate *posterior = &state->posterior;
  const size_t count = batch->count;
  gkl_reals log_area, scale, area, u, span;
  GKL_EACH (i, count) {
    log_area[i] = log(0.5 * posterior->cut.mass[i]) - aim->depth[i];
    const double own = gkl_max(log_area[i], -DBL_MAX);
    const double past = end_exponent(posterior, i, aim->side[i]), larger = gkl_max(own, past);
    scale[i] = larger < -500 ? larger : 0;
    area[i] = area_past(state, i, aim->side[i], gkl_exp_subnormal(past - scale[i])) +
              gkl_exp_subnormal(own - scale[i]);
  }
  invert_areas(u, state, aim->side, area, scale, count);
  GKL_EACH (i, count)
    guess(state, i, aim->side[i], log_area[i], log(fabs(area[i])) + scale[i], u, span);
  GKL_EACH (i, count) polish(batch, posterior, i, aim->side[i], log_area[i], u[i], span[i]);
}

GKL_CLONES static void whole_quantiles(const gkl_batch *batch, const gkl_conjugate *posterior,
                                       const target *aim) {
  gkl_reals z;
  find_deviates(z, aim->depth, batch->count);
  GKL_EACH (i, batch->count)
    batch->out[0][i] = posterior->origin[i] +
                       (posterior->correction[i] + aim->side[i] * z[i] * posterior->cut.sd[i]);
}

void gkl_posterior_quantile(gkl_batch *batch) {
  quantile_state *state = batch->state;
  if (!batch->is_repeat) {
    gkl_describe_conjugate(&state->posterior, batch, batch->in + PRIOR_MEAN);
    if (batch->is_cut) prepare_cut(state, batch->count);
  }
  target aim;
  find_target(&aim, batch);
  if (!batch->is_cut)
    whole_quantiles(batch, &state->posterior, &aim);
  else
    cut_quantiles(batch, state, &aim);
}
