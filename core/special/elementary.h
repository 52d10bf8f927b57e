/* exp and log as inline arithmetic, good to about two units in the last place.
 *
 * The sites and the closed forms spend their time in short chains of these. A call to libmvec
 * spills every vector register and takes extreme arguments one lane at a time; these do neither.
 * Each polynomial is a Chebyshev fit, as mpmath's chebyfit gives it, to the function and range
 * named beside it. */
#ifndef GKL_SPECIAL_ELEMENTARY_H
#define GKL_SPECIAL_ELEMENTARY_H

#include "base/simd.h"

#include <stdint.h>
#include <string.h>

#define GKL_LOG_2_HIGH 0x1.62e42fee00000p-1
#define GKL_LOG_2_LOW 0x1.a39ef35793c76p-33

/* Unrolls a short loop of known length, so that the loop around it can vectorise. */
#ifdef __clang__
#define GKL_UNROLL _Pragma("clang loop unroll(full)")
#else
#define GKL_UNROLL _Pragma("GCC unroll 12")
#endif

GKL_INLINE uint64_t gkl_bits_of(double x) {
  uint64_t bits;
  memcpy(&bits, &x, sizeof bits);
  return bits;
}

GKL_INLINE double gkl_from_bits(uint64_t bits) {
  double x;
  memcpy(&x, &bits, sizeof x);
  return x;
}

/* c[0] + c[1] x + ..., as two interleaved chains, which halves the wait. */
GKL_INLINE double gkl_polynomial(const double *c, int degree, double x) {
  const double square = x * x;
  double top = c[degree], next = c[degree - 1];
  GKL_UNROLL
  for (int k = degree - 2; k >= 0; k -= 2) {
    top = top * square + c[k];
    if (k > 0) next = next * square + c[k - 1];
  }
  return degree % 2 ? next + x * top : top + x * next;
}

/* exp(x) for x up to 709, and 0 below -708. */
GKL_INLINE double gkl_exp_finite(double x) {
  /* (exp(r) - 1 - r) / r^2 for |r| < log(2) / 2 */
  static const double series[] = {0.5000000000000001,     0.16666666666666669,
                                  0.04166666666662416,    0.008333333333330063,
                                  0.0013888888917199863,  0.00019841269863042963,
                                  2.4801521317484083e-05, 2.7557268476553695e-06,
                                  2.7620078203806394e-07, 2.5100377619606372e-08};
  const double shifter = 0x1.8p52 + 1023, shifted = x * 1.4426950408889634 + shifter;
  const double k = shifted - shifter, r = (x - k * GKL_LOG_2_HIGH) - k * GKL_LOG_2_LOW;
  const double scale = gkl_from_bits(gkl_bits_of(shifted) << 52);
  const double result = scale * (1 + (r + r * r * gkl_polynomial(series, 9, r)));
  return x < -708 ? 0 : result;
}

/* exp(x) for any x. */
GKL_INLINE double gkl_exp(double x) { return x > 709 ? INFINITY : gkl_exp_finite(x); }

/* log(x + small), for a finite x of at least DBL_MIN, and a `small` below its rounding error. */
GKL_INLINE double gkl_log_plus(double x, double small) {
  /* (2 atanh(t) / t - 2) / t^2 in t^2, for |t| < 3 - sqrt(8) */
  static const double series[] = {0.666666666666667,  0.39999999999899505, 0.28571428625975487,
                                  0.2222221113479508, 0.18182889125261723, 0.15331721600556042,
                                  0.14616449685043406};
  const uint64_t one = gkl_bits_of(1),
                 raised = gkl_bits_of(x) + (one - gkl_bits_of(0.7071067811865476));
  const uint64_t exponent = raised >> 52;
  const double k = gkl_from_bits(exponent | gkl_bits_of(0x1p52)) - (0x1p52 + 1023);
  const double m = gkl_from_bits(gkl_bits_of(x) - (exponent << 52) + one);
  const double t = ((m - 1) + (k == 0 ? small : 0)) / (m + 1), square = t * t;
  return k * GKL_LOG_2_HIGH +
         (2 * t + (t * square * gkl_polynomial(series, 6, square) + k * GKL_LOG_2_LOW));
}

GKL_INLINE double gkl_log(double x) { return gkl_log_plus(x, 0); }

/* log(1 + x), for a finite x above -1. */
GKL_INLINE double gkl_log1p(double x) { return gkl_log_plus(1 + x, x - ((1 + x) - 1)); }

/* log((1 + t) / (1 - t)) for |t| <= 1/3, which is log(1 + x) at t = x / (2 + x). */
GKL_INLINE double gkl_twice_atanh(double t) {
  /* (2 atanh(t) / t - 2) / t^2 in t^2 */
  static const double series[] = {0.6666666666666666,  0.40000000000014585, 0.2857142856710876,
                                  0.22222222717427864, 0.18181789436132859, 0.15385570064958623,
                                  0.13314144209654935, 0.12001072809590713, 0.08800738486144674,
                                  0.1616404561194353};
  return t * (2 + t * t * gkl_polynomial(series, 9, t * t));
}

/* For sums that cannot feel the far tail. gkl_normal_pdf follows it down to 0, in more steps. */
GKL_INLINE double gkl_gaussian_density(double z) {
  return GKL_INV_SQRT_2PI * gkl_exp_finite(-0.5 * z * z);
}

#endif
