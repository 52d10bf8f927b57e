/* f(x) = a log p + b log(1 - p) with p = 1 / (1 + exp(-x)): the logit and the negative binomial. */
#ifndef GKL_SITES_LOGISTIC_H
#define GKL_SITES_LOGISTIC_H

#include "sites/family.h"
#include "special/normal.h"

/* The poles of p are at odd multiples of pi i. */
#define GKL_LOGISTIC_WIDTH 3.14159265358979323846

typedef struct {
  double value, slope;
  double p, q; /* q = 1 - p, each to full relative accuracy */
} gkl_logistic;

GKL_INLINE gkl_logistic gkl_logistic_at(double x, double a, double b) {
  const double odds = gkl_exp(-fabs(x)), total = 1 + odds;
  const double larger = 1 / total, smaller = odds * larger;
  const double log_total = log(total) + (odds - (total - 1)) * larger;
  const double p = x > 0 ? larger : smaller, q = x > 0 ? smaller : larger;
  return (gkl_logistic){-(a + b) * log_total - (x > 0 ? b : a) * fabs(x), a * q - b * p, p, q};
}

GKL_INLINE void gkl_logistic_terms(double x, double a, double b, size_t i, gkl_site_terms out) {
  const gkl_logistic at = gkl_logistic_at(x, a, b);
  gkl_store_terms(out, i, at.value, at.slope, (a + b) * at.p * at.q);
}

/* The series of p follows from p' = p - p^2. */
GKL_INLINE void gkl_logistic_taylor(double x, double a, double b, size_t i, gkl_taylor *out) {
  const gkl_logistic at = gkl_logistic_at(x, a, b);
  double p[GKL_TAYLOR_DEGREE];
  p[1] = at.p * at.q;
  out->term[0][i] = at.value;
  out->term[1][i] = at.slope;
  out->term[2][i] = -0.5 * (a + b) * p[1];
#pragma GCC unroll 16
  for (int n = 1; n + 1 < GKL_TAYLOR_DEGREE; n++) {
    double half = 0.5 * (at.q - at.p) * p[n];
#pragma GCC unroll 16
    for (int k = 1; 2 * k < n; k++) half -= p[k] * p[n - k];
    if (n % 2 == 0) half -= 0.5 * p[n / 2] * p[n / 2];
    p[n + 1] = half * (2.0 / (n + 1));
    out->term[n + 2][i] = (a + b) * (-1.0 / (n + 2)) * p[n + 1];
  }
}

#endif
