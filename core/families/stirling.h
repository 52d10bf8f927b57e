/* Log gamma functions as Stirling's formula plus a remainder, so that normalising constants
 * vectorise and do not cancel at large counts. */
#ifndef GKL_FAMILIES_STIRLING_H
#define GKL_FAMILIES_STIRLING_H

#include "special/elementary.h"
#include "special/normal.h"

/* Smaller arguments are first raised by this much, which leaves an error under 1e-15. */
enum { GKL_STIRLING_SHIFT = 10 };

/* log Gamma(x) - ((x - 1/2) log x - x + log sqrt(2 pi)), for x > 0. */
GKL_INLINE double gkl_stirling_remainder(double x) {
  static const double series[] = {1.0 / 12,   -1.0 / 360,      1.0 / 1260, -1.0 / 1680,
                                  1.0 / 1188, -691.0 / 360360, 1.0 / 156};
  const double small = gkl_min(GKL_STIRLING_SHIFT, x), is_small = x < GKL_STIRLING_SHIFT ? 1 : 0;
  const double inverse = 1 / (x + GKL_STIRLING_SHIFT * is_small);
  double ratio = 1;
#pragma GCC unroll 16
  for (int k = 0; k < GKL_STIRLING_SHIFT; k++) ratio *= (small + k) * inverse;
  const double raised = (0.5 - small) * gkl_log(small * inverse) - gkl_log(gkl_max(1e-305, ratio));
  return inverse * gkl_polynomial(series, 6, inverse * inverse) +
         is_small * (raised - GKL_STIRLING_SHIFT);
}

/* The remainder's first and second derivatives: digamma(x) - log x + 1 / 2x, and
 * trigamma(x) - 1 / x - 1 / 2x^2. */
typedef struct {
  double first, second;
} gkl_stirling_terms;

GKL_INLINE gkl_stirling_terms gkl_stirling_slopes(double x) {
  static const double odd[] = {-1.0 / 12,  1.0 / 120,     -1.0 / 252, 1.0 / 240,
                               -1.0 / 132, 691.0 / 32760, -1.0 / 12};
  static const double even[] = {1.0 / 6,  -1.0 / 30,     1.0 / 42, -1.0 / 30,
                                5.0 / 66, -691.0 / 2730, 7.0 / 6};
  const double small = gkl_min(GKL_STIRLING_SHIFT, x), is_small = x < GKL_STIRLING_SHIFT ? 1 : 0;
  const double inverse = 1 / (x + GKL_STIRLING_SHIFT * is_small), square = inverse * inverse;
  /* The product of x + k, and its first two derivatives. */
  double product = 1, slope = 0, curvature = 0;
#pragma GCC unroll 16
  for (int k = 0; k < GKL_STIRLING_SHIFT; k++) {
    curvature = curvature * (small + k) + 2 * slope;
    slope = slope * (small + k) + product;
    product *= small + k;
  }
  const double over = 1 / product, sum = slope * over, low = 1 / small;
  const double first = square * gkl_polynomial(odd, 6, square) +
                       is_small * (0.5 * (low - inverse) - gkl_log(small * inverse) - sum);
  const double second =
      square * inverse * gkl_polynomial(even, 6, square) +
      is_small * (sum * sum - curvature * over + (inverse - low) * (1 + 0.5 * (inverse + low)));
  return (gkl_stirling_terms){first, second};
}

/* The log of Student's density at 0. */
GKL_INLINE double gkl_log_student_peak(double df) {
  const double half = df / 2;
  return half * log1p(1 / df) - 0.5 + gkl_stirling_remainder(half + 0.5) -
         gkl_stirling_remainder(half) - GKL_LOG_SQRT_2PI;
}

/* log((a + b)! / (a! b!)), for a, b >= 0. */
GKL_INLINE double gkl_log_choose(double a, double b) {
  const double both = (a > 0) & (b > 0) ? 1 : 0;
  const double p = a > 0 ? a : 1, q = b > 0 ? b : 1;
  return both * ((p + 0.5) * gkl_log1p(q / p) + q * gkl_log1p(p / q) - 0.5 * gkl_log(q) -
                 GKL_LOG_SQRT_2PI + gkl_stirling_remainder(p + q) - gkl_stirling_remainder(p) -
                 gkl_stirling_remainder(q));
}

#endif
