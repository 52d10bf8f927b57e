/* The site rules of narrow marginals, from the Taylor series of f at the mean. */
#include "quadrature/quadrature.h"

enum { DEGREE = GKL_TAYLOR_DEGREE };

/* E t^2k = (2k - 1)!! v^k, summed by Horner's rule. */
GKL_INLINE double expected_row(const gkl_taylor *taylor, size_t i, double v, gkl_site_terms out) {
  double value = taylor->term[DEGREE][i], slope = 0, second = 0;
#pragma GCC unroll 16
  for (int k = DEGREE; k > 0; k -= 2) {
    const double step = (k - 1) * v;
    second = (k + 1) * v * second + k * taylor->term[k][i];
    slope = (k + 1) * v * slope + taylor->term[k - 1][i];
    value = step * value + taylor->term[k - 2][i];
  }
  out.value[i] = value;
  out.slope[i] = slope;
  return -second;
}

GKL_CLONES static size_t expected_rows(size_t count, const gkl_taylor *taylor,
                                       const double *variance, double most, gkl_site_terms out) {
  size_t left = 0;
#pragma omp simd reduction(+ : left)
  for (size_t i = 0; i < count; i++) {
    const double curvature = expected_row(taylor, i, variance[i], out);
    const bool served = (variance[i] <= most) & (fabs(curvature) < INFINITY);
    out.curvature[i] = served ? curvature : NAN;
    left += !served;
  }
  return left;
}

size_t gkl_expected_series(size_t count, const gkl_taylor *taylor, const double *variance,
                           double most_variance, gkl_site_terms out) {
  return expected_rows(count, taylor, variance, most_variance, out);
}

/* The linear term of f moves the normal's mean to v f'. What remains of exp(power f) is a series
 * h in t, and Z(mean) = E h(t) has the derivatives E h'(t) and E h''(t). The last two terms of
 * E h'' estimate the error. Returns the curvature, or NaN. */
GKL_INLINE double tilted_row(const gkl_taylor *taylor, size_t i, double v, double power,
                             gkl_site_terms out) {
  const double linear = power * taylor->term[1][i], shift = v * linear;
  double scaled[DEGREE + 1], h[DEGREE + 1], moment[DEGREE + 1];
  moment[0] = 1;
  moment[1] = shift;
  double z = 0, first = 0, second = 0;
#pragma GCC unroll 16
  for (int n = 2; n <= DEGREE; n++) {
    scaled[n] = n * power * taylor->term[n][i];
    double sum = scaled[n];
#pragma GCC unroll 16
    for (int k = 2; k <= n - 2; k++) sum += scaled[k] * h[n - k];
    h[n] = sum * (1.0 / n);
    moment[n] = shift * moment[n - 1] + (n - 1) * v * moment[n - 2];
    z += h[n] * moment[n];
    first += sum * moment[n - 1];
    second += (n - 1) * sum * moment[n - 2];
  }
  const double last =
      fabs(h[DEGREE] * moment[DEGREE - 2]) + fabs(h[DEGREE - 1] * moment[DEGREE - 3]);
  const double inverse = 1 / (1 + z), quotient = first * inverse;
  const double shrinkage = quotient * quotient - second * inverse;
  out.value[i] = power * taylor->term[0][i] + 0.5 * shift * linear + gkl_twice_atanh(z / (2 + z));
  out.slope[i] = linear + quotient;
  const double size = fabs(h[2]) + fabs(h[3]) * sqrt(v);
  const double curvature = shrinkage / (1 - v * shrinkage);
  return curvature + ((DEGREE * DEGREE * last <= 2e-8 * size) & (fabs(z) < 0.5) ? 0 : NAN);
}

GKL_CLONES static size_t tilted_rows(size_t count, const gkl_taylor *taylor, const double *variance,
                                     double most, double power, gkl_site_terms out) {
  size_t left = 0;
#pragma omp simd reduction(+ : left)
  for (size_t i = 0; i < count; i++) {
    const double curvature = tilted_row(taylor, i, variance[i], power, out);
    const bool served = (variance[i] <= most) & (fabs(curvature) < INFINITY);
    out.curvature[i] = served ? curvature : NAN;
    left += !served;
  }
  return left;
}

size_t gkl_tilted_series(size_t count, const gkl_taylor *taylor, const double *variance,
                         double most_variance, double power, gkl_site_terms out) {
  return tilted_rows(count, taylor, variance, most_variance, power, out);
}
