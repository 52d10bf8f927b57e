/* f(x) = a (x + 1 - exp(x)), or -exp(x) if a = 0: the Poisson and the gamma.
 * Centred so, f is small near its peak however large `a` is. */
#ifndef GKL_FAMILIES_EXPONENTIAL_H
#define GKL_FAMILIES_EXPONENTIAL_H

#include "sites/family.h"
#include "special/normal.h"

/* exp(f) stops decaying at this distance from the real line. */
#define GKL_EXPONENTIAL_WIDTH 1.57079632679489661923

/* The terms of E f under N(x, variance), with the slope multiplied by `sign`. */
GKL_INLINE void gkl_exponential_terms(double x, double variance, double a, double sign, size_t i,
                                      gkl_site_terms out) {
  static const double series[] = {1.0 / 2,   1.0 / 6,    1.0 / 24,   1.0 / 120,
                                  1.0 / 720, 1.0 / 5040, 1.0 / 40320};
  const double u = x + 0.5 * variance, rate = (a > 0 ? a : 1) * gkl_exp(u);
  /* Near the peak, a series keeps the digits of exp(u) - 1 - u. */
  const bool near = (fabs(u) < 0.03125) & (a > 0);
  const double small = near ? u : 0, far = near ? 0 : 1;
  const double rest = a * small * small * gkl_polynomial(series, 6, small) + far * (rate - a);
  const double linear = near ? -0.5 : 0;
  gkl_store_terms(out, i, a * (far * x + linear * variance) - rest, -sign * (a * small + rest),
                  rate);
}

/* The series in eta, where x = sign eta plus a constant. */
GKL_INLINE void gkl_exponential_taylor(double x, double a, double sign, size_t i, gkl_taylor *out) {
  gkl_exponential_terms(x, 0, a, sign, i,
                        (gkl_site_terms){out->term[0], out->term[1], out->term[2]});
  double term = -sign * out->term[2][i];
#pragma GCC unroll 16
  for (int k = 2; k <= GKL_TAYLOR_DEGREE; k++) out->term[k][i] = term *= sign * (1.0 / k);
}

#endif
