/* f(x) = a log p + b log(1 - p) with p = 1 / (1 + exp(-x)): the logit and the negative binomial. */
#ifndef GKL_FAMILIES_LOGISTIC_H
#define GKL_FAMILIES_LOGISTIC_H

#include "quadrature/quadrature.h"

/* The poles of p are at odd multiples of pi i. */
#define GKL_LOGISTIC_WIDTH 3.14159265358979323846

typedef struct {
  double value, slope;
  double p, q; /* q = 1 - p, each to full relative accuracy */
} gkl_logistic;

GKL_INLINE gkl_logistic gkl_logistic_at(double x, double a, double b) {
  const double odds = gkl_exp_finite(-fabs(x)), shared = 1 / ((1 + odds) * (2 + odds));
  const double larger = (2 + odds) * shared, smaller = odds * larger;
  const double log_total = gkl_twice_atanh(odds * (1 + odds) * shared);
  const double p = x > 0 ? larger : smaller, q = x > 0 ? smaller : larger;
  return (gkl_logistic){-(a + b) * log_total - (x > 0 ? b : a) * fabs(x), a * q - b * p, p, q};
}

GKL_INLINE void gkl_logistic_terms(double x, double a, double b, size_t i, gkl_site_terms out) {
  const gkl_logistic at = gkl_logistic_at(x, a, b);
  gkl_store_terms(out, i, at.value, at.slope, (a + b) * at.p * at.q);
}

/* With w = p q, each even derivative of f is a polynomial in w, since w' = w (q - p) and
 * (w^j)'' = j^2 w^j - (4 j^2 + 2 j) w^(j + 1). The compiler folds the coefficients to constants. */
GKL_INLINE void gkl_logistic_taylor(double x, double a, double b, size_t i, gkl_taylor *out) {
  enum { HALF = GKL_TAYLOR_DEGREE / 2 };
  const gkl_logistic at = gkl_logistic_at(x, a, b);
  const double w = at.p * at.q, even_unit = -(a + b) * w, odd_unit = even_unit * (at.q - at.p);
  out->term[0][i] = at.value;
  out->term[1][i] = at.slope;
  double coefficient[HALF + 2] = {0, 0.5};
#pragma GCC unroll 8
  for (int n = 1; n <= HALF; n++) {
    double even = coefficient[n], odd = coefficient[n] * n / (2 * n + 1);
#pragma GCC unroll 8
    for (int j = n - 1; j >= 1; j--) {
      even = even * w + coefficient[j];
      odd = odd * w + coefficient[j] * j / (2 * n + 1);
    }
    out->term[2 * n][i] = even_unit * even;
    if (n < HALF) out->term[2 * n + 1][i] = odd_unit * odd;
#pragma GCC unroll 8
    for (int j = n + 1; j >= 1; j--)
      coefficient[j] = (j * j * coefficient[j] - (4 * j - 2) * (j - 1) * coefficient[j - 1]) /
                       ((2 * n + 1) * (2 * n + 2));
  }
}

#endif
