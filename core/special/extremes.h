/* Exponentials and logarithms that keep their accuracy and their speed at the extremes. */
#ifndef GKL_SPECIAL_EXTREMES_H
#define GKL_SPECIAL_EXTREMES_H

#include "special/elementary.h"

#include <float.h>

#define GKL_LOG_2 0.69314718055994530942

/* A NaN passes through. */
GKL_INLINE double gkl_clamp(double x, double least, double most) {
  return gkl_min(most, gkl_max(least, x));
}

/* a * b, except that a zero `a` wins over an infinite `b`. */
GKL_INLINE double gkl_scale(double a, double b) { return a == 0 ? 0 : a * b; }

/* a + b less its rounded value, exactly. */
GKL_INLINE double gkl_sum_error(double a, double b) {
  const double sum = a + b, from_b = sum - a;
  return (a - (sum - from_b)) + (b - from_b);
}

/* factor * exp(x), right even if exp(x) alone underflows. */
GKL_INLINE double gkl_exp_times(double x, double factor) {
  const double lift = x < -700 ? 700 : 0, drop = x < -700 ? 9.8596765437597708567e-305 : 1;
  return gkl_exp_finite(x + lift) * factor * drop;
}

GKL_INLINE double gkl_exp_subnormal(double x) { return gkl_exp_times(x, 1); }

/* exp(x) - 1 - x, for |x| below 1/4. */
GKL_INLINE double gkl_exp_excess(double x) {
  static const double series[] = {1.0 / 2,       1.0 / 6,        1.0 / 24,       1.0 / 120,
                                  1.0 / 720,     1.0 / 5040,     1.0 / 40320,    1.0 / 362880,
                                  1.0 / 3628800, 1.0 / 39916800, 1.0 / 479001600};
  return x * x * gkl_polynomial(series, 10, x);
}

/* a / b = 2^power top / bottom, with top / bottom between 2/3 and 3/2. */
typedef struct {
  double power, top, bottom;
} gkl_ratio;

/* For finite a and b of at least DBL_MIN. The bits of a double are close to its binary logarithm,
 * so their difference gives the power with no division that could overflow. */
GKL_INLINE gkl_ratio gkl_split_ratio(double a, double b) {
  const uint64_t one = UINT64_C(1) << 52, offset = 2048 * one;
  const uint64_t biased = (gkl_bits_of(a) - gkl_bits_of(b) + offset + one / 2) >> 52;
  const uint64_t top = (gkl_bits_of(a) & (one - 1)) | gkl_bits_of(1);
  const uint64_t bottom = top - (gkl_bits_of(a) - gkl_bits_of(b)) + (biased << 52) - offset;
  return (gkl_ratio){gkl_from_bits(biased | gkl_bits_of(0x1p52)) - (0x1p52 + 2048),
                     gkl_from_bits(top), gkl_from_bits(bottom)};
}

/* log((1 + t) / (1 - t)) - 2 t, for |t| up to 0.201. */
GKL_INLINE double gkl_log_series(double t) {
  static const double series[] = {2.0 / 3,  2.0 / 5,  2.0 / 7,  2.0 / 9,  2.0 / 11, 2.0 / 13,
                                  2.0 / 15, 2.0 / 17, 2.0 / 19, 2.0 / 21, 2.0 / 23};
  return t * (t * t) * gkl_polynomial(series, 10, t * t);
}

/* log(a / b), also where a / b would overflow or is close to 1. */
GKL_INLINE double gkl_log_quotient(double a, double b) {
  const gkl_ratio ratio = gkl_split_ratio(a, b);
  const double t = (ratio.top - ratio.bottom) / (ratio.top + ratio.bottom);
  return ratio.power * GKL_LOG_2 + (2 * t + gkl_log_series(t));
}

/* y - log(a / b), given y = a / b - 1 to full relative accuracy. It is never negative. */
GKL_INLINE double gkl_log_quotient_excess(double a, double b, double y) {
  const gkl_ratio ratio = gkl_split_ratio(a, b);
  const double t = (ratio.power == 0 ? y : ratio.top - ratio.bottom) /
                   (ratio.power == 0 ? 2 + y : ratio.top + ratio.bottom);
  return (ratio.power == 0 ? y * t : y - ratio.power * GKL_LOG_2 - 2 * t) - gkl_log_series(t);
}

#endif
