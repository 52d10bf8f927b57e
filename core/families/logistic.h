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
  const double log_total = gkl_log_ratio(odds * (1 + odds) * shared);
  const double p = x > 0 ? larger : smaller, q = x > 0 ? smaller : larger;
  return (gkl_logistic){-(a + b) * log_total - (x > 0 ? b : a) * fabs(x), a * q - b * p, p, q};
}

GKL_INLINE void gkl_logistic_terms(double x, double a, double b, size_t i, gkl_site_terms out) {
  const gkl_logistic at = gkl_logistic_at(x, a, b);
  gkl_store_terms(out, i, at.value, at.slope, (a + b) * at.p * at.q);
}

/* Takes the nodes x - t and x + t together. With r = exp(-|x|) and u = exp(-t), their terms 1 +
 * odds multiply to (1 + r u)(u + r) / u, so the pair needs one exp and one log. */
GKL_INLINE void gkl_logistic_by_nodes(size_t count, const double *x, const double *sd,
                                      const double *a, const double *b, const gkl_nodes *rule,
                                      gkl_site_terms out) {
  _Alignas(64) double odds[GKL_SITE_BLOCK], factor[GKL_SITE_BLOCK];
#pragma omp simd
  for (size_t i = 0; i < count; i++) {
    odds[i] = gkl_exp_finite(-fabs(x[i]));
    gkl_store_terms(out, i, 0, 0, 0);
  }
  for (size_t j = 0; j < rule->count / 2; j++) {
    const double node = rule->node[j], weight = rule->weight[j];
#pragma omp simd
    for (size_t i = 0; i < count; i++) factor[i] = gkl_exp_finite(sd[i] * node);
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
      const double r = odds[i], u = factor[i], low = 1 + r * u, high = u + r;
      const double shared = 1 / (u * low * high), p_low = shared * u * high;
      const double q_low = r * u * p_low, q_high = shared * u * low * r,
                   p_high = shared * u * low * u;
      factor[i] = r * (high + shared * low * high);
      out.slope[i] += weight * (q_low + q_high);
      out.curvature[i] += weight * (p_low * q_low + p_high * q_high);
    }
#pragma omp simd
    for (size_t i = 0; i < count; i++) out.value[i] += weight * gkl_log1p(factor[i]);
  }
#pragma omp simd
  for (size_t i = 0; i < count; i++) {
    const double total = a[i] + b[i], smaller = total * out.slope[i];
    gkl_store_terms(out, i, -total * out.value[i] - (x[i] > 0 ? b[i] : a[i]) * fabs(x[i]),
                    x[i] > 0 ? smaller - b[i] : a[i] - smaller, total * out.curvature[i]);
  }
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
