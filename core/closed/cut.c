/* The mass and the moments of a cut normal: from its tails, or by a series if the range is narrow.
 */
#include "closed/cut.h"

enum { SERIES_TERMS = 24 };

/* Integrals of u^0 to u^4 under a curve. */
typedef struct {
  double m0, m1, m2, m3, m4;
} powers;

typedef struct {
  double mass, mean, variance, third, fourth;
} moments;

/* The exponent's slope at the middle of the range, per half width. */
GKL_INLINE double middle_slope(double below, double above, double per_sd, double half_ratio) {
  return (0.5 * below + 0.5 * above) * per_sd * half_ratio;
}

/* Outside these limits the tails lose at most a digit and a half, and inside them the series has
 * converged by SERIES_TERMS. */
GKL_INLINE void choose_unit(gkl_cut *cut, size_t i, double *is_narrow) {
  const double sd = cut->sd[i], per_sd = 1 / sd, offset = gkl_cut_offset(cut, i);
  const double half_width = 0.5 * cut->width[i], half_ratio = half_width * per_sd;
  const double tilt = fabs(middle_slope(cut->below[i], cut->above[i], per_sd, half_ratio));
  const double narrow = gkl_max(2 * half_ratio, tilt) <= 1 ? 1 : 0;
  const double base = narrow > 0 ? half_width : sd;
  const double reach = narrow > 0 ? half_width : gkl_max(sd, fabs(offset)), shrink = base / reach;
  cut->base[i] = base;
  cut->reach[i] = reach;
  cut->unit[i] = base * shrink;
  cut->ratio[i] = narrow > 0 ? half_ratio : shrink;
  cut->slope[i] = narrow > 0 ? offset * per_sd * half_ratio : gkl_clamp(offset * per_sd, -1, 1);
  is_narrow[i] = narrow;
}

GKL_INLINE moments centre(powers raw) {
  const double per_mass = 1 / raw.m0, mean = raw.m1 * per_mass, square = mean * mean;
  const double second = raw.m2 * per_mass, third = raw.m3 * per_mass;
  return (moments){raw.m0, mean, second - square, third - mean * (3 * second - 2 * square),
                   raw.m4 * per_mass - mean * (4 * third - mean * (6 * second - 3 * square))};
}

/* The tail that starts x sds from the mean and at u = `at`, where the curve has that height. An sd
 * is `stretch` units long. */
GKL_INLINE powers tail_powers(double x, double at, double height, double stretch) {
  const gkl_tail_terms n = gkl_tail_terms_at(x);
  const double s1 = height * stretch / (x * n.n0 + n.n1), s2 = s1 * stretch, s3 = s2 * stretch;
  const double s4 = s3 * stretch;
  const double t0 = s1 * n.n0, t1 = s2 * n.n1, t2 = 2 * s3 * n.n2, t3 = 6 * s4 * n.n3;
  const double t4 = 24 * stretch * s4 * n.n4;
  /* Pascal's triangle moves the origin from the tail's start to the mode. */
  const double a1 = t1 + at * t0, a2 = t2 + at * t1, a3 = t3 + at * t2, a4 = t4 + at * t3;
  const double b2 = a2 + at * a1, b3 = a3 + at * a2, b4 = a4 + at * a3;
  const double c3 = b3 + at * b2, c4 = b4 + at * b3;
  return (powers){t0, a1, b2, c3, c4 + at * c3};
}

/* Mirrored so that the far end is on the right. With the mean inside, this is the whole curve less
 * two tails; otherwise it is the near tail less the far one. The limits of 40 sds and 800 units
 * are where the heights have underflowed. */
GKL_INLINE void from_tails(gkl_cut *cut, size_t i, double near_height, double far_height,
                           double near_x, double far_at) {
  const double below = cut->below[i], above = cut->above[i];
  const double outside = gkl_max(below, -above) > 0 ? 1 : 0, inside = 1 - outside;
  const double stretch = gkl_max(1, outside * near_x);
  const double far_x = outside * near_x + far_at * gkl_max(cut->ratio[i], 1 / GKL_TAIL_LIMIT);
  const powers near = tail_powers(near_x, inside * near_x, near_height, stretch);
  const powers far = tail_powers(far_x, far_at, far_height, stretch);
  const double even = outside - inside, whole = inside * GKL_SQRT_2PI;
  const powers raw = {whole + even * near.m0 - far.m0, near.m1 - far.m1,
                      whole + even * near.m2 - far.m2, near.m3 - far.m3,
                      3 * whole + even * near.m4 - far.m4};
  const moments found = centre(raw);
  const double mirror = (below > -above ? 1 : 0) - (below < -above ? 1 : 0);
  cut->mass[i] = found.mass;
  cut->mean[i] = mirror * found.mean;
  cut->variance[i] = found.variance;
  cut->third[i] = mirror * found.third;
  cut->fourth[i] = found.fourth;
}

GKL_CLONES static void describe_wide(gkl_cut *cut, size_t count) {
  gkl_reals near_x, far_at, near_height, far_height;
  GKL_EACH (i, count) {
    const double per_sd = 1 / cut->sd[i], ratio = cut->ratio[i];
    const double near = gkl_max(cut->below[i], -cut->above[i]) * per_sd;
    const double far = gkl_max(cut->above[i], -cut->below[i]) * per_sd;
    const double across = gkl_min(cut->width[i] * per_sd * gkl_max(near, 1), 800);
    const double at = near > 0 ? across : gkl_min(far, 40);
    near_x[i] = gkl_min(fabs(near), near > 0 ? GKL_TAIL_LIMIT : 40);
    far_at[i] = at;
    near_height[i] = near > 0 ? 0 : -0.5 * near_x[i] * near_x[i];
    far_height[i] = -at * (fabs(cut->slope[i]) + 0.5 * ratio * ratio * at);
  }
  GKL_EACH (i, count) near_height[i] = gkl_exp_finite(near_height[i]);
  GKL_EACH (i, count) far_height[i] = gkl_exp_finite(far_height[i]);
  GKL_EACH (i, count) from_tails(cut, i, near_height[i], far_height[i], near_x[i], far_at[i]);
}

/* Integrals over [-1, 1] under exp(-tilt y - curvature y^2 / 2), term by term. Its derivatives at 0
 * obey d_(k+1) = -tilt d_k - k curvature d_(k-1). */
GKL_INLINE powers series_powers(double tilt, double curvature) {
  powers sum = {0, 0, 0, 0, 0};
  double even = 1, odd = -tilt, weight = 2;
  GKL_UNROLL
  for (int k = 0; k < SERIES_TERMS; k += 2) {
    sum.m0 += even * (weight / (k + 1));
    sum.m2 += even * (weight / (k + 3));
    sum.m4 += even * (weight / (k + 5));
    weight /= k + 1;
    sum.m1 += odd * (weight / (k + 3));
    sum.m3 += odd * (weight / (k + 5));
    weight /= k + 2;
    even = -(k + 1) * curvature * even - tilt * odd;
    odd = -(k + 2) * curvature * odd - tilt * even;
  }
  return sum;
}

GKL_INLINE double either(double is_first, double first, double second) {
  return is_first > 0 ? first : second;
}

/* The series is about the middle of the range, which lies `fall` below the mode in the exponent.
 */
GKL_INLINE void from_series(gkl_cut *cut, size_t i, double is_narrow, double *fall) {
  const double ratio = cut->ratio[i], curvature = ratio * ratio;
  const double tilt = middle_slope(cut->below[i], cut->above[i], 1 / cut->sd[i], ratio);
  const double mode = -1 - gkl_cut_start(cut, i) / cut->base[i];
  const moments found = centre(series_powers(either(is_narrow, tilt, 0), curvature));
  cut->mass[i] = either(is_narrow, found.mass, cut->mass[i]);
  cut->mean[i] = either(is_narrow, found.mean - mode, cut->mean[i]);
  cut->variance[i] = either(is_narrow, found.variance, cut->variance[i]);
  cut->third[i] = either(is_narrow, found.third, cut->third[i]);
  cut->fourth[i] = either(is_narrow, found.fourth, cut->fourth[i]);
  fall[i] = either(is_narrow, mode * (tilt + 0.5 * curvature * mode), 0);
}

GKL_CLONES static void describe_narrow(gkl_cut *cut, size_t count, const double *is_narrow) {
  gkl_reals fall;
  GKL_EACH (i, count) from_series(cut, i, is_narrow[i], fall);
  GKL_EACH (i, count) cut->mass[i] *= gkl_exp_finite(fall[i]);
}

GKL_CLONES static void choose_units(gkl_cut *cut, size_t count, double *is_narrow) {
  GKL_EACH (i, count) choose_unit(cut, i, is_narrow);
}

void gkl_describe_cut(gkl_cut *cut, size_t count) {
  gkl_reals is_narrow;
  choose_units(cut, count, is_narrow);
  const size_t narrow = gkl_count_between(is_narrow, count, 1, 1);
  if (narrow < count) describe_wide(cut, count);
  if (narrow > 0) describe_narrow(cut, count, is_narrow);
}
